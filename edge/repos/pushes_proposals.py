"""A push to `refs/for/<stream>`: which proposal it continues, or what a new one is called."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.core.errors import Code, Refusal
from edge.repos import proposals
from edge.repos.context import RepoContext
from edge.repos.edit import Edit
from edge.repos.footprints import Footprint, footprint
from edge.repos.limits import MAX_MESSAGE_BYTES, MAX_TITLE_BYTES, invalid
from storage.git import packs_changes
from storage.git.repository import Git
from storage.proposals import Proposal, open_by

# Each costs a run of `git`. An older one is updated by naming it.
_MOST_COMPARED = 50


class Options(NamedTuple):
    """What `git push -o` said."""

    title: str = ""
    description: str = ""
    proposal: str = ""
    new: bool = False


class Offer(NamedTuple):
    stream: str
    head: str
    changes: Footprint
    continues: str  # a proposal's id, or '' to open one
    title: str
    description: str


def parse_options(sent: Sequence[str]) -> Options:
    given = {name: text for name, _, text in (option.partition("=") for option in sent)}
    if given.keys() - Options._fields or given.get("new") or {"new", "proposal"} <= given.keys():
        raise invalid("The push options are title=TEXT, description=TEXT, and proposal=ID or new.")
    is_new = given.pop("new", None) is not None
    return Options(**given, new=is_new)


def offer_for(
    git: Git, stream: str, base: str, head: str, own: Sequence[Proposal], options: Options
) -> Offer:
    """`base` is the stream's head, and `own` the pusher's open proposals to it, newest first."""
    changes = packs_changes.between(git, base, head)
    if not changes:
        message = f"{stream} already has that commit. Commit your change, and push again."
        raise Refusal(Code.failed_precondition, message)
    continues = options.proposal
    if not (continues or options.new):
        pushed = _marks(changes)
        likeness = {
            one.id: _likeness(pushed, _marks(packs_changes.between(git, base, one.head)))
            for one in own[:_MOST_COMPARED]
        }
        continues = max(filter(likeness.get, likeness), key=likeness.__getitem__, default="")
    first = changes[-1]
    title = options.title or _cut(first.subject, MAX_TITLE_BYTES) or head
    description = options.description or _cut(first.body, MAX_MESSAGE_BYTES)
    return Offer(stream, head, footprint(git, base, head), continues, title, description)


def record(ctx: RepoContext, edit: Edit, offer: Offer, options: Options) -> str:
    """Gives the line that tells the pusher what was done."""
    if not options.proposal:  # so that a push which is sent again makes nothing new
        for same in open_by(edit.db, edit.repo.id, offer.stream, edit.actor):
            if same.head == offer.head:
                return _note("Unchanged", same)
    if not offer.continues:
        ctx.require("proposal.create")
        opened = proposals.open_proposal(
            edit, offer.stream, offer.head, offer.changes, offer.title, offer.description
        )
        return _note("Opened", opened)
    ctx.require("proposal.update")
    earlier = proposals.proposal_to_change(ctx, edit.db, offer.continues)
    if earlier.stream != offer.stream:
        raise invalid(f"{earlier.id} is for {earlier.stream}. Push to refs/for/{earlier.stream}.")
    return _note("Updated", proposals.move_proposal(edit, earlier, offer.head, offer.changes))


def _note(verb: str, proposal: Proposal) -> str:
    return f"{verb} proposal {proposal.id} for {proposal.stream}: {proposal.title}"


def _marks(changes: Sequence[packs_changes.Change]) -> set[tuple[bytes, bytes]]:
    """What outlasts an amend or a rebase: the author and date, with the subject or a path."""
    return {(one.authored, mark) for one in changes for mark in (one.subject, *one.paths)}


def _likeness(ours: set[tuple[bytes, bytes]], theirs: set[tuple[bytes, bytes]]) -> float:
    return len(ours & theirs) / len(ours | theirs)


def _cut(text: bytes, most_bytes: int) -> str:
    return text[:most_bytes].decode(errors="ignore").strip()
