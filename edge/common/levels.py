"""How loudly to warn about a teammate's edit."""

from typing import Literal, NamedTuple

from edge.common.paths import match_key
from edge.common.shapes import Holder, Hosted, Level, Work

SEVERITY: dict[Level, int] = {
    "claimed": -1,
    "nearby": 0,
    "recent": 1,
    "parallel": 2,
    "stale": 3,
    "active": 4,
}
# After this long the reader has most likely read the file again anyway.
FRESH_MINUTES = 5


class Intent(NamedTuple):
    """The edit that the reader of the advice is about to make."""

    file_path: str
    branch: str | None = None
    checkout_id: str | None = None


def tree_of(work: Work, intent: Intent) -> Literal["same", "other", "unknown"]:
    """Whether the teammate wrote in the reader's working tree."""
    if work["branch"] and intent.branch and work["branch"] != intent.branch:
        return "other"
    if work["checkout_id"] and intent.checkout_id:
        return "same" if work["checkout_id"] == intent.checkout_id else "other"
    return "unknown"


def in_same_file(work: Work, intent: Intent) -> bool:
    theirs, mine = work["file_path"], intent.file_path
    return theirs == mine or match_key(theirs) == match_key(mine)


def shares_symbols(holder: Holder) -> bool:
    return holder["match_kind"] == "symbol" or (
        holder["confidence"] == "high" and bool(holder["symbols"])
    )


def level_of(holder: Holder, intent: Intent) -> Level:
    elsewhere = "kind" in holder or tree_of(holder, intent) == "other"
    if shares_symbols(holder):
        return "parallel" if elsewhere else "active"
    if not in_same_file(holder, intent):
        return "nearby"
    if elsewhere:
        return "parallel"
    if holder["minutes_ago"] > FRESH_MINUTES:
        return "recent"
    return "stale" if holder["presence"] in ("stale", "ended") else "active"


def level_of_hosted(work: Hosted) -> Level:
    if work["kind"] != "lease":
        return "parallel"
    return "active" if work["exclusive"] else "claimed"


def most_urgent_first(holders: list[Holder], intent: Intent) -> list[Holder]:
    """By severity, then those in the file itself, then newest first. Ties keep their order."""
    if len(holders) < 2:
        return holders
    return sorted(
        holders,
        key=lambda holder: (
            SEVERITY[level_of(holder, intent)],
            in_same_file(holder, intent),
            holder["last_touched"],
        ),
        reverse=True,
    )


def blocks_in_strict_mode(holder: Holder) -> bool:
    return not holder.get("yours") and "kind" not in holder


def leases_that_block(hosted: list[Hosted]) -> list[Hosted]:
    """Strict mode stops an edit that could not land."""
    return [work for work in hosted if work["exclusive"] and not work.get("yours")]
