"""Tells of hosted work in the lists that every client of the protocol reads."""

from collections.abc import Mapping
from typing import Any

from edge.common.shapes import Check, Claim, Hosted, Landing, Unmerged
from edge.rooms.check import branch_holder
from edge.rooms.requests import CheckQuery

_LANDINGS = 3


def fold_in(answer: Check, query: CheckQuery) -> None:
    """A lease becomes a claim, and the rest unmerged work, so none stops a strict client."""
    hosted = answer["hosted"]
    leases = [_as_claim(work) for work in hosted if work["kind"] == "lease"]
    # Such a client describes only the first of each list.
    answer["claims"] = leases + answer["claims"]
    answer["claimed"] = bool(answer["claims"])
    landed = [_landing_as_unmerged(landing) for landing in answer["landed"][:_LANDINGS]]
    edits = [_edit_as_unmerged(work) for work in hosted if work["kind"] != "lease"]
    if query.memory:
        answer["unmerged"] = landed + answer["unmerged"] + edits
    else:
        answer["holders"] += map(branch_holder, landed + edits)
        answer["conflict"] = bool(answer["holders"])


def _as_claim(lease: Hosted) -> Claim:
    terms = "soft lease"
    if lease["exclusive"]:
        terms = "exclusive lease: changes by others will not land while it is held"
    claim: Claim = {
        "id": lease["id"],
        "developer": lease["who"],
        "session_id": lease["id"],
        "task": f"({terms}) {lease['task']}" if lease["task"] else f"({terms})",
        "paths": lease["paths"],
        "symbols": [],
        "branch": None,
        "until": None,
        "created_at": lease["last_touched"],
        "created_ts": lease["last_ts"],
        "expires_at": lease["expires_at"] or "",
        "expires_ts": lease["expires_ts"] or 0,
        "overlap": {"paths": lease["paths"], "symbols": []},
    }
    if lease.get("yours"):
        claim["yours"] = True
    return claim


def _edit_as_unmerged(work: Hosted) -> Unmerged:
    summary = f"in {work['kind']} {work['id']}, which has not landed on {work['stream']}"
    branch = f"{work['kind']}s/{work['id']}"
    return _unmerged(work, branch, summary, work["last_touched"], work["last_ts"])


def _landing_as_unmerged(landing: Landing) -> Unmerged:
    summary = (
        f"{landing['proposal'] or 'a push'} has landed on a file that you changed; merge it in"
    )
    return _unmerged(
        landing, landing["stream"], summary, landing["landed_at"], landing["landed_ts"]
    )


def _unmerged(work: Mapping[str, Any], branch: str, summary: str, at: str, ts: int) -> Unmerged:
    return {
        "kind": "branch",
        "developer": work["who"],
        "branch": branch,
        "file_path": work["paths"][0],
        "checkout_id": None,
        "task_hint": work["task"] or work["title"],
        "change_summary": summary,
        "last_touched": at,
        "last_ts": ts,
        "minutes_ago": work["minutes_ago"],
        "commit": work["commit"],
        "commit_ts": ts,
        "changed_since_commit": False,
        "uncommitted": False,
        "edited_since": False,
        "presence": "idle",
    }
