"""What a page answers with: HTML under a strict policy, a redirect, or a refusal."""

import gzip
import re
from urllib.parse import quote, unquote, urlencode

from quart import Response
from quart_trio.wrappers import TrioResponse

from edge.access.roles import MANAGE
from edge.api.routes import Call
from edge.core.errors import Code, Refusal
from edge.web.assets import takes_gzip
from edge.web.templating import render

HOME, SIGN_IN, SIGN_OUT = "/", "/login", "/logout"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NOTICE_COOKIE = "signalbox_notice"
_NOTICE_SECONDS, _LONGEST_NOTICE = 30, 300
_WORTH_COMPRESSING_BYTES = 8192
_ORIGIN = re.compile(r"\Ahttps?://[^/]*")
# Browsers read `//host` and `/\host` as another site, and skip tabs and line breaks on the way.
_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]{0,2000}")


def page(call: Call, template: str, status: int = 200, /, **values: object) -> Response:
    """Renders a template that extends base.html."""
    viewer, problem = call.principal, call.problem
    notice = unquote(call.request.cookies.get(_NOTICE_COOKIE, ""))
    shared = {
        "viewer": viewer.login if viewer.kind == "browser" else None,
        "manages_roles": viewer.authority.can_somewhere(MANAGE),
        "here": call.request.path,
        "server_url": call.server_url,
        "now": call.services.clock(),
        "notice": notice,
        "problem": problem.message if problem else "",
        "typed": call.body if problem else {},
        "stands_for": call.form_page,
    }
    status = problem.code.status if problem else status
    response = html(call, render(template, **shared | values), status)
    return set_cookie(call, response, _NOTICE_COOKIE, "", 0) if notice else response


def html(call: Call, text: str, status: int = 200) -> Response:
    """A whole page, or a part for a script to put in one."""
    body, headers = text.encode(), dict(_HEADERS)
    # Secrets are shown only in answer to a form, and compression can give a secret away.
    if call.route.method == "GET" and len(body) > _WORTH_COMPRESSING_BYTES and takes_gzip(call):
        body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
    return TrioResponse(body, status, headers, content_type="text/html; charset=utf-8")


def redirect(call: Call, location: str, notice: str = "") -> Response:
    """`notice` is shown once, at the top of the next page."""
    response = TrioResponse(b"", 303, {"Cache-Control": "no-store", "Location": location})
    if notice:
        set_cookie(call, response, _NOTICE_COOKIE, quote(notice[:_LONGEST_NOTICE]), _NOTICE_SECONDS)
    return response


def error_page(call: Call, refusal: Refusal, request_id: str) -> Response:
    if refusal.code in (Code.signed_out, Code.reauth):
        query = {} if (wanted := _asked_for(call)) == HOME else {"next": wanted}
        if call.route.method != "GET" and call.route.path != SIGN_OUT:
            query["unsent"] = "yes"
        return redirect(call, SIGN_IN + (f"?{urlencode(query)}" if query else ""))
    call.problem = None
    return page(call, "error.html", refusal.code.status, refusal=refusal, request_id=request_id)


def set_cookie(call: Call, response: Response, name: str, value: str, seconds: int) -> Response:
    """Zero seconds removes it. Lax, since a provider sends the browser back from its own site."""
    # A form's Origin tells of TLS even at a proxy that the settings do not mention.
    known = (call.server_url, call.exchange.client.scheme, call.request.headers.get("Origin", ""))
    secure = any(each.startswith("https") for each in known)
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="Lax")
    return response


def own_address(address: str) -> str:
    """The address if it is on this server, and otherwise the home page's."""
    return address if _OWN_ADDRESS.fullmatch(address) else HOME


def _asked_for(call: Call) -> str:
    """A form cannot be sent again after a sign-in, so its page stands for it."""
    request = call.request
    if call.route.method != "GET":
        return own_address(_ORIGIN.sub("", request.headers.get("Referer", "")))
    query = request.query_string.decode("latin-1")
    return own_address(quote(request.path) + (query and f"?{query}"))
