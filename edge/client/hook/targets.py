"""Which files a tool call touches, and in which checkout each one is."""

from collections.abc import Mapping
from pathlib import Path

from edge.client.changes.patches import parse_patch, patch_in_command
from edge.client.changes.shell import files_written
from edge.client.checkout import Checkout, find_checkout
from edge.client.git import Meanwhile
from edge.client.hook.contract import FileChange, HookCall

_MAX_CONSIDERED = 100


def named_changes(call: HookCall) -> list[FileChange]:
    """The changes that the call spells out, as files or as a patch."""
    patch = call.patch or (call.command and patch_in_command(call.command))
    return [*call.files, *(parse_patch(patch) if patch else ())]


def foreseen_changes(call: HookCall) -> list[FileChange]:
    """Those, and the files that a command's words say it will write."""
    written = files_written(call.command, Path(call.cwd)) if call.command else ()
    return [*named_changes(call), *map(FileChange, written)]


def by_checkout(
    changes: list[FileChange], cwd: Path, environ: Mapping[str, str]
) -> list[tuple[Checkout, list[FileChange]]]:
    """With paths made relative. What lies outside the agent's repository is dropped.

    Its other worktrees count as inside. An agent that works in no repository, such as in a
    folder of several, takes each file's own.
    """
    own = find_checkout(cwd, environ)
    found: dict[Path, tuple[Checkout, list[FileChange]]] = {}
    for change in changes[:_MAX_CONSIDERED]:
        checkout = own
        if not (path := own and own.relative(change.path, cwd)):
            checkout = find_checkout(cwd / change.path, environ)
            if checkout and (not own or checkout.common_dir == own.common_dir):
                path = checkout.relative(change.path, cwd)
        if checkout and path:
            located = _moved_within(checkout, change._replace(path=path), cwd)
            found.setdefault(checkout.root, (checkout, []))[1].append(located)
    return list(found.values())


def sendable(
    checkout: Checkout, changes: list[FileChange], meanwhile: Meanwhile = None
) -> list[FileChange]:
    """Without ignored files. A move becomes a change to each of its two paths."""
    paths = [path for change in changes for path in (change.path, change.moved_to) if path]
    allowed = set(checkout.sendable(paths, meanwhile=meanwhile))
    kept = []
    for change in changes:
        moves_out_of_sight = change.moved_to and change.moved_to not in allowed
        if change.path in allowed:
            kept.append(_deleted(change) if moves_out_of_sight else change)
        if change.moved_to and not moves_out_of_sight:
            kept.append(FileChange(change.moved_to, "write", in_patch=change.in_patch))
    return kept


def _moved_within(checkout: Checkout, change: FileChange, cwd: Path) -> FileChange:
    if not change.moved_to:
        return change
    moved_to = checkout.relative(change.moved_to, cwd)
    return change._replace(moved_to=moved_to) if moved_to else _deleted(change)


def _deleted(change: FileChange) -> FileChange:
    return FileChange(change.path, "delete", in_patch=change.in_patch)
