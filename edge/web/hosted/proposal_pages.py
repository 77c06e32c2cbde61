"""The list of proposals, and the page on which one is reviewed."""

from typing import Literal, NamedTuple

from pydantic import BaseModel
from quart import Response

from edge.access.admission import Need
from edge.api.routes import Call
from edge.common.agwp import agwp_pb2 as pb
from edge.repos.limits import MAX_PAGE
from edge.web.answers import html
from edge.web.hosted.changes import DiffQuery, anchor_of, changes_between, keeping_view
from edge.web.hosted.standing import latest_seq, standing_of, verdicts_on
from edge.web.hosted.visit import REPO, Visit
from edge.web.pages import Pages
from storage.git.repository import EMPTY_TREE

PROPOSAL = f"{REPO}/proposals/<id>"

_PROPOSALS_A_PAGE = 30
_COMMITS_LISTED = 100

ROUTES = pages = Pages()


class Filters(BaseModel):
    state: Literal["open", "integrated", "closed", "all"] = "open"
    stream: str = ""
    author: str = ""
    after: str = ""


class Reading(DiffQuery):
    seen: str = ""  # the head on the page that led here


class Shown(BaseModel):
    head: str
    seq: int


class Row(NamedTuple):
    proposal: pb.Proposal
    decisions: list[str]
    comments: int
    is_queued: bool


@pages.view(f"{REPO}/proposals", Need.IDENTITY, Filters)
async def list_proposals(call: Call) -> Response:
    visit, asked = Visit(call), call.input
    author = asked.author.strip()
    listed = await visit(
        "Proposal.List",
        state="" if asked.state == "all" else asked.state,
        stream=asked.stream.strip(),
        author=author if ":" in author or not author else f"user:{author.lower()}",
        page_size=_PROPOSALS_A_PAGE,
        page_token=asked.after,
    )
    queued: set[str] = set()
    for stream in {one.stream for one in listed.proposals if one.state == "open"}:
        if queue := await visit.find("Integration.ListQueue", stream=stream):  # it may be deleted
            queued.update(entry.proposal for entry in queue.entries if entry.state == "queued")
    rows = []
    for proposal in listed.proposals:
        reviews = (await visit("Proposal.Get", id=proposal.id)).reviews
        decisions = [review.decision for review in verdicts_on(proposal, reviews).values()]
        comments = sum(bool(review.body) for review in reviews)
        rows.append(Row(proposal, decisions, comments, proposal.id in queued))
    return await visit.page("proposals", asked=asked, rows=rows, more=listed.next_page_token)


@pages.view(PROPOSAL, Need.IDENTITY, Reading)
async def show_proposal(call: Call) -> Response:
    """The diff and every form are on one page, so both are of one head."""
    visit = Visit(call)
    standing = await standing_of(visit, call.path_values["id"])
    proposal, changes, commit_count = standing.proposal, None, 0
    commits: list[pb.Changeset] = []
    # GC takes the commits of a closed proposal in time.
    if fork := await visit.find("Proposal.ForkPoint", id=proposal.id):
        if fork.head != proposal.head:  # it was updated between the two
            return await show_proposal(call)
        changes = await changes_between(visit, fork.base, proposal.head, call.input)
        commits, commit_count = await _commits(visit, fork.base, proposal.head)
    own = [one.head for one in standing.reviews if one.reviewer == call.principal.identity]
    shown = await visit.page(
        "proposal",
        standing=standing,
        changes=changes,
        commits=commits,
        commit_count=commit_count if commit_count < MAX_PAGE else f"{MAX_PAGE}+",
        seen=call.input.seen,
        last_reviewed=own[-1] if own else proposal.head,
        task=proposal.task_id and await visit.find("Agent.GetTask", id=proposal.task_id),
        anchor_of=anchor_of,
    )
    return keeping_view(visit, shown)


@pages.view(f"{PROPOSAL}/standing", Need.IDENTITY, Shown)
async def refresh(call: Call) -> Response:
    """What an open page asks for every few seconds. It is never given forms for another head."""
    visit, shown = Visit(call), call.input
    if await latest_seq(visit) == shown.seq:
        return html(call, "")
    standing = await standing_of(visit, call.path_values["id"])
    return await visit.part("refreshed", standing=standing, head=shown.head, anchor_of=anchor_of)


async def _commits(visit: Visit, base: str, head: str) -> tuple[list[pb.Changeset], int]:
    """The newest of them, oldest first, and how many there are."""
    have = [] if base == EMPTY_TREE else [base]
    listed = await visit("History.Ancestors", want=[head], have=have, page_size=MAX_PAGE)
    own = set(listed.changeset_ids)
    log = await visit("History.Log", rev=head, page_size=1 if len(own) < 2 else _COMMITS_LISTED)
    newest = [one for one in log.changesets if one.id in own or listed.next_page_token]
    return newest[::-1], len(own)
