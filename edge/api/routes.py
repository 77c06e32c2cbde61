"""How a route is declared. The app, the guards and the OpenAPI document all follow from it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel
from quart import Response
from quart.wrappers.base import BaseRequestWebsocket

from edge.access.acts import Act
from edge.access.admission import Admission, Need, Presented
from edge.access.principal import Principal
from edge.access.throttle import neighbourhood
from edge.api.decoding import MAX_BODY_BYTES, Pairs
from edge.api.exchange import V1, Exchange
from edge.api.responses import Envelope
from edge.api.services import Services
from edge.core.errors import Refusal
from storage.rooms import Room

T = TypeVar("T")

UNVERSIONED = ("",)
V1_ONLY = (V1,)
BOTH = (V1, "")


@dataclass(slots=True)
class Call:
    """A request that has been let in, with its input checked."""

    services: Services
    route: "Route"
    request: BaseRequestWebsocket
    exchange: Exchange
    presented: Presented
    admission: Admission
    # The query string and the body as they were decoded, and one of them as the route's model.
    query: Pairs
    body: dict[str, Any]
    input: Any
    # For a form: the address of the page that it is on, and why it was not taken.
    form_page: str = ""
    problem: Refusal | None = None

    @property
    def principal(self) -> Principal:
        return self.admission.principal

    @property
    def room(self) -> Room:
        assert self.admission.room, "the route declares that it needs no room"
        return self.admission.room

    @property
    def path_values(self) -> dict[str, str]:
        return self.request.view_args or {}

    @property
    def address(self) -> str:
        """The caller's address, as throttles count it."""
        return neighbourhood(self.exchange.client.address)

    @property
    def server_url(self) -> str:
        client = self.exchange.client
        reached_at = f"{client.scheme}://{client.host or self.request.host}"
        return self.services.settings.server.public_url or reached_at

    def dashboard_url(self, room: Room) -> str:
        return f"{self.server_url}/r/{room.ref}"

    async def act(self, change: Callable[[Act], T]) -> T:
        """Makes an audited change, as the caller."""
        return await self.services.access.act(self.principal, change)


Handler = Callable[[Call], Awaitable[Response | None]]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    summary: str
    need: Need
    handle: Handler
    # The model of the JSON body for POST, and of the query string otherwise.
    takes: type[BaseModel] | None = None
    gives: Any = None
    statuses: tuple[int, ...] = (200,)
    prefixes: tuple[str, ...] = BOTH
    stream: Literal["sse", "websocket"] | None = None
    idempotent: bool = False
    body: Literal["json", "raw"] = "json"  # a raw one is left for the handler to read
    most_bytes: int = MAX_BODY_BYTES
    envelope: Envelope | None = None  # if not the one that the path implies
    # Makes it a page, and shows its refusals. Only a page reads the cookie, and takes forms.
    page: Callable[[Call, Refusal, str], Response] | None = None


class Routes(list[Route]):
    """A module's routes. Calling it gives a decorator that declares one."""

    def __init__(self, **defaults: Any) -> None:
        super().__init__()
        self._defaults = defaults

    def __call__(
        self, request: str, need: Need, takes: type[BaseModel] | None = None, **options: Any
    ) -> Callable[[Handler], Handler]:
        """`request` is like "POST /rooms". The handler's docstring is the route's summary."""
        method, path = request.split()

        def declare(handle: Handler) -> Handler:
            summary = (handle.__doc__ or "").partition("\n")[0].rstrip(".")
            self.append(
                Route(method, path, summary, need, handle, takes, **self._defaults | options)
            )
            return handle

        return declare
