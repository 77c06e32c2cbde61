"""The bodies and query strings that room routes take."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from edge.access.names import Name, RepoName
from edge.common.cleaning import clean_line, scrub_line, scrub_prompt
from edge.common.masking import mask_secrets
from edge.rooms.fields import (
    AgentType,
    AnyPath,
    Branch,
    Count,
    Cursor,
    FilePath,
    OpaqueId,
    PathList,
    PathOrGlob,
    PathOrNothing,
    SessionId,
    Sha,
    SymbolList,
    Symbols,
    Timestamp,
    WebAddress,
    claimable_paths,
    relative_paths,
    scrubbed,
)

MAX_CLAIM_PATHS = 500
_DIFF_SIDE = 4000

_DiffSide = Annotated[str, Field(max_length=_DIFF_SIDE), AfterValidator(mask_secrets)]
_Paths = Annotated[list[AnyPath], Field(max_length=5000), AfterValidator(relative_paths)]


class FromSession(BaseModel):
    developer: Name
    session_id: SessionId


class SentDiff(BaseModel):
    """Sent on to live readers if the room streams diffs, and never stored."""

    before: _DiffSide | None = None
    after: _DiffSide | None = None
    truncated: bool | None = None
    edits: Annotated[int, Field(ge=0, lt=2**31)] | None = None


class NewEvent(FromSession):
    event_type: Annotated[
        str,
        Field(min_length=1, max_length=50, description="`edit`, `prompt` or `session_end`."),
        AfterValidator(clean_line),
    ]
    tool: Annotated[str, Field(max_length=100), AfterValidator(clean_line)] | None = None
    file_path: PathOrNothing | None = Field(None, description="Relative to the repository root.")
    git_branch: Branch | None = None
    task_hint: Annotated[str, Field(max_length=500), scrubbed(500, scrub_prompt)] | None = None
    change_summary: Annotated[str, Field(max_length=300), scrubbed(300, scrub_line)] | None = None
    prompt_id: OpaqueId = None
    checkout_id: OpaqueId = Field(None, description="Identifies a working tree.")
    symbols: Symbols | None = Field(None, description="Names that the edit changed.")
    agent_type: AgentType = None
    end_reason: Annotated[str, Field(max_length=50)] | None = None
    timestamp: Timestamp | None = Field(None, description="Missing or future: the arrival time.")
    diff: SentDiff | None = None


class NewClaim(FromSession):
    task: Annotated[str, Field(min_length=1, max_length=500), scrubbed(500)]
    paths: Annotated[
        list[AnyPath],
        Field(min_length=1, max_length=MAX_CLAIM_PATHS),
        AfterValidator(claimable_paths),
    ]
    symbols: Symbols | None = None
    ttl_minutes: Annotated[float, Field(ge=0, lt=2**31)] | None = Field(
        None, description="Held to 5 to 480; 120 if left out."
    )
    branch: Branch | None = None
    until: Literal["merged"] | None = None

    @field_validator("task", "paths")
    @classmethod
    def _something_is_left(cls, left: Any) -> Any:
        if not left:
            raise ValueError(
                "needs a path inside the repository, relative to its root. "
                "The root itself, or a glob in it, cannot be claimed"
                if left == []
                else "must say what the work is"
            )
        return left


class Release(FromSession):
    # An empty or null id is refused, since reading it as absent would release everything.
    claim_id: Annotated[str, Field(min_length=1, max_length=200)] = ""
    all: bool | None = Field(None, description="Without an id, include until-merge claims.")


class NewResolution(FromSession):
    file_path: FilePath
    outcome: Literal["pr", "merged", "no_conflict", "dismissed"]
    url: WebAddress | None = None
    note: Annotated[str, Field(max_length=500), scrubbed(500)] | None = None


class Settlement(FromSession):
    state: Literal["merged", "landed", "gone"]
    branch: Branch | None = None
    commits: Annotated[list[Sha], Field(max_length=20)] | None = None
    files: _Paths | None = None
    dirty: _Paths | None = None
    into: Branch | None = Field(None, description="The default branch, if the room knows none.")
    checkout_id: OpaqueId = None
    at: Sha | None = Field(None, description="The commit in which `files` landed.")

    @model_validator(mode="after")
    def _names_some_work(self) -> Self:
        if self.state == "gone" and not self.branch:
            raise ValueError("state `gone` needs a valid `branch`")
        if not (self.branch or self.commits):
            raise ValueError(f"state `{self.state}` needs a valid `branch`, or `commits`")
        if self.state == "landed" and not self.files:
            raise ValueError("state `landed` needs `files`")
        return self


class NoQuery(BaseModel):
    pass


class AskerQuery(BaseModel):
    developer: Name | None = Field(None, description="Who is asking, unless the credential says.")


class CheckQuery(AskerQuery):
    file_path: FilePath
    symbols: SymbolList | None = Field(None, description="Names about to change, comma-separated.")
    imports: SymbolList | None = Field(
        None, description="Names used from other files. If absent, `symbols` serves for both."
    )
    branch: Branch | None = None
    checkout_id: OpaqueId = None
    memory: bool = Field(False, description="List unmerged work apart, as `unmerged`.")
    hosted: bool = Field(False, description="List hosted work apart, as `hosted` and `landed`.")
    own: Literal["session", "developer"] = Field(
        "developer", alias="self", description="`session`: warn about my other sessions too."
    )
    session_id: SessionId | None = None
    hints: bool = Field(True, description="`0` leaves teammates' tasks out of the advice.")


class EventsQuery(BaseModel):
    minutes: Count = 60
    limit: Count = Field(200, description="At most 1000 are returned.")
    cursor: Cursor | None = None


class ClaimsQuery(AskerQuery):
    path: PathOrGlob | None = None
    paths: PathList | None = None
    symbols: SymbolList | None = None
    exclude: Name | None = Field(None, description="Leave out this developer's claims.")


class ActivityQuery(AskerQuery):
    minutes: Count = 60


class CollisionsQuery(ActivityQuery):
    session_id: SessionId | None = Field(None, description="Only files that this session edited.")
    advisory: bool = Field(False, description="Report the room's mode, and unmerged work.")
    memory: bool = Field(False, description="Include unmerged work.")


class BranchesQuery(AskerQuery):
    claims: bool = Field(False, description="Add branches that have only an until-merge claim.")


class StreamQuery(BaseModel):
    last_event_id: Annotated[int, Field(ge=0, lt=2**63)] | None = Field(
        None, description="Replay what came after this id. The `Last-Event-ID` header wins."
    )


class NewRoom(BaseModel):
    label: Name
    repo: RepoName | None = None


class Rotation(BaseModel):
    grace_minutes: Annotated[int, Field(ge=0, le=30 * 24 * 60)] | None = None


class SettingsChange(BaseModel):
    """Only the fields that are sent change. A misspelt one would otherwise seem to be set."""

    model_config = ConfigDict(extra="forbid")

    token_mode: Literal["off", "any", "github"] = "off"
    sign_in_required: bool = False
    retention_days: Annotated[int, Field(ge=1, le=365)] | None = None
    reconcile_mode: Literal["approve", "auto", "off"] = "approve"
    stream_diffs: bool = False
    branch_memory: Literal["on", "off"] | bool = True
    strict: bool = False


class Connection(BaseModel):
    repo: RepoName
    replace: bool | None = None


class Purge(BaseModel):
    scope: Literal["prompts", "events"]
