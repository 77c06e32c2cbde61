"""A push to `refs/for/<stream>`: which proposal it continues, or what a new one is called."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.core.errors import Code, Refusal
from edge.repos import proposals
from edge.repos.context import RepoContext
from edge.repos.edit import Edit
from edge.repos.footprints import Footprint, footprint
from edge.repos.limits import MAX_MESSAGE_BYTES, MAX_TITLE_BYTES, invalid
from storage.git.commits_ahead import Change, between
from storage.git.repository import Git
from storage.proposals import Proposal, open_by
from storage.streams import Stream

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
    git: Git, stream: Stream, head: str, pusher: str, proposed: Sequence[Proposal], options: Options
) -> Offer:
    """`proposed` are the stream's open proposals, newest first."""
    changes = between(git, [stream.head], head)
    if not changes:
        message = f"{stream.name} already has that commit. Commit your change, and push again."
        raise Refusal(Code.failed_precondition, message)

    def above(heads: set[str]) -> list[Change]:
        return between(git, [stream.head, *heads], head) if heads else changes

    stacked_on = {one.id for one in changes[1:]} & {one.head for one in proposed}
    continues = options.proposal
    if not (continues or options.new):
        own = [one for one in proposed if proposals.is_author(one, pusher)]
        # Two changes are not alike for being built on the same proposal of someone else's.
        pushed = _marks(above(stacked_on - {one.head for one in own}))
        likeness = {
            one.id: _likeness(pushed, _marks(between(git, [stream.head], one.head)))
            for one in own[:_MOST_COMPARED]
        }
        continues = max(filter(likeness.get, likeness), key=likeness.__getitem__, default="")
    first = above(stacked_on)[-1]
    title = options.title or _cut(first.subject, MAX_TITLE_BYTES) or head
    description = options.description or _cut(first.body, MAX_MESSAGE_BYTES)
    return Offer(
        stream.name, head, footprint(git, stream.head, head), continues, title, description
    )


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


def _marks(changes: Sequence[Change]) -> set[tuple[bytes, bytes]]:
    """What outlasts an amend or a rebase: the author and date, with the subject or a path."""
    return {(one.authored, mark) for one in changes for mark in (one.subject, *one.paths)}


def _likeness(ours: set[tuple[bytes, bytes]], theirs: set[tuple[bytes, bytes]]) -> float:
    return len(ours & theirs) / len(ours | theirs)


def _cut(text: bytes, most_bytes: int) -> str:
    return text[:most_bytes].decode(errors="ignore").strip()
