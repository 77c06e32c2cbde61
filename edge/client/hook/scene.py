"""One hook call in one checkout, with the room that it belongs to."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from edge.client import failures
from edge.client.checkout import Checkout, find_checkout
from edge.client.home import Home
from edge.client.hook.arguments import Arguments
from edge.client.hook.background import Background
from edge.client.hook.contract import Event, HookCall
from edge.client.hook.memory import Memory
from edge.client.http import CallFailed
from edge.client.room_link import BackingOff, BadSetting, NoRoom, RoomLink, find_room
from edge.client.setting_files import LookupFailed
from edge.common.times import SECOND

_REPORT_SECONDS = 2.5
_MAX_SESSION_ID = 200


@contextmanager
def failing_open(home: Home, what: str) -> Iterator[None]:
    """Whatever goes wrong is kept for `status` and `doctor`, and the agent never hears of it."""
    try:
        yield
    except BackingOff:
        pass  # the failure that began the back-off is in the log already
    except (Exception, SystemExit) as error:  # a user's dialect may even exit
        explains_itself = isinstance(error, CallFailed | NoRoom | ValueError)
        why = str(error) if explains_itself else f"{type(error).__name__}: {error}"
        failures.record(home, what, why)


@dataclass(frozen=True)
class Scene:
    call: HookCall
    client: str
    environ: Mapping[str, str]
    branch: str | None  # when the hook was called, which a background job can no longer ask
    link: RoomLink
    background: Background
    now: int

    @property
    def home(self) -> Home:
        return self.link.home

    @property
    def checkout(self) -> Checkout:
        return self.link.checkout

    @cached_property
    def session_id(self) -> str:
        given = self.call.session_id
        fits = len(given) <= _MAX_SESSION_ID and given.isprintable()
        return given if fits else hashlib.sha256(ascii(given).encode()).hexdigest()

    @cached_property
    def session(self) -> Memory:
        return Memory(self.home, "session", self.client, self.session_id)

    def about_checkout(self, subject: str) -> Memory:
        return Memory(self.home, subject, str(self.checkout.root))

    def absolute(self, path: str) -> Path:
        return self.checkout.root / path

    def ask(self, path: str, /, **query: Any) -> Any:
        """A call that the agent waits for."""
        timeout = self.link.options.timeout_ms / SECOND
        return self.link.call("GET", path, timeout=timeout, developer=self.link.developer, **query)

    def report(self, event_type: str, /, **fields: Any) -> None:
        who: dict[str, Any] = {"developer": self.link.developer, "session_id": self.session_id}
        where = {"git_branch": self.branch, "checkout_id": self.link.checkout_id}
        event: dict[str, Any] = {**who, **where, **fields, "event_type": event_type}
        self.link.call("POST", "/events", timeout=_REPORT_SECONDS, **event)

    def later(self, what: str, job: Callable[[], object], *, in_order: bool = True) -> None:
        """Reports from one checkout reach the room in the order in which they happened."""

        def run() -> None:
            with failing_open(self.home, what):
                job()

        self.background.submit(self.checkout.root if in_order else (self.checkout.root, what), run)

    def wait_for_reports(self, seconds: float) -> None:
        self.background.wait(seconds, self.checkout.root)


class Visit(NamedTuple):
    """A hook call, before it is known which checkouts it concerns."""

    event: Event
    call: HookCall
    line: Arguments
    environ: Mapping[str, str]
    background: Background
    now: int

    def enter(self, checkout: Checkout) -> Scene | None:
        """None if the checkout has no room."""
        reports_only = self.event in ("post_edit", "session_end")
        try:
            link = find_room(
                checkout, self.environ, use_global=self.line.use_global, background=reports_only
            )
        except (BadSetting, LookupFailed):
            raise  # unlike having no room, these belong in the log
        except NoRoom:
            return None
        return Scene(
            self.call,
            self.line.client,
            self.environ,
            link.checkout.branch(),
            link,
            self.background,
            self.now,
        )

    def enter_cwd(self) -> Scene | None:
        checkout = find_checkout(Path(self.call.cwd), self.environ)
        return self.enter(checkout) if checkout else None
