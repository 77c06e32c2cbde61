"""What `doctor` and `status` say of one link between an agent and the server."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from edge.client import failures
from edge.client.home import Home
from edge.common.listing import ago
from edge.common.times import DAY, minutes_between, now_ms

_FAILURES_SHOWN = 5


class Finding(NamedTuple):
    link: str
    state: Literal["ok", "note", "broken"]
    detail: str
    mend: str = ""


class Repeated(NamedTuple):
    """One kind of failure, with the time of its last."""

    ts: int
    what: str
    why: str
    times: int

    def in_words(self) -> str:
        times = f", {self.times} times" if self.times > 1 else ""
        return f"{ago(minutes_between(self.ts, now_ms()))}{times}: {self.what}: {self.why}"


def recent_failures(environ: Mapping[str, str]) -> list[Repeated]:
    """The last day's, newest first."""
    by_cause: dict[str, list[failures.Failure]] = {}
    for failure in reversed(failures.recent(Home(environ))):
        if failure.ts > now_ms() - DAY:
            by_cause.setdefault(failure.why, []).append(failure)
    return [Repeated(*same[0], len(same)) for same in by_cause.values()][:_FAILURES_SHOWN]
