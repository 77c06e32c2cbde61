"""Hosted work in the JSON of a room."""

from edge.common.shapes import Hosted
from edge.common.times import iso, minutes_between
from edge.join.readers import shown_name
from storage import hosted
from storage.database import Db
from storage.hosted import Work


def hosted_json(work: Work, paths: list[str], now: int) -> Hosted:
    is_lease = work.kind == "lease"
    return {
        "kind": work.kind,
        "id": work.name,
        "who": shown_name(work.identity),
        "task": work.task or None,
        "proposal": work.proposal,
        "title": work.title or None,
        "stream": work.stream or None,
        "commit": work.head or None,
        "paths": [work.scope] if is_lease else paths,
        "files": work.files,
        "exclusive": bool(work.exclusive),
        "expires_at": iso(work.expires_ts) if is_lease else None,
        "expires_ts": work.expires_ts if is_lease else None,
        "last_touched": iso(work.last_ts),
        "last_ts": work.last_ts,
        "minutes_ago": minutes_between(work.last_ts, now),
    }


def with_its_files(db: Db, work: Work, most: int, now: int) -> Hosted:
    files = hosted.files_of(db, work.id, most) if work.files else []
    return hosted_json(work, [file.file_path for file in files], now)
