"""A room's activity and collisions, with the work that is open in its repository."""

from collections import defaultdict
from itertools import islice

from edge.common.paths import match_key
from edge.common.shapes import Hosted
from edge.common.times import iso
from edge.join.checks import MOST_LISTED, hosted_on
from edge.join.finding import work_on
from edge.join.readers import Reader, developer_key, shown_name
from edge.join.showing import with_its_files
from edge.rooms import activity as room_activity
from edge.rooms.answers import Activity, Collisions, HotFile, Rival
from edge.rooms.collisions import MAX_FILES_LISTED, list_collisions
from edge.rooms.requests import ActivityQuery, CollisionsQuery
from edge.rooms.visit import Visit
from storage import events, hosted, repos, touches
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


def collisions(visit: Visit, query: CollisionsQuery) -> Collisions:
    """With `memory`, it adds the others' hosted work on the files that the asker has edited."""
    answer, db, room = list_collisions(visit, query), visit.db, visit.room
    if not (query.memory and query.developer and (repo := repos.by_name(db, room.repo or ""))):
        return answer
    asker, (_, since) = visit.caller(query.developer), visit.window(query.minutes)
    edited = touches.paths_edited_by(db, room.id, since, asker.keys, query.session_id)
    spelled = touches.on_paths(db, room.id, since, edited[:MAX_FILES_LISTED])
    found: dict[tuple[str, str], Hosted] = {}
    for path in {touch.path_key: touch.file_path for touch in spelled}.values():
        for work in hosted_on(visit, repo.id, path, Reader.of(asker)):
            known = found.setdefault((work["kind"], work["id"]), work)
            if known is not work and work["kind"] != "lease":
                known["paths"].append(path)
    answer["hosted"] = list(found.values())[:MOST_HOSTED]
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
