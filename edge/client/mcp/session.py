"""One run of the MCP server: where it works, and what it must give back."""

import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.client import failures
from edge.client.checkout import Checkout, find_checkout
from edge.client.desk import Desk
from edge.client.home import Home
from edge.client.http import CallFailed
from edge.client.mcp.own_agent import OwnAgent
from edge.client.mcp.workplace import Address, Workplace, find_address
from edge.client.room_link import NoRoom
from edge.common.listing import MOST_LINES
from edge.common.tokens import new_id


class Session:
    def __init__(self, client: str, cwd: Path, environ: Mapping[str, str]) -> None:
        self.client, self._id = client, new_id(f"mcp-{client}-")
        self._cwd, self._environ = cwd, environ
        self._claimed_at: dict[Path, Desk] = {}
        self._claiming = threading.Lock()
        self._agents: dict[Address, OwnAgent] = {}
        self._leaving = threading.Lock()
        self._news: deque[str] = deque(maxlen=MOST_LINES)

    def desk(self, cwd: str | None) -> Desk:
        """Found anew for each call, so that signing in takes effect without a restart."""
        return Desk.open(self._checkout(cwd).root, self._environ, self._id)

    @contextmanager
    def agent(self, cwd: str | None) -> Iterator[OwnAgent]:
        address = find_address(self._checkout(cwd))
        agent = self._agents.get(address) or self._agents.setdefault(
            address, OwnAgent(Workplace(address), self._news.append)
        )
        with agent.working():
            yield agent

    def news(self) -> list[str]:
        """What has landed or been lost since the last answer. Each is given once."""
        told = []
        with suppress(IndexError):
            while True:
                told.append(self._news.popleft())
        return told

    @contextmanager
    def claiming(self, desk: Desk) -> Iterator[None]:
        # Noted first, since a claim whose answer is lost may still have been made.
        with self._claiming:
            self._claimed_at[desk.checkout.root] = desk
            yield

    def end(self) -> None:
        """Gives back tasks, leases and ordinary claims. Queued proposals stay queued."""
        with self._leaving:  # a signal must not cut short what the end of input began
            for agent in list(self._agents.values()):
                try:
                    agent.leave()
                except CallFailed as error:
                    self.record_failure("end of the run", str(error))
        with self._claiming:
            while self._claimed_at:
                try:
                    self._claimed_at.popitem()[1].write("/claims/release")
                except CallFailed as error:
                    self.record_failure("release at exit", str(error))

    def record_failure(self, what: str, why: str) -> None:
        failures.record(Home(self._environ), f"mcp {what}", why)

    def _checkout(self, cwd: str | None) -> Checkout:
        if checkout := find_checkout(self._cwd / (cwd or ""), self._environ):
            return checkout
        raise NoRoom(
            f"{cwd or self._cwd} is not in a Git checkout. "
            "Call again with `cwd`, the absolute path of the repository that you work in"
        )
