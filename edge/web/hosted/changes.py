"""A diff as pages show it: every file's name at once, and the patches a few at a time."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, NamedTuple

from markupsafe import Markup
from pydantic import BaseModel
from quart import Response

from edge.common.agwp import agwp_pb2 as pb
from edge.common.times import DAY, SECOND
from edge.web.answers import set_cookie
from edge.web.hosted.code.highlighter import highlight
from edge.web.hosted.code.jobs import Job
from edge.web.hosted.code.patches import mode_change
from edge.web.hosted.contents import is_picture
from edge.web.hosted.visit import Visit

# One answer's patches: a few screens' worth, which highlight in about 50 ms.
FILES_AT_ONCE = 20
_AT_ONCE_BYTES = 24_000
# A patch above the first limits is shown when asked for, and above the second only by Git.
_LARGE_LINES, _LARGE_BYTES = 2000, 150_000
_MOST_LINES = 20_000
_VIEW_COOKIE = "signalbox_diff_view"


class DiffQuery(BaseModel):
    start: str = ""  # the first path, for diffs of more than 500 files
    view: Literal["", "unified", "split"] = ""


@dataclass(slots=True)
class ChangedFile:
    diff: pb.FileDiff
    state: Literal["shown", "waiting", "large", "too_large"]
    rows: str = ""

    @property
    def anchor(self) -> str:
        return anchor_of(self.diff.path)

    @property
    def digest(self) -> str:
        """Changes whenever the patch does. '' if the patch has not been read."""
        return self.diff.patch and sha256(self.diff.patch.encode()).hexdigest()[:20]

    @property
    def mode(self) -> str:
        # A change of type has its second header among the lines.
        has_two = self.diff.patch.count("\ndiff --git ")
        return mode_change(self.diff.patch if has_two else self.diff.patch.partition("\n@@")[0])

    @property
    def is_picture(self) -> bool:
        return self.diff.binary and is_picture(self.diff.path)


class Changes(NamedTuple):
    old: str
    new: str
    view: str
    files: list[ChangedFile]
    start: str
    next_start: str


def anchor_of(path: str) -> str:
    return f"file-{sha256(path.encode()).hexdigest()[:16]}"


async def changes_between(
    visit: Visit, old: str, new: str, query: DiffQuery, most_files: int = 0, whole: bool = False
) -> Changes:
    """`old` and `new` are ids, so that parts which load later belong to the same diff."""
    between = {"from": old, "to": new, "start": query.start, "find_renames": True}
    diff: pb.DiffResponse = await visit("Tree.Diff", **between, most_files=most_files)
    view = query.view or _view_kept(visit)
    files, room = [], _AT_ONCE_BYTES
    for index, one in enumerate(diff.files):
        file = ChangedFile(one, "waiting")
        lines, is_left_out = one.additions + one.deletions, not one.patch
        if lines > _MOST_LINES or (is_left_out and not index):
            file.state = "too_large"
        elif not whole and (lines > _LARGE_LINES or len(one.patch) > _LARGE_BYTES):
            file.state = "large"
        elif not is_left_out and (not lines or (room > 0 and index < FILES_AT_ONCE)):
            file.state, room = "shown", room - len(one.patch)
        files.append(file)

    shown = [one for one in files if one.state == "shown" and "\n@@" in one.diff.patch]
    jobs = (Job("patch", one.diff.path, (one.diff.patch, view == "split")) for one in shown)
    for file, rows in zip(shown, await highlight(*jobs), strict=True):
        file.rows = Markup(rows)
    return Changes(old, new, view, files, query.start, diff.next_start)


def keeping_view(visit: Visit, response: Response) -> Response:
    """Whoever chooses side by side once gets it from then on."""
    if view := visit.call.input.view:
        set_cookie(visit.call, response, _VIEW_COOKIE, view, 365 * DAY // SECOND)
    return response


def _view_kept(visit: Visit) -> str:
    return "split" if visit.call.request.cookies.get(_VIEW_COOKIE) == "split" else "unified"
