"""One request for a page of a repository: its operations, its links and its frame."""

from collections.abc import AsyncGenerator
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import trio
from quart import Response

from edge.access import membership
from edge.api.agwp.caller import Caller
from edge.api.routes import Call
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.methods import METHODS
from edge.core.errors import Code, Refusal
from edge.web.answers import html, page
from edge.web.hosted.filters import FILTERS
from edge.web.operations import caller_of
from edge.web.templating import TEMPLATES, render
from storage import rooms

REPO = "/repos/<owner>/<name>"

TEMPLATES.filters.update(FILTERS)


class Visit:
    """`await visit("Proposal.Get", id=…)` runs an operation as the viewer, as the API would."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.name = f"{call.path_values['owner']}/{call.path_values['name']}"
        self._is_counted = False

    async def __call__(self, operation: str, /, **fields: Any) -> Any:
        request = METHODS[operation].request(repo=self.name, **fields)
        return await self._caller(operation).call(request, None)

    async def find(self, operation: str, /, **fields: Any) -> Any:
        """None, where the operation says that there is no such thing."""
        try:
            return await self(operation, **fields)
        except Refusal as refusal:
            if refusal.code is not Code.not_found:
                raise
            return None

    async def or_default(self, rev: str) -> str:
        """The default stream stands for ''."""
        return rev or str((await self("Repository.Describe")).default_stream)

    def download(self, rev: str, path: str) -> AsyncGenerator[pb.ObjectChunk, None]:
        request = pb.GetFileRequest(repo=self.name, rev=rev, path=path)
        return self._caller("Tree.GetFile").download(request)

    def can(self, capability: str) -> bool:
        """For choosing what to offer. The operation decides."""
        return self.call.principal.authority.can(capability, self.name)

    def url(self, *parts: str, **query: object) -> str:
        """Empty values are left out."""
        path = "/".join(["/repos", self.name, *(quote(part, safe="") for part in parts)])
        given = urlencode({key: value for key, value in query.items() if value}, safe="/")
        return f"{path}?{given}" if given else path

    @property
    def clone_url(self) -> str:
        return f"{self.call.server_url}/git/{self.name}.git"

    async def page(self, template: str, /, **values: object) -> Response:
        """Rendered on a thread, since a page may have thousands of rows."""
        frame = {"repo": await self("Repository.Describe"), "room": self._room(), **self._shared}
        show = partial(page, self.call, f"hosted/{template}.html", **frame, **values)
        return await trio.to_thread.run_sync(show)

    async def part(self, template: str, /, **values: object) -> Response:
        """For a script to put in a page."""
        return await trio.to_thread.run_sync(
            lambda: html(self.call, render(f"hosted/{template}.html", **self._shared, **values))
        )

    @property
    def _shared(self) -> dict[str, object]:
        return {"url": self.url, "can": self.can, "name": self.name, "clone_url": self.clone_url}

    def _room(self) -> rooms.Room | None:
        db = self.call.services.database.inline
        room = rooms.by_repo(db, self.name)
        return room if room and membership.is_member(db, self.call.principal, room) else None

    def _caller(self, operation: str) -> Caller:
        # A page is one request to the repository's quota, however many operations it takes.
        caller = caller_of(self.call, operation, self.name, counted=not self._is_counted)
        self._is_counted = True
        return caller
