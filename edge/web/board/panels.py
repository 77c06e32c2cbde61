"""Draws the board's panels, which are the same for everyone in the room."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from edge.common.paths import match_key
from edge.common.shapes import Presence
from edge.common.times import MINUTE
from edge.join.board import activity
from edge.rooms import answers
from edge.rooms.collisions import contest_on
from edge.rooms.requests import ActivityQuery
from edge.rooms.visit import Visit
from edge.web.board import latest, timeline
from edge.web.templating import render

_SESSIONS_EACH, _FILES_EACH = 12, 3
_LATELY_MS = 5 * MINUTE
_PRESENT_FIRST: list[Presence] = ["active", "idle", "stale", "ended"]


class Work(NamedTuple):
    """One session, with its contested files first."""

    session: answers.Session
    files: list[tuple[str, bool]]  # each path, and whether it is contested


class Teammate(NamedTuple):
    name: str
    presence: Presence
    seen_ts: int
    shown: list[Work]
    more: int


def draw(visit: Visit, minutes: int) -> Markup:
    current = activity(visit, ActivityQuery(minutes=minutes))
    # Those that are still to be dealt with, and of those the ones that most people are in.
    contested = sorted(
        current["hot_files"], key=lambda hot: ("resolution" in hot, -len(hot["developers"]))
    )
    colliding = {match_key(hot["file_path"]) for hot in contested if "resolution" not in hot}
    text = render(
        "room/panels.html",
        room=visit.room,
        now=visit.now,
        minutes=minutes,
        activity=current,
        contested=contested,
        colliding=len(colliding),
        can_resolve=partial(_can_resolve, visit, minutes),
        team=_team(current["sessions"], colliding),
        hosted=current.get("hosted", []),
        lanes=timeline.lanes(visit, minutes),
        drawing=(timeline.STEPS * timeline.STEP_WIDTH, timeline.HEIGHT),
        latest=latest.rows(visit, current["recent_diffs"]),
        most_rows=latest.ROWS,
    )
    return Markup(text)


def _can_resolve(visit: Visit, minutes: int, hot: answers.HotFile) -> bool:
    """A contest with hosted work ends with that work. One between developers can be resolved."""
    if "hosted" not in hot:
        return True
    _, since = visit.window(minutes)
    return bool(contest_on(visit, match_key(hot["file_path"]), since).colliding())


def _team(sessions: list[answers.Session], colliding: set[str]) -> list[Teammate]:
    """By presence and then by name, so that rows stay put while people work."""
    by_developer = defaultdict(list)
    for session in sessions:
        by_developer[match_key(session["developer"])].append(session)
    team = [_teammate(theirs, colliding) for theirs in by_developer.values()]
    return sorted(team, key=lambda one: (_PRESENT_FIRST.index(one.presence), one.name.casefold()))


def _teammate(newest_first: list[answers.Session], colliding: set[str]) -> Teammate:
    newest = newest_first[0]
    # A commit is a session that ends at once, so ended ones are shown only in place of none.
    current = [session for session in newest_first if not session["ended"]] or [newest]
    lately = newest["last_seen_ts"] - _LATELY_MS
    shown = sorted(
        current[:_SESSIONS_EACH], key=lambda one: (one["last_seen_ts"] < lately, one["session_id"])
    )
    return Teammate(
        newest["developer"],
        newest["presence"],
        newest["last_seen_ts"],
        [_work(session, colliding) for session in shown],
        len(current) - len(shown),
    )


def _work(session: answers.Session, colliding: set[str]) -> Work:
    paths = (file["file_path"] for file in session["files"])
    files = [(path, match_key(path) in colliding) for path in paths]
    return Work(session, sorted(files, key=lambda file: not file[1])[:_FILES_EACH])
