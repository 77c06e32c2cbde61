"""A request's way to its handler: credentials, then the rate limit, then its input."""

from dataclasses import dataclass
from typing import Any

import trio
from pydantic import BaseModel
from quart import Request, Response
from quart.wrappers.base import BaseRequestWebsocket

from edge.access.admission import Need, Presented
from edge.access.principal import Principal
from edge.api.authorization import for_repositories, token_in
from edge.api.decoding import Pairs, decode_json, decode_pairs, from_body, from_pairs, read_body
from edge.api.exchange import Exchange
from edge.api.page_endpoint import serve_page
from edge.api.routes import Call, Route
from edge.api.services import Services
from edge.common import tokens
from edge.core.errors import Code, Refusal

GIT = "/git"
_TAKES_OIDC = (
    Need.IDENTITY,
    Need.SERVER_ADMIN,
    Need.BACKUP,
    Need.METRICS,
    Need.ROOM_ADMIN,
    Need.ROOM_RECORDS,
    Need.ROOM_CREATOR,
)


@dataclass(frozen=True)
class Endpoint:
    services: Services
    route: Route

    async def __call__(self, request: BaseRequestWebsocket, exchange: Exchange) -> Response | None:
        route, access = self.route, self.services.access
        if route.page:
            return await serve_page(self.services, route, request, exchange)
        query = decode_pairs(request.query_string) if request.query_string else []
        presented = self._credentials(request, exchange, query)
        if route.need in _TAKES_OIDC:
            presented = await access.vouch(presented)
        admission, version = access.gate.admit(route.need, presented), access.version
        if exchange.versioned and route.need is not Need.NOTHING:
            self._count_call(admission.principal, exchange)
        elif (exchange.agwp or self._is_git) and route.need is not Need.NOTHING:
            self.services.count_agwp_call(admission.principal.credential)

        body, checked = await self._input(request, exchange, query)
        if access.version != version:  # access changed while the body was on its way
            admission = access.gate.admit(route.need, presented)
        return await route.handle(
            Call(
                self.services, route, request, exchange, presented, admission, query, body, checked
            )
        )

    @property
    def _is_git(self) -> bool:
        return self.route.path.startswith(f"{GIT}/")

    async def _input(
        self, request: BaseRequestWebsocket, exchange: Exchange, query: Pairs
    ) -> tuple[dict[str, Any], BaseModel | None]:
        model = self.route.takes
        has_none = self.route.method in ("GET", "DELETE") or self.route.body == "raw"
        if has_none or not isinstance(request, Request):
            return {}, from_pairs(model, query) if model else None
        seconds = self.services.settings.server.request_timeout_seconds
        raw = await read_body(request, exchange.receive, seconds, self.route.most_bytes)
        body = decode_json(raw, request.mimetype)
        return body, from_body(model, body) if model else None

    def _credentials(
        self, request: BaseRequestWebsocket, exchange: Exchange, query: Pairs
    ) -> Presented:
        headers = {name: value.decode("latin-1") for name, value in request.scope["headers"]}
        bearer = token_in(headers.get(b"authorization", ""), takes_basic=self._is_git)
        if exchange.agwp or self._is_git:
            return for_repositories(bearer, self.route.need)

        in_url = [text for name, text in query if name == "room"]
        # A browser cannot put a header on a WebSocket or an EventSource.
        key_is_exposed = any(text.startswith(tokens.ROOM_KEY) for text in in_url)
        if key_is_exposed and exchange.versioned and not self.route.stream:
            message = "Send the room key as `Authorization: Bearer`. Logs keep what is in a URL."
            raise Refusal(Code.key_in_url, message)
        in_path = (request.view_args or {}).get("room")
        return Presented(
            bearer=bearer,
            room=in_path or headers.get(b"x-agentmash-room") or (in_url[0] if in_url else ""),
            user=headers.get(b"x-agentmash-user", ""),
            developer_token=headers.get(b"x-agentmash-token", ""),
            name_is_chosen=headers.get(b"x-agentmash-developer-source") == "env",
            writing=self.route.method != "GET",
            under_v1=exchange.versioned,
        )

    def _count_call(self, principal: Principal, exchange: Exchange) -> None:
        limits = self.services.settings.limits
        if self.route.method != "GET":
            kind, limit = "writes", limits.writes_per_minute
        elif self.route.path == "/check":
            kind, limit = "checks", limits.checks_per_minute
        else:
            kind, limit = "reads", limits.reads_per_minute
        allowance = self.services.windows.take(
            (principal.credential, kind), limit, trio.current_time()
        )
        exchange.headers += (
            (b"ratelimit-limit", b"%d" % limit),
            (b"ratelimit-remaining", b"%d" % allowance.remaining),
            (b"ratelimit-reset", b"%d" % allowance.reset_seconds),
        )
        if not allowance.granted:
            message = f"This credential has made its {limit} {kind} for this minute."
            raise Refusal(Code.rate_limited, message, retry_after=allowance.reset_seconds)
