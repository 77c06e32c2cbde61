"""Reports one commit to the room. The post-commit hook runs this module in the background."""

import json
import os
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from edge.client import failures
from edge.client.checkout import Checkout, find_checkout
from edge.client.home import Home
from edge.client.room_link import BadSetting, CallFailed, NoRoom, RoomLink, find_room
from edge.client.setting_files import LookupFailed
from edge.common.cleaning import branch_name, scrub_line
from edge.common.files import replace_file

_MOST_FILES, _AT_ONCE = 50, 5
_FILES_CONSIDERED = 500
_SUMMARY = 300
_SECONDS, _CALL_SECONDS = 10.0, 2.5
_REPORTED_FILE, _REPORTED_KEPT = "agentmash-reported.json", 100
_SUBMODULE_MODE = "160000"


class _Commit(NamedTuple):
    sha: str
    tree: str
    parents: str
    seconds: str
    subject: str


def report_commit(
    checkout: Checkout,
    environ: Mapping[str, str],
    sha: str,
    branch: str | None,
    *,
    with_symbols: bool = True,
) -> None:
    deadline = time.monotonic() + _SECONDS
    try:
        link = find_room(checkout, environ, use_global=True, background=True)
    except NoRoom as reason:
        if isinstance(reason, BadSetting | LookupFailed):
            failures.record(Home(environ), f"commit {sha[:7]}", str(reason))
        return
    checkout = link.checkout
    commit = _read_commit(checkout, sha)
    if not commit or " " in commit.parents or not _is_new(checkout, commit):
        return
    session = {
        "developer": link.developer,
        "session_id": f"commit-{sha[:7]}",
        "tool": "git-commit",
        "git_branch": branch or sha[:7],
    }
    edit = session | {
        "event_type": "edit",
        "checkout_id": link.checkout_id,
        "timestamp": int(commit.seconds) * 1000,
        "task_hint": scrub_line(commit.subject, 200) if link.options.hints else None,
    }
    changes, names = _changes(checkout, sha), {}
    if with_symbols:
        from edge.client.changes.worktree import symbols_in_commit

        names = symbols_in_commit(checkout, sha, list(changes))
    edits = [
        edit
        | {"file_path": path, "symbols": names.get(path)}
        | {"change_summary": scrub_line(f"commit {sha[:7]} · {change}", _SUMMARY)}
        for path, change in changes.items()
    ]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        errors = list(pool.map(lambda event: _send(link, event, deadline - _CALL_SECONDS), edits))
    errors.append(_send(link, session | {"event_type": "session_end"}, deadline))
    if error := next(filter(None, errors), None):
        failures.record(link.home, f"commit {sha[:7]}", error)


def _send(link: RoomLink, event: Mapping[str, Any], deadline: float) -> str | None:
    try:
        link.call(
            "POST", "/events", timeout=min(_CALL_SECONDS, deadline - time.monotonic()), **event
        )
    except CallFailed as error:
        return str(error)
    return None


def _read_commit(checkout: Checkout, sha: str) -> _Commit | None:
    shown = ("--encoding=UTF-8", "--format=%H%x00%T%x00%P%x00%ct%x00%s")
    printed = checkout.git("rev-list", "-1", *shown, sha, "--")
    if not printed:
        return None
    return _Commit._make(printed.decode(errors="replace").partition("\n")[2].split("\0", 4))


def _is_new(checkout: Checkout, commit: _Commit) -> bool:
    """Also notes the commit. One with a known tree, such as a reworded one, changes nothing."""
    path = checkout.git_dir / _REPORTED_FILE
    reported = []
    with suppress(OSError, ValueError, TypeError, KeyError):
        reported = [(row["sha"], row["tree"]) for row in json.loads(path.read_bytes())]
    if any(commit.sha == sha or commit.tree == tree for sha, tree in reported):
        return False
    rows = [{"sha": sha, "tree": tree} for sha, tree in (*reported, commit[:2])]
    with suppress(OSError):
        replace_file(path, json.dumps(rows[-_REPORTED_KEPT:]).encode())
    return True


def _changes(checkout: Checkout, sha: str) -> dict[str, str]:
    diff = ("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", sha)
    fields = os.fsdecode(checkout.git(*diff) or b"").split("\0")
    deleted = {
        path: row.endswith("D")
        for row, path in zip(fields[::2], fields[1::2], strict=False)
        if _SUBMODULE_MODE not in row[1:].split()[:2] and not path.startswith(".claude/agentmash/")
    }
    if not (paths := checkout.sendable(list(deleted)[:_FILES_CONSIDERED])[:_MOST_FILES]):
        return {}
    counts = checkout.git("--literal-pathspecs", *diff, "--numstat", "--", *paths) or b""
    changes = {}
    for row in os.fsdecode(counts).split("\0")[:-1]:
        added, removed, path = row.split("\t", 2)
        lines = "binary file" if added == "-" else f"+{added}/-{removed} lines"
        changes[path] = "deleted" if deleted.get(path) else lines
    if any(deleted.values()) and len(paths) > 1:
        renames = ("--find-renames", "--diff-filter=R", "--name-status", "--", *paths)
        fields = os.fsdecode(checkout.git("--literal-pathspecs", *diff, *renames) or b"").split(
            "\0"
        )
        moves = zip(fields[1::3], fields[2::3], strict=True)
        changes |= {old: f"moved to {new}" for old, new in moves}
    return {path: changes[path] for path in paths if path in changes}


if __name__ == "__main__":
    if found := find_checkout(Path.cwd()):
        ref = sys.argv[2] if sys.argv[2].startswith("refs/heads/") else ""
        report_commit(found, os.environ, sys.argv[1], branch_name(ref))
