"""A repository's folders and files, their blame, and their bytes."""

from itertools import groupby
from operator import attrgetter
from typing import Annotated
from urllib.parse import quote

from pydantic import BaseModel, Field
from quart import Response

from edge.access.admission import Need
from edge.api.agwp.routes import download_response
from edge.api.routes import Call
from edge.common.agwp import agwp_pb2 as pb
from edge.core.errors import Code, Refusal
from edge.repos.limits import MAX_PAGE
from edge.web.hosted.code.markup import split_lines, without_returns
from edge.web.hosted.contents import LINES_A_PAGE, highlighted, is_picture, page_start, text_of
from edge.web.hosted.visit import REPO, Visit
from edge.web.pages import Pages

_README_NAMES = ("readme.md", "readme", "readme.txt", "readme.rst")
_README_LINES = 300

ROUTES = pages = Pages()


class Place(BaseModel):
    rev: str = ""
    path: str = ""
    line: Annotated[int, Field(ge=1, lt=2**31)] = 1
    after: str = ""


@pages.view(REPO, Need.IDENTITY, Place)
async def browse(call: Call) -> Response:
    visit, place = Visit(call), call.input
    path = place.path.removesuffix("/")
    streams = (await visit("Stream.List")).streams
    rev = await visit.or_default(place.rev)
    around = {"rev": rev, "path": path, "streams": streams}
    if any(stream.name == rev and not stream.head for stream in streams):
        return await visit.page("unborn", **around)
    commit = await visit("History.GetChangeset", rev=rev)
    found = await visit("Tree.ResolvePath", rev=commit.id, path=path)
    if found.kind == "missing":
        raise Refusal(Code.not_found, "There is nothing at that path in that revision.")
    if found.kind == "dir":
        shown = await _folder(visit, commit.id, path, place.after)
        return await visit.page("folder", commit=commit, **around, **shown)
    shown = await _file(visit, commit.id, found, page_start(place.line))
    return await visit.page("file", commit=commit, **around, **shown)


@pages.view(f"{REPO}/blame", Need.IDENTITY, Place)
async def blame(call: Call) -> Response:
    visit, place = Visit(call), call.input
    rev = await visit.or_default(place.rev)
    first = page_start(place.line)
    span = {"first_line": first, "last_line": first + LINES_A_PAGE}
    blamed = await visit("History.Blame", rev=rev, path=place.path, **span)
    lines = blamed.lines[:LINES_A_PAGE]
    texts = await highlighted(place.path, without_returns([one.text for one in lines]), first == 1)
    runs = [list(run) for _, run in groupby(lines, attrgetter("changeset"))]
    return await visit.page(
        "blame",
        rev=rev,
        path=blamed.path,
        streams=(await visit("Stream.List")).streams,
        runs=[(run[0], texts[run[0].line - first : run[-1].line - first + 1]) for run in runs],
        first=first,
        has_more=len(blamed.lines) > LINES_A_PAGE,
        page_length=LINES_A_PAGE,
    )


@pages.view(f"{REPO}/raw", Need.IDENTITY, Place)
async def raw(call: Call) -> Response:
    """Always a download, whatever the file is. A picture still draws in an <img>."""
    place = call.input
    response = await download_response(Visit(call).download(place.rev, place.path), call)
    name = quote(place.path.rpartition("/")[2], safe="")
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
    response.headers["Cache-Control"] = "no-store"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


@pages.view(f"{REPO}/streams", Need.IDENTITY)
async def list_streams(call: Call) -> Response:
    visit = Visit(call)
    return await visit.page("streams", streams=(await visit("Stream.List")).streams)


async def _folder(visit: Visit, rev: str, path: str, after: str) -> dict[str, object]:
    listed = await visit(
        "Tree.ListDirectory", rev=rev, path=path, page_size=MAX_PAGE, page_token=after
    )
    prefix = path and f"{path}/"
    files = (entry.name for entry in listed.entries if entry.kind == "file")
    readme = next((name for name in files if name.lower() in _README_NAMES), "")
    lines = split_lines(await text_of(visit, rev, prefix + readme) or "") if readme else []
    return {
        "entries": sorted(listed.entries, key=lambda one: (one.kind != "dir", one.name.casefold())),
        "more": listed.next_page_token,
        "prefix": prefix,
        "readme": readme,
        "readme_lines": await highlighted(readme, lines[:_README_LINES]) if lines else [],
        "readme_is_cut": len(lines) > _README_LINES,
    }


async def _file(
    visit: Visit, rev: str, found: pb.ResolvePathResponse, first: int
) -> dict[str, object]:
    path = found.entry.path
    text = None if found.kind == "submodule" else await text_of(visit, rev, path)
    lines = split_lines(text or "")
    first = min(first, page_start(len(lines) or 1))
    shown = lines[first - 1 :][:LINES_A_PAGE]
    return {
        "kind": found.kind,
        "entry": found.entry,
        "is_text": text is not None,
        "is_picture": is_picture(path),
        "lines": await highlighted(path, shown, first == 1) if shown else [],
        "line_count": len(lines),
        "first": first,
        "has_more": first + LINES_A_PAGE <= len(lines),
        "page_length": LINES_A_PAGE,
    }
