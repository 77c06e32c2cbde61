"""History, a commit, the difference between two, and the parts of a diff that load later."""

from typing import Annotated

from pydantic import BaseModel, Field
from quart import Response

from edge.access.admission import Need
from edge.api.routes import Call
from edge.core.errors import Code, Refusal
from edge.web.answers import html
from edge.web.hosted.changes import FILES_AT_ONCE, DiffQuery, changes_between, keeping_view
from edge.web.hosted.code.highlighter import highlight
from edge.web.hosted.code.jobs import Job
from edge.web.hosted.contents import MOST_BYTES, text_of
from edge.web.hosted.file_pages import Place
from edge.web.hosted.visit import REPO, Visit
from edge.web.pages import Pages
from storage.git.repository import EMPTY_TREE

_COMMITS_A_PAGE = 50

ROUTES = pages = Pages()


class Comparison(DiffQuery):
    old: str
    new: str
    alone: bool = False  # only the file at `start`, even if it is large


class Gap(BaseModel):
    rev: str
    path: str
    first: Annotated[int, Field(ge=1, lt=2**31)]
    last: Annotated[int, Field(ge=0, lt=2**31)]
    shift: Annotated[int, Field(gt=-(2**31), lt=2**31)]
    view: str = ""


@pages.view(f"{REPO}/history", Need.IDENTITY, Place)
async def history(call: Call) -> Response:
    visit, place = Visit(call), call.input
    rev = await visit.or_default(place.rev)
    log = await visit(
        "History.Log", rev=rev, path=place.path, page_size=_COMMITS_A_PAGE, page_token=place.after
    )
    return await visit.page(
        "history",
        rev=rev,
        path=place.path.removesuffix("/"),
        streams=(await visit("Stream.List")).streams,
        commits=log.changesets,
        more=log.next_page_token,
        is_first=not place.after,
    )


@pages.view(f"{REPO}/commits/<id>", Need.IDENTITY, DiffQuery)
async def show_commit(call: Call) -> Response:
    visit = Visit(call)
    commit = await visit("History.GetChangeset", rev=call.path_values["id"])
    parent = commit.parents[0] if commit.parents else EMPTY_TREE
    shown = await visit.page(
        "commit",
        commit=commit,
        provenance=(await visit("Agent.ListProvenance", changeset=commit.id)).entries,
        changes=await changes_between(visit, parent, commit.id, call.input),
    )
    return keeping_view(visit, shown)


@pages.view(f"{REPO}/compare", Need.IDENTITY, Comparison)
async def compare(call: Call) -> Response:
    visit, asked = Visit(call), call.input
    old, new = [
        rev if rev == EMPTY_TREE else (await visit("History.ResolveRev", rev=rev)).changeset_id
        for rev in (asked.old, asked.new)
    ]
    changes = await changes_between(visit, old, new, asked, int(asked.alone), asked.alone)
    shown = await visit.page("compare", asked=asked, changes=changes, nothing=EMPTY_TREE)
    return keeping_view(visit, shown)


@pages.view(f"{REPO}/compare/patches", Need.IDENTITY, Comparison)
async def patches(call: Call) -> Response:
    visit, asked = Visit(call), call.input
    most = 1 if asked.alone else FILES_AT_ONCE
    changes = await changes_between(visit, asked.old, asked.new, asked, most, asked.alone)
    return await visit.part("patches", changes=changes)


@pages.view(f"{REPO}/compare/gap", Need.IDENTITY, Gap)
async def unfold(call: Call) -> Response:
    gap = call.input
    if (text := await text_of(Visit(call), gap.rev, gap.path)) is None:
        message = f"Only a text file of up to {MOST_BYTES // 2**20} MiB can be unfolded."
        raise Refusal(Code.too_large, message)
    span = gap.first, gap.last, gap.shift
    (rows,) = await highlight(Job("gap", gap.path, (text, *span, gap.view == "split")))
    return html(call, rows)
