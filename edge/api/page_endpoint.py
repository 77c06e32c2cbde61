"""A browser's way to a page. The cookie is read here alone, so no change escapes the guard."""

from functools import partial
from urllib.parse import urlsplit

from quart import Request, Response
from quart.wrappers.base import BaseRequestWebsocket

from edge.access.admission import Admission, Need, Presented
from edge.api.decoding import decode_pairs, from_pairs, read_body
from edge.api.exchange import Exchange
from edge.api.responses import error_response
from edge.api.routes import Call, Route
from edge.api.services import Services
from edge.core.errors import Code, Refusal

SESSION_COOKIE = "signalbox_session"


async def serve_page(
    services: Services, route: Route, request: BaseRequestWebsocket, exchange: Exchange
) -> Response | None:
    call = _call(services, route, request, exchange)
    try:
        await _let_in(call)
        return await route.handle(call)
    except Exception as error:
        return _error_page(call, error)


def wants_a_page(request: BaseRequestWebsocket, exchange: Exchange) -> bool:
    """A browser names HTML when it follows a link. Programs send `*/*`, or name JSON."""
    is_api = exchange.versioned or exchange.agwp
    return not is_api and "text/html" in request.accept_mimetypes.values()


def no_such_page(
    services: Services, any_page: Route, request: BaseRequestWebsocket, exchange: Exchange
) -> Response:
    refusal = Refusal(Code.not_found, "There is no page at this address.")
    return _error_page(_call(services, any_page, request, exchange), refusal)


def _call(
    services: Services, route: Route, request: BaseRequestWebsocket, exchange: Exchange
) -> Call:
    presented = Presented(
        cookie=request.cookies.get(SESSION_COOKIE, ""),
        room=(request.view_args or {}).get("ref", ""),
        writing=route.method != "GET",
    )
    return Call(services, route, request, exchange, presented, Admission(), [], {}, None)


def _error_page(call: Call, error: Exception) -> Response:
    assert call.route.page
    call.admission = call.services.access.gate.admit(Need.NOTHING, call.presented)
    return error_response(error, call.exchange, partial(call.route.page, call))


async def _let_in(call: Call) -> None:
    services, route, request = call.services, call.route, call.request
    call.admission = services.access.gate.admit(route.need, call.presented)
    if route.need is not Need.NOTHING:
        services.count_agwp_call(call.principal.credential)
    call.query = decode_pairs(request.query_string)
    if route.method == "GET":
        call.input = from_pairs(route.takes, call.query) if route.takes else None
        return
    _refuse_cross_site(call)
    assert isinstance(request, Request)
    seconds = services.settings.server.request_timeout_seconds
    raw = await read_body(request, call.exchange.receive, seconds, route.most_bytes)
    # A browser sends each line break in a text area as CRLF.
    call.body = {name: text.replace("\r\n", "\n") for name, text in decode_pairs(raw, "form")}
    # Access may have changed while the body was on its way.
    call.admission = services.access.gate.admit(route.need, call.presented)


def _refuse_cross_site(call: Call) -> None:
    """Browsers say where a form was sent from; a client that says nothing is not a browser."""
    headers = call.request.headers
    if site := headers.get("Sec-Fetch-Site"):
        is_ours = site in ("same-origin", "none")
    elif origin := headers.get("Origin"):
        hosts = (urlsplit(call.server_url).netloc, call.request.host)
        is_ours = origin.partition("://")[2] in hosts
    else:
        is_ours = True
    if not is_ours:
        raise Refusal(Code.cross_site, "This form was sent from another site.")
