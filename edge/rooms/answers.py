"""The JSON that room routes answer with. A check's is in `edge.common.shapes`."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from edge.common.shapes import Claim, Hosted, HostedKind, Presence


class RoomInfo(TypedDict):
    room_ref: str
    label: str
    repo: str | None
    created_at: str
    default_branch: str | None
    sign_in_required: bool
    token_mode: str
    reconcile_mode: str
    stream_diffs: bool
    strict: bool
    branch_memory: Literal["on", "off"]
    retention_days: int
    memory_days: int


class Event(TypedDict):
    id: int
    ts: int
    developer: str
    session_id: str
    event_type: str
    tool: str | None
    file_path: str | None
    dir_path: str | None
    git_branch: str | None
    task_hint: str | None
    change_summary: str | None
    prompt_id: str | None
    checkout_id: str | None
    symbols: list[str] | None
    agent_type: str | None
    end_reason: str | None


class Diff(TypedDict):
    event_id: int
    developer: str
    session_id: str
    file_path: str | None
    tool: str | None
    before: str
    after: str
    truncated: bool
    edits: int
    ts: int


class EventRecorded(TypedDict):
    ok: bool
    id: int


class Events(TypedDict):
    room_ref: str
    events: list[Event]
    next_cursor: str | None
    last_id: int  # a stream that resumes after this misses nothing


class Replaced(TypedDict):
    developer: str
    session_id: str
    task: str


class ClaimMade(TypedDict):
    ok: bool
    claim: Claim
    overlaps: list[Claim]
    renewed: NotRequired[bool]
    replaced: NotRequired[Replaced]
    previous: NotRequired[Claim]


class Claims(TypedDict):
    claims: list[Claim]
    you: NotRequired[list[str]]


class Released(TypedDict):
    ok: bool
    outcome: Literal["released", "already_released"]
    released: int
    ended_at: NotRequired[str]
    end_reason: NotRequired[str]


class Party(TypedDict):
    developer: str
    branch: str | None
    task_hint: str | None
    change_summary: str | None
    symbols: list[str]
    minutes_ago: int
    checkout_id: str | None
    commit: NotRequired[str | None]
    changed_since_commit: NotRequired[bool]
    uncommitted: NotRequired[bool]


class Collision(TypedDict):
    file_path: str
    key: str
    parties: list[Party]
    kind: NotRequired[Literal["branch"]]
    mine: NotRequired[Party]
    theirs: NotRequired[list[Party]]
    shared_symbols: NotRequired[list[str]]
    same_branch: NotRequired[bool]


class Collisions(TypedDict):
    reconcile_mode: str
    window_minutes: int
    collisions: list[Collision]
    hosted: NotRequired[list[Hosted]]
    truncated: NotRequired[bool]


class Resolution(TypedDict):
    id: str
    file_path: str
    developers: list[str]
    resolved_by: str
    outcome: str
    url: str | None
    note: str | None
    at: str


SettledPairs = TypedDict("SettledPairs", {"with": list[str], "between": list[str]})


class Resolved(TypedDict):
    ok: bool
    resolution: Resolution
    settled: SettledPairs
    still_open: bool


class OpenFile(TypedDict):
    file_path: str
    minutes_ago: int
    last_ts: int
    commit: str | None
    changed_since_commit: bool
    uncommitted: bool


class OpenBranch(TypedDict):
    developer: str
    branch: str
    last_ts: int
    minutes_ago: int
    task_hint: str | None
    checkout_id: str | None
    files: list[OpenFile]


class OwnBranch(TypedDict):
    branch: str
    checkout_id: str | None
    commits: list[str]
    files: list[str]
    last_ts: int
    claimed: NotRequired[bool]


class Branches(TypedDict):
    memory_days: int
    branches: list[OwnBranch]


class Settled(TypedDict):
    ok: bool
    settled: int
    claims_released: int


class SessionFile(TypedDict):
    file_path: str
    ts: int
    task_hint: str | None
    prompt_id: str | None
    change_summary: str | None


class Session(TypedDict):
    developer: str
    session_id: str
    task_hint: str | None
    prompt_id: str | None
    git_branch: str | None
    agent_type: str | None
    last_touched: str
    last_ts: int
    last_seen_ts: int
    ended: bool
    ended_at: str | None
    presence: Presence
    presence_label: str
    files: list[SessionFile]


class Rival(TypedDict):
    """Hosted work that covers a file."""

    kind: HostedKind
    id: str
    who: str
    exclusive: bool


class HotFile(TypedDict):
    """A file that two or more developers, or one and hosted work, are in. `count` is its edits."""

    file_path: str
    developers: list[str]
    count: int
    last_touched: str
    resolution: NotRequired[Resolution]
    hosted: NotRequired[list[Rival]]


class Activity(TypedDict):
    now: str
    room_ref: str
    label: str
    window_minutes: int
    sessions: list[Session]
    hot_files: list[HotFile]
    events: list[Event]
    claims: list[Claim]
    unmerged: list[OpenBranch]
    memory_days: int
    stream_diffs: bool
    recent_diffs: list[Diff]
    hosted: NotRequired[list[Hosted]]
    you: NotRequired[list[str]]
    truncated: NotRequired[bool]


class TeamEdit(TypedDict):
    file_path: str
    task_hint: str | None
    ts: int


class TeamMember(TypedDict):
    developer: str
    presence: Presence
    minutes_ago: int
    branch: str | None
    checkout_id: str | None
    prompt: str | None
    agent_type: str | None
    files: list[str]
    edits: list[TeamEdit]


class Team(TypedDict):
    developers: list[TeamMember]
    unmerged: list[OpenBranch]
