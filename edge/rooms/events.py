"""Records events, keeps what checks read up to date, and lists them."""

import re
from typing import cast

import orjson

from edge.common.git_ids import ABBREVIATED_ID
from edge.common.paths import directory_of, match_key
from edge.common.times import MINUTE
from edge.core.frames import make_frame
from edge.rooms import answers
from edge.rooms.branches import is_remembered
from edge.rooms.claims import end_session_claims
from edge.rooms.requests import EventsQuery, NewEvent, SentDiff
from edge.rooms.visit import Change, Created, Visit
from storage import branches, events, rooms, sessions, touches
from storage.events import Event
from storage.sql import json_list
from storage.touches import Origin, Touch

_LARGEST_PAGE = 1000
_END_REASONS = ("exit", "clear", "logout", "other")
_COMMIT_SESSION = re.compile(rf"commit-({ABBREVIATED_ID.pattern})")
_COMMIT_SUMMARY = re.compile(rf"commit ({ABBREVIATED_ID.pattern})\b")
_ORIGINS: dict[str | None, Origin] = {"git-commit": "commit", "worktree": "worktree"}


def record_event(change: Change, sent: NewEvent) -> Created:
    db, room = change.db, change.room
    author = change.caller(sent.developer)
    event = _as_stored(sent, author.name, rooms.next_id(db, room.id), change.now)
    touch = _touch_of(event, author.key)
    events.add(db, room.id, event, touch.path_key if touch else None, change.now)
    if event.event_type in ("edit", "prompt", "session_end"):
        sessions.note(db, room.id, author.key, event)
    if touch:
        touches.record(db, room.id, touch, event.symbols)
        if is_remembered(room, touch.branch):
            branches.note(db, room.id, touch)

    extras = {}
    if sent.diff and room.stream_diffs and event.event_type == "edit":
        diff = extras["diff"] = _diff(sent.diff, event)
        change.txn.after_commit(lambda: change.live.remember_diff(room.id, diff))
    change.publish(make_frame("event", event.id, event=event_json(event), **extras))
    if event.event_type == "session_end":
        end_session_claims(change, author, event.session_id)
    return Created(answers.EventRecorded(ok=True, id=event.id))


def list_events(visit: Visit, query: EventsQuery) -> answers.Events:
    limit = min(query.limit, _LARGEST_PAGE)
    ts, _, event_id = (query.cursor or "").partition(".")
    before = (int(ts), int(event_id)) if query.cursor else None
    page = newest_events(visit, visit.now - query.minutes * MINUTE, limit, before)
    return {
        "room_ref": visit.room.ref,
        "events": page,
        "last_id": rooms.by_id(visit.db, visit.room.id).last_id,
        "next_cursor": f"{page[-1]['ts']}.{page[-1]['id']}" if len(page) == limit else None,
    }


def newest_events(
    visit: Visit, since: int, limit: int, before: tuple[int, int] | None = None
) -> list[answers.Event]:
    page = events.newest(visit.db, visit.room.id, since, before or (2**62, 0), limit)
    return list(map(event_json, page))


def event_json(event: Event) -> answers.Event:
    fields = event._asdict()
    fields["dir_path"] = event.file_path and directory_of(event.file_path)
    fields["symbols"] = event.symbols and orjson.loads(event.symbols)
    return cast(answers.Event, fields)


def _as_stored(sent: NewEvent, developer: str, event_id: int, now: int) -> Event:
    is_edit = sent.event_type == "edit"
    end_reason = sent.end_reason if sent.event_type == "session_end" else None
    return Event(
        id=event_id,
        ts=min(sent.timestamp or now, now),
        developer=developer,
        session_id=sent.session_id,
        event_type=sent.event_type,
        tool=sent.tool,
        file_path=sent.file_path or None,
        git_branch=sent.git_branch,
        task_hint=sent.task_hint,
        change_summary=sent.change_summary,
        prompt_id=sent.prompt_id if is_edit or sent.event_type == "prompt" else None,
        checkout_id=sent.checkout_id if is_edit else None,
        symbols=json_list(sent.symbols) if sent.symbols else None,
        agent_type=sent.agent_type if is_edit else None,
        end_reason=end_reason if end_reason in (None, *_END_REASONS) else "other",
    )


def _touch_of(event: Event, developer_key: str) -> Touch | None:
    if event.event_type != "edit" or not event.file_path:
        return None
    origin = _ORIGINS.get(event.tool, "agent")
    commit = origin == "commit" and (
        _COMMIT_SESSION.fullmatch(event.session_id)
        or _COMMIT_SUMMARY.match(event.change_summary or "")
    )
    return Touch(
        path_key=match_key(event.file_path),
        developer_key=developer_key,
        session_id=event.session_id,
        branch=event.git_branch or "",
        checkout_id=event.checkout_id or "",
        ts=event.ts,
        event_id=event.id,
        developer=event.developer,
        file_path=event.file_path,
        origin=origin,
        task_hint=event.task_hint,
        change_summary=event.change_summary,
        prompt_id=event.prompt_id,
        commit_sha=commit[1] if commit else None,
    )


def _diff(sent: SentDiff, event: Event) -> answers.Diff:
    return {
        "event_id": event.id,
        "developer": event.developer,
        "session_id": event.session_id,
        "file_path": event.file_path,
        "tool": event.tool,
        "before": sent.before or "",
        "after": sent.after or "",
        "truncated": bool(sent.truncated),
        "edits": sent.edits or 1,
        "ts": event.ts,
    }
