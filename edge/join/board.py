"""A room's activity, with the work that is open in its repository."""

from collections import defaultdict
from itertools import islice

from edge.common.paths import match_key
from edge.common.times import iso
from edge.join.checks import MOST_LISTED
from edge.join.finding import work_on
from edge.join.readers import developer_key, shown_name
from edge.join.showing import with_its_files
from edge.rooms import activity as room_activity
from edge.rooms.answers import Activity, HotFile, Rival
from edge.rooms.collisions import MAX_FILES_LISTED
from edge.rooms.requests import ActivityQuery
from edge.rooms.visit import Visit
from storage import events, hosted, repos
from storage.hosted import Work

MOST_HOSTED = 1000
_FILES_EACH = 50


def activity(visit: Visit, query: ActivityQuery) -> Activity:
    answer = room_activity.activity(visit, query)
    if not (repo := visit.room.repo and repos.by_name(visit.db, visit.room.repo)):
        return answer
    current = hosted.current(visit.db, repo.id, visit.now)
    answer["hosted"] = []
    for work in current[:MOST_HOSTED]:
        answer["hosted"].append(with_its_files(visit.db, work, _FILES_EACH, visit.now))
        if developer_key(work.identity) in answer.get("you", ()):
            answer["hosted"][-1]["yours"] = True
    if current:
        _add_contests(visit, repo.id, answer)
    if len(current) > MOST_HOSTED or len(answer["hot_files"]) > MAX_FILES_LISTED:
        answer["truncated"] = True
        del answer["hot_files"][MAX_FILES_LISTED:]
    return answer


def _add_contests(visit: Visit, repo_id: int, answer: Activity) -> None:
    """Makes a hot file of each that a developer edited and another's hosted work covers."""
    edits = defaultdict(list)
    for session in answer["sessions"]:
        for file in session["files"]:
            edit = file["ts"], session["developer"], file["file_path"]
            edits[match_key(file["file_path"])].append(edit)
    names = {name for found in edits.values() for _, name, _ in found}
    keys = {name: visit.names.person(name).keys for name in names}
    hot_files = {match_key(hot["file_path"]): hot for hot in answer["hot_files"]}
    counts: dict[str, int] = {}
    for path_key, found in edits.items():
        editors = list(dict.fromkeys(name for _, name, _ in sorted(found, reverse=True)))
        others = (
            work
            for work in work_on(visit.db, repo_id, path_key, visit.now)
            if any(developer_key(work.identity) not in keys[name] for name in editors)
        )
        if not (rivals := list(map(_rival, islice(others, MOST_LISTED)))):
            continue
        _, since = visit.window(answer["window_minutes"])
        counts = counts or events.edit_counts(visit.db, visit.room.id, since)
        ts, _, path = max(found)
        new: HotFile = {
            "file_path": path,
            "developers": editors,
            "count": counts.get(path_key, 0),
            "last_touched": iso(ts),
        }
        hot = hot_files.setdefault(path_key, new)
        hot["developers"] = list(dict.fromkeys(hot["developers"] + [one["who"] for one in rivals]))
        hot["hosted"] = rivals
    answer["hot_files"] = sorted(
        hot_files.values(), key=lambda hot: hot["last_touched"], reverse=True
    )


def _rival(work: Work) -> Rival:
    who = shown_name(work.identity)
    return {"kind": work.kind, "id": work.name, "who": who, "exclusive": bool(work.exclusive)}
