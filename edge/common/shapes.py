"""The JSON that a check answers with. The server builds these, and advice is worded from them."""

from typing import Literal, NotRequired

# Pydantic, which turns these into OpenAPI schemas, refuses typing.TypedDict before Python 3.12.
from typing_extensions import TypedDict

Presence = Literal["active", "idle", "stale", "ended"]
Level = Literal["claimed", "nearby", "recent", "parallel", "stale", "active"]
HostedKind = Literal["lease", "proposal", "workspace"]
PlaceKind = Literal["branch", "proposal", "workspace"]


class Work(TypedDict):
    developer: str
    file_path: str
    branch: str | None
    checkout_id: str | None
    task_hint: str | None
    change_summary: str | None
    last_touched: str
    minutes_ago: int
    presence: Presence


class Holder(Work):
    """A teammate whose edit bears on the file that was asked about."""

    match_kind: Literal["symbol", "file", "dir"]
    confidence: Literal["high", "medium"]
    symbols: list[str]
    presence_label: str
    commit: NotRequired[str]
    yours: NotRequired[bool]
    # Set when unmerged work is listed among the holders.
    kind: NotRequired[Literal["branch"]]
    uncommitted: NotRequired[bool]


class Unmerged(Work):
    """A teammate's change to the file, on a branch that has not been merged."""

    kind: Literal["branch"]
    last_ts: int
    commit: str | None
    commit_ts: int | None
    changed_since_commit: bool
    uncommitted: bool
    edited_since: bool


class Overlap(TypedDict):
    """The claim's own paths and symbols that matched."""

    paths: list[str]
    symbols: list[str]


class Claim(TypedDict):
    """Paths and symbols that someone means to work on. Claims advise; they never lock."""

    id: str
    developer: str
    session_id: str
    task: str
    paths: list[str]
    symbols: list[str]
    branch: str | None
    until: Literal["merged"] | None
    created_at: str
    created_ts: int
    expires_at: str
    expires_ts: int
    yours: NotRequired[bool]
    overlap: NotRequired[Overlap]
    ended_at: NotRequired[str]
    end_reason: NotRequired[str]


class Hosted(TypedDict):
    """A held lease, an open proposal or a workspace's edits, in the room's repository."""

    kind: HostedKind
    id: str
    who: str
    task: str | None
    proposal: str | None
    title: str | None
    stream: str | None
    commit: str | None
    paths: list[str]
    files: int
    exclusive: bool
    expires_at: str | None
    expires_ts: int | None
    last_touched: str
    last_ts: int
    minutes_ago: int
    yours: NotRequired[bool]


class OwnPlace(TypedDict):
    kind: PlaceKind
    name: str


class Landing(TypedDict):
    """A change that has landed on `paths`, which the caller has also changed in `yours_in`."""

    proposal: str | None  # none if it was pushed
    who: str
    task: str | None
    title: str
    stream: str
    commit: str
    paths: list[str]
    yours_in: OwnPlace
    landed_at: str
    landed_ts: int
    minutes_ago: int


class AdvicePart(TypedDict):
    level: Level
    developer: str
    text: str


class Advice(TypedDict):
    """What an agent should read before it edits the file. Show `text` as it is."""

    level: Level
    severity: int
    developer: str
    file: str
    text: str
    parts: list[AdvicePart]
    strict_block: bool


class Check(TypedDict):
    conflict: bool
    holders: list[Holder]
    window_minutes: int
    scope: Literal["file", "dir"]
    claimed: bool
    claims: list[Claim]
    stream_diffs: bool
    strict: bool
    unmerged: NotRequired[list[Unmerged]]
    memory_days: NotRequired[int]
    hosted: NotRequired[list[Hosted]]
    landed: NotRequired[list[Landing]]
    advice: NotRequired[Advice | None]
    advice_unavailable: NotRequired[bool]
