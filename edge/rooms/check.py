"""Answers the question before an edit: who else is in this file?"""

import logging

from edge.common.advice import advise
from edge.common.levels import Intent, in_same_file, most_urgent_first
from edge.common.paths import match_key
from edge.common.shapes import Check, Holder, Presence, Unmerged
from edge.common.times import iso, minutes_between
from edge.rooms.branches import unmerged_on_path
from edge.rooms.claims import claim_json
from edge.rooms.naming import Person
from edge.rooms.presence import LABELS, presences
from edge.rooms.requests import CheckQuery
from edge.rooms.visit import Visit
from storage import branches, claims, touches
from storage.branches import BranchFile
from storage.touches import Touch

log = logging.getLogger("signalbox.rooms")

_UNMERGED_LISTED = 5
_UNMERGED_AS_HOLDERS = 3
_UNMERGED_HOLDER_MINUTES = 48 * 60


def check(visit: Visit, query: CheckQuery) -> Check:
    return check_for(visit, query, visit.caller(query.developer))


def check_for(visit: Visit, query: CheckQuery, asker: Person) -> Check:
    window_minutes, since = visit.window(visit.settings.window_minutes)
    path_key = match_key(query.file_path)

    edits = _related_edits(visit, query, since, asker, path_key)
    in_file = {touch.developer_key for touch, _ in edits if touch.path_key == path_key}
    open_work = [
        work
        for work in unmerged_on_path(visit, path_key, asker, query.checkout_id)
        if work.developer_key not in in_file
    ][:_UNMERGED_LISTED]
    presence = presences(
        visit, {touch.developer_key for touch, _ in edits} | {w.developer_key for w in open_work}
    )
    holders = _one_each(
        [
            _holder(touch, names, path_key, presence[touch.developer_key], asker, visit.now)
            for touch, names in edits
        ],
        _intent(query),
        visit.names.owners({touch.developer_key for touch, _ in edits}),
    )
    unmerged = _unmerged(visit, open_work, asker, presence)
    if unmerged and not query.memory:
        holders += _as_holders(visit, unmerged, holders, asker, query.branch)

    claimed = [
        claim_json(match.claim, asker, match)
        for match in claims.matching(
            visit.db, visit.room.id, visit.now, [query.file_path], query.symbols or ()
        )
        if match.claim.developer_key not in asker.keys
        or _only_session(query) not in (None, match.claim.session_id)
    ]
    answer: Check = {
        "conflict": bool(holders),
        "holders": holders,
        "window_minutes": window_minutes,
        "scope": visit.settings.scope,
        "claimed": bool(claimed),
        "claims": claimed,
        "stream_diffs": bool(visit.room.stream_diffs),
        "strict": bool(visit.room.strict),
    }
    if query.memory:
        answer["unmerged"], answer["memory_days"] = unmerged, visit.memory_days
    return answer


def check_with_advice(visit: Visit, query: CheckQuery) -> Check:
    return add_advice(check(visit, query), query, visit.now)


def add_advice(answer: Check, query: CheckQuery, now: int) -> Check:
    try:
        answer["advice"] = advise(answer, _intent(query), now, hints=query.hints)
    except Exception:
        # The holders are still worth having, and the protocol has a field for this case.
        log.exception("advice could not be worded")
        answer["advice"], answer["advice_unavailable"] = None, True
    return answer


def _intent(query: CheckQuery) -> Intent:
    return Intent(query.file_path, query.branch, query.checkout_id)


def _related_edits(
    visit: Visit, query: CheckQuery, since: int, asker: Person, path_key: str
) -> list[tuple[Touch, list[str]]]:
    """The newest edit to each file that matters in each tree, with the names that it shares."""
    db, room_id = visit.db, visit.room.id
    symbols = query.symbols or []
    imports = symbols if query.imports is None else query.imports
    found: list[tuple[str | None, Touch]] = [
        (None, touch)
        for touch in touches.near(
            db, room_id, since, path_key, whole_directory=visit.settings.scope == "dir"
        )
    ]
    if wanted := {*symbols, *imports}:
        found += [
            (name, touch)
            for name, touch in touches.by_symbol(db, room_id, since, wanted)
            if name in (symbols if touch.path_key == path_key else imports)
        ]

    # A later edit to the same file speaks for an earlier one, and inherits its shared names.
    edits: dict[tuple[str, ...], tuple[Touch, set[str]]] = {}
    for name, touch in sorted(found, key=lambda pair: (-pair[1].ts, -pair[1].event_id)):
        if not _is_own(touch, asker, query):
            place = (touch.developer_key, touch.branch, touch.checkout_id, touch.path_key)
            names = edits.setdefault(place, (touch, set()))[1]
            if name:
                names.add(name)
    # Among equally urgent edits, those that share names say the most.
    return [
        (touch, sorted(names)) for touch, names in sorted(edits.values(), key=lambda e: not e[1])
    ]


def _is_own(touch: Touch, asker: Person, query: CheckQuery) -> bool:
    if touch.developer_key not in asker.keys:
        return False
    return _only_session(query) in (None, touch.session_id) or touch.origin != "agent"


def _only_session(query: CheckQuery) -> str | None:
    """The asker's session, if they want to hear about their other ones."""
    return query.session_id if query.own == "session" else None


def _holder(
    touch: Touch, names: list[str], path_key: str, presence: Presence, asker: Person, now: int
) -> Holder:
    holder: Holder = {
        "developer": touch.developer,
        "file_path": touch.file_path,
        "branch": touch.branch or None,
        "checkout_id": touch.checkout_id or None,
        "task_hint": touch.task_hint,
        "change_summary": touch.change_summary,
        "last_touched": iso(touch.ts),
        "minutes_ago": minutes_between(touch.ts, now),
        "match_kind": "symbol" if names else "file" if touch.path_key == path_key else "dir",
        "confidence": "high" if names else "medium",
        "symbols": names,
        "presence": presence,
        "presence_label": LABELS[presence],
    }
    if touch.commit_sha:
        holder["commit"] = touch.commit_sha
    if touch.developer_key in asker.keys:
        holder["yours"] = True
    return holder


def _one_each(holders: list[Holder], intent: Intent, owners: dict[str, str]) -> list[Holder]:
    """Each developer's most urgent edit to the file, and to a name that it uses from another."""
    chosen: dict[tuple[str, bool], Holder] = {}
    for holder in most_urgent_first(holders, intent):
        owner = owners[match_key(holder["developer"])]
        if holder["match_kind"] != "dir" or (owner, True) not in chosen:
            chosen.setdefault((owner, in_same_file(holder, intent)), holder)
    return list(chosen.values())


def _unmerged(
    visit: Visit, open_work: list[BranchFile], asker: Person, presence: dict[str, Presence]
) -> list[Unmerged]:
    if not open_work:
        return []
    oldest = open_work[-1]
    own_edit = touches.last_edit(
        visit.db, visit.room.id, oldest.last_ts, oldest.path_key, asker.keys
    )
    return [
        {
            "kind": "branch",
            "developer": work.developer,
            "branch": work.branch,
            "file_path": work.file_path,
            "checkout_id": work.checkout_id,
            "task_hint": work.task_hint,
            "change_summary": work.change_summary,
            "last_touched": iso(work.last_ts),
            "last_ts": work.last_ts,
            "minutes_ago": minutes_between(work.last_ts, visit.now),
            "commit": work.commit_sha,
            "commit_ts": work.commit_ts or None,
            "changed_since_commit": work.changed_since_commit,
            "uncommitted": work.uncommitted,
            "edited_since": own_edit > (work.last_ts, work.event_id),
            "presence": presence[work.developer_key],
        }
        for work in open_work
    ]


def _as_holders(
    visit: Visit, unmerged: list[Unmerged], holders: list[Holder], asker: Person, branch: str | None
) -> list[Holder]:
    """For a client that does not ask for `unmerged`, the likeliest conflicts join the holders."""
    listed = {match_key(holder["developer"]) for holder in holders}
    joined: list[Holder] = []
    for work in unmerged:
        recent = work["minutes_ago"] < _UNMERGED_HOLDER_MINUTES
        developer_key = match_key(work["developer"])
        if not recent or work["edited_since"] or developer_key in listed:
            continue
        theirs = work["branch"] or ""
        if theirs == branch or branches.named(visit.db, visit.room.id, asker.keys, theirs):
            continue
        listed.add(developer_key)
        joined.append(branch_holder(work))
    return joined[:_UNMERGED_AS_HOLDERS]


def branch_holder(work: Unmerged) -> Holder:
    holder: Holder = {
        "kind": "branch",
        "developer": work["developer"],
        "file_path": work["file_path"],
        "branch": work["branch"],
        "checkout_id": work["checkout_id"],
        "task_hint": work["task_hint"],
        "change_summary": work["change_summary"],
        "last_touched": work["last_touched"],
        "minutes_ago": work["minutes_ago"],
        "match_kind": "file",
        "confidence": "medium",
        "symbols": [],
        "presence": work["presence"],
        "presence_label": LABELS[work["presence"]],
        "uncommitted": work["uncommitted"],
    }
    # A holder's commit must hold all their changes: clients drop the warning once they have it.
    if work["commit"] and not work["changed_since_commit"]:
        holder["commit"] = work["commit"]
    return holder
