"""What a repository tells its room, and asks of it. `edge.join` answers."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from edge.access.acts import Act
from edge.common.agwp import agwp_pb2 as pb
from edge.repos.footprints import Arrival, Footprint
from storage.leases import Lease
from storage.proposals import Proposal
from storage.workspaces import Workspace

if TYPE_CHECKING:
    from edge.repos.context import RepoContext
    from edge.repos.edit import Edit


class Landed(NamedTuple):
    stream: str
    author: str
    head: str  # as its author sent it
    sent_ts: int
    changeset: str  # the stream's new head
    changed_paths: Sequence[str]
    arrival: Arrival
    proposal: str = ""  # none if the stream was moved directly
    title: str = ""
    contents: Mapping[str, str] = {}  # by path key. The ledger has a proposal's already


class Ledger(Protocol):
    """Hears of each change to open work, in the transaction that makes it."""

    def lease_changed(self, lease: Lease) -> None: ...

    def workspace_moved(
        self, workspace: Workspace, footprint: Footprint, *, synced: bool
    ) -> None: ...

    def workspace_deleted(self, name: str) -> None: ...

    def proposal_moved(self, proposal: Proposal, footprint: Footprint) -> None: ...

    def proposal_closed(self, proposal: Proposal) -> None: ...

    def landed(self, landed: Landed) -> None: ...

    def stream_reached(self, stream: str, head: str) -> None: ...


class RoomSide(Protocol):
    def give_a_room(self, edit: "Edit", act: Act) -> None: ...

    def ledger(self, edit: "Edit") -> Ledger: ...

    async def advice(
        self, ctx: "RepoContext", subject: Workspace | Proposal, paths: Sequence[str]
    ) -> list[pb.RoomAdvice]: ...
