"""What a command changed, told by comparing the working tree's dirty files before and after."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from edge.client.changes import symbols
from edge.client.changes.applying import plain
from edge.client.changes.edits import decode, read_text
from edge.client.changes.languages import rules_for
from edge.client.checkout import Checkout
from edge.common.cleaning import scrub_line

_STATUS_SECONDS = 2.0
_BLOB_SECONDS = 0.5
_SYMBOL_SECONDS = 1.0
_MTIME_LAG_NS = 20_000_000  # file times come from a coarser clock
_STATUS = (
    "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
    "--untracked-files=all", "--ignore-submodules=all",
)  # fmt: skip
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}

Stamp = tuple[int, int] | None  # size and mtime; None for a file that is gone


class Snapshot(NamedTuple):
    files: Mapping[str, Stamp]
    head: str = ""
    stash: Stamp = None
    taken_ns: int = 0

    def to_json(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        files = {path: stamp and tuple(stamp) for path, stamp in saved["files"].items()}
        stash = saved["stash"] and tuple(saved["stash"])
        return cls(files, saved["head"], stash, saved["taken_ns"])


class WorktreeChange(NamedTuple):
    path: str
    summary: str
    symbols: list[str]


def snapshot(checkout: Checkout) -> Snapshot | None:
    """None if Git fails or is too slow."""
    taken_ns = time.time_ns()
    output = checkout.git(*_STATUS, timeout=_STATUS_SECONDS)
    if output is None:
        return None
    head, paths, is_midway = "", [], checkout.is_midway()
    for entry in output.decode(errors="replace").split("\0"):
        if entry.startswith("# branch.oid "):
            head = entry.split()[-1]
        elif is_midway and (entry.startswith("u ") or entry[:1] + entry[3:4] == "1."):
            continue  # in conflict or staged: Git wrote it, mostly out of other people's commits
        elif entry[:1] in _FIELDS_BEFORE_PATH and not entry.endswith("/"):  # a nested repository
            paths.append(entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1])
    files = {
        path: file_stamp(checkout, path)
        for path in checkout.sendable(paths)
        if "\ufffd" not in path
    }
    stash = file_stamp(checkout, str(checkout.common_dir / "logs/refs/stash"))
    return Snapshot(files, head, stash, taken_ns)


def describe(
    checkout: Checkout, paths: list[str], before: Snapshot, now: Snapshot, *, by: str
) -> list[WorktreeChange]:
    """Symbols are those that differ from HEAD's, for as many files as time allows."""
    deadline = time.monotonic() + _SYMBOL_SECONDS
    contents = {
        path: _compare_with_head(checkout, path, now)
        for path in paths
        if time.monotonic() < deadline
    }
    arrivals = [path for path in paths if now.files.get(path) and path not in before.files]
    by_stamp = {now.files[path]: path for path in arrivals}
    by_text = {contents[path].text_hash: path for path in arrivals if path in contents}
    changes = []
    for path in paths:
        names, text_hash = contents.get(path, _Content([], None))
        summary = f"changed by {by}"
        if now.files.get(path) is None:
            moved_to = by_stamp.get(before.files.get(path)) or (
                text_hash and by_text.get(text_hash)
            )
            summary = f"moved to {moved_to}" if moved_to else f"deleted by {by}"
        changes.append(WorktreeChange(path, scrub_line(summary, 300), names))
    return changes


class _Content(NamedTuple):
    symbols: list[str]
    text_hash: int | None  # for a file that is gone, of what was committed


def _compare_with_head(checkout: Checkout, path: str, now: Snapshot) -> _Content:
    is_gone = now.files.get(path) is None
    # Through a link, the text would be another file's, which may be ignored or outside.
    if checkout.relative(path, checkout.root) != path:
        return _Content([], None)
    if (text := "" if is_gone else read_text(checkout.root / path)) is None:
        return _Content([], None)
    old, new = _committed(checkout, now.head, path), plain(text)
    last_text = old if is_gone else new
    return _Content(symbols.changed(path, old, new).symbols, hash(last_text) if last_text else None)


def changed_paths(checkout: Checkout, before: Snapshot, now: Snapshot) -> list[str]:
    paths = [path for path, stamp in now.files.items() if before.files.get(path, ()) != stamp]
    if before.head != now.head:
        # A soft reset makes files dirty without writing them.
        return [path for path in paths if _is_written_since(before, now.files[path])]
    if before.stash == now.stash:
        # Git has nothing to say of an untracked file that has gone.
        paths += [
            path
            for path, stamp in before.files.items()
            if stamp and path not in now.files and file_stamp(checkout, path) is None
        ]
    return paths


def _is_written_since(before: Snapshot, stamp: Stamp) -> bool:
    return stamp is None or stamp[1] >= before.taken_ns - _MTIME_LAG_NS


def file_stamp(checkout: Checkout, path: str) -> Stamp:
    try:
        status = (checkout.root / path).lstat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def symbols_in_commit(checkout: Checkout, commit: str, paths: list[str]) -> dict[str, list[str]]:
    """Those that it changed, for as many files as time allows."""
    deadline = time.monotonic() + _SYMBOL_SECONDS
    return {
        path: symbols.changed(
            path, _committed(checkout, f"{commit}^", path), _committed(checkout, commit, path)
        ).symbols
        for path in paths
        if rules_for(path) and time.monotonic() < deadline
    }


def _committed(checkout: Checkout, commit: str, path: str) -> str:
    blob = checkout.git("cat-file", "blob", f"{commit}:{path}", timeout=_BLOB_SECONDS)
    return plain(decode(blob or b"") or "")
