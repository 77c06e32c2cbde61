"""The Quart app: every declared route, and nothing that has not been declared."""

from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, cast

from quart import Request, Response, Websocket
from quart.routing import QuartRule
from quart.wrappers.base import BaseRequestWebsocket
from quart_trio import QuartTrio
from quart_trio.wrappers import TrioResponse
from werkzeug.exceptions import MethodNotAllowed, NotFound

from edge.api.agwp.envelope import agwp_envelope
from edge.api.agwp.grpc import serve_grpc
from edge.api.asgi import HttpConnection, WebsocketConnection
from edge.api.decoding import MAX_BODY_BYTES
from edge.api.endpoint import Endpoint
from edge.api.exchange import AsgiApp, Exchange, Message, Receive, Send, exchange_of, with_exchanges
from edge.api.page_endpoint import no_such_page, wants_a_page
from edge.api.proxies import Proxies
from edge.api.responses import Envelope, error_response, rooms_envelope
from edge.api.routes import Route
from edge.api.services import Services
from edge.api.traces import Tracer
from edge.core.errors import Code, Refusal

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE, OPTIONS",
    "Access-Control-Allow-Headers": "content-type, authorization, x-agentmash-room, "
    "x-agentmash-token, x-agentmash-user, idempotency-key, last-event-id",
    "Access-Control-Max-Age": "600",
}


class _MatchingRule(QuartRule):
    """No URL is ever built from a rule, and compiling the builders was most of a start's work."""

    def _compile_builder(self, append_unknown: bool = True) -> Callable[..., tuple[str, str]]:
        def refuse(*_arguments: object, **_values: object) -> NoReturn:
            raise NotImplementedError("write the path out")

        return refuse


class App(QuartTrio):
    """Hands each request straight to its endpoint.

    Endpoints are given their request, so Quart's context globals, sessions and signals go unused,
    and they cost more than a whole check does.
    """

    asgi_http_class = HttpConnection
    asgi_websocket_class = WebsocketConnection

    def __init__(self, services: Services, routes: list[Route]) -> None:
        super().__init__("signalbox", static_folder=None)
        self.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
        self.url_map.merge_slashes = False
        for route in routes:
            for prefix in route.prefixes:
                self._register(prefix + route.path, route, Endpoint(services, route))
        self._services = services
        self._any_page = next((route for route in routes if route.page), None)
        self._proxies = Proxies(services.settings.server.trusted_proxies)
        self._router = self.url_map.bind("")

    def asgi(self, tracer: Tracer | None) -> AsgiApp:
        def by_transport(scope: Message, receive: Receive, send: Send) -> Awaitable[None]:
            if exchange_of(scope).grpc:
                return serve_grpc(self._services, scope, receive, send)
            return cast(AsgiApp, self)(scope, receive, send)

        return with_exchanges(by_transport, self._proxies, self._services.tallies, tracer)

    async def handle_request(self, request: Request) -> Response:
        return cast(Response, await self._answer(request))

    async def handle_websocket(self, websocket: Websocket) -> Response | None:
        return await self._answer(websocket)

    async def _answer(self, request: BaseRequestWebsocket) -> Response | None:
        exchange = exchange_of(request.scope)
        envelope: Envelope = agwp_envelope if exchange.agwp else rooms_envelope
        try:
            if request.method == "OPTIONS" and exchange.versioned:
                exchange.rule = "preflight"
                return TrioResponse(b"", 204, _PREFLIGHT)
            endpoint = self._endpoint_for(request, exchange)
            envelope = endpoint.route.envelope or envelope
            return await endpoint(request, exchange)
        except Exception as error:
            is_unknown = isinstance(error, NotFound | MethodNotAllowed)
            if is_unknown and self._any_page and wants_a_page(request, exchange):
                return no_such_page(self._services, self._any_page, request, exchange)
            return error_response(error, exchange, envelope)

    def _endpoint_for(self, request: BaseRequestWebsocket, exchange: Exchange) -> Endpoint:
        rule, request.view_args = cast(
            tuple[Any, dict[str, Any]],
            self._router.match(
                request.path,
                request.method,
                return_rule=True,
                websocket=isinstance(request, Websocket),
            ),
        )
        exchange.rule = rule.rule
        endpoint = self.view_functions[rule.endpoint]
        if not isinstance(endpoint, Endpoint):
            raise Refusal(Code.forbidden, "This route does not declare who may call it.")
        return endpoint

    def _register(self, path: str, route: Route, endpoint: Endpoint) -> None:
        name = f"{route.method} {path}"
        self.view_functions[name] = cast(Any, endpoint)
        # A WebSocket's path also takes plain requests, to tell them to upgrade.
        for websocket in (False, True) if route.stream == "websocket" else (False,):
            rule = _MatchingRule(path, methods={route.method}, endpoint=name, websocket=websocket)
            if route.stream and rule.methods:
                rule.methods.discard("HEAD")  # it would hold a slot and never be sent anything
            self.url_map.add(rule)
