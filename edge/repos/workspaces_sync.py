"""Merges a stream's head into a workspace, with the caller's resolutions."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.common.agwp import agwp_pb2 as pb
from edge.core.errors import Code, Refusal
from edge.repos.merging import merge_of, notes_of
from edge.repos.merging_conflicts import Sides, conflicts_of
from edge.repos.workspaces_changes import Author, Batch, Made
from storage.git import changes, merge, trees
from storage.git.repository import Git
from storage.repos import Repo
from storage.workspaces import Workspace

_SIDES = Sides("the workspace", "the stream")
_OUTDATED = "The stream changed this file after the conflicts were reported. Resolve it again."


class Synced(NamedTuple):
    status: str
    head: str
    conflicts: Sequence[pb.Conflict] = ()
    made: Made | None = None


def synced(
    git: Git,
    repo: Repo,
    workspace: Workspace,
    theirs: str,
    resolutions: Sequence[pb.FileChange],
    author: Author,
) -> Synced:
    """Unlike a landing, this takes several merge bases: it is how a proposal gets back to one."""
    ours = workspace.head
    bases = merge.bases(git, ours, theirs) if ours and theirs else []
    if not theirs or theirs in bases:
        return Synced("up_to_date", ours)
    if not ours or ours in bases:
        return Synced("fast_forwarded", theirs)
    # Two workspaces that began on an empty stream each have a root of their own.
    if not bases and workspace.base:
        advice = "Make the changes again in a new workspace."
        message = f"The workspace and its stream have no history in common. {advice}"
        raise Refusal(Code.failed_precondition, message)

    our_tree, their_tree = git.tree_of(ours), git.tree_of(theirs)
    merged = merge_of(git, bases, ours, theirs)
    batch, tree = Batch(git, repo, "resolutions"), merged.tree
    if conflicts := conflicts_of(git, merged, our_tree, their_tree, _SIDES):
        batch.take(resolutions, {conflict.path: path for path, conflict in conflicts.items()})
        outdated = _changed_since(git, workspace.conflicted_with, their_tree) & batch.changes.keys()
        if outdated or conflicts.keys() - batch.changes.keys():
            for path in outdated:
                fresh = pb.Conflict(path=trees.path_text(path), kind="content")
                conflicts.setdefault(path, fresh).message = _OUTDATED
            return Synced("conflicted", ours, [conflicts[path] for path in sorted(conflicts)])
        _make_way(git, batch, merged, conflicts)
        tree = batch.applied_to(tree)
    lines = [f"Merge {workspace.stream} into workspace {workspace.name}", "", *notes_of(merged)]
    merge_bytes = merge.keep(git, merged, our_tree, their_tree)
    made = batch.commit(tree, [ours, theirs], author, "\n".join(lines), merge_bytes)
    return Synced("merged", made.changeset, made=made)


def _changed_since(git: Git, changeset: str, tree: str) -> set[bytes]:
    """A resolution that was written before one of these changes would silently undo it."""
    if not changeset or not git.has(changeset):
        return set()
    return set(changes.changed_raw_paths(git, git.tree_of(changeset), tree))


def _make_way(
    git: Git, batch: Batch, merged: merge.Merge, conflicts: dict[bytes, pb.Conflict]
) -> None:
    """Drops Git's stand-ins. At a directory, `put` replaces it and `delete` keeps it."""
    batch.changes.update(dict.fromkeys(merged.stand_ins))
    find = trees.Finder(git).entry
    for path in conflicts:
        found = find(merged.tree, path)
        if not found or found.mode != trees.FOLDER:
            continue
        if batch.changes[path]:
            batch.changes = dict.fromkeys(changes.files_below(git, path, found)) | batch.changes
        else:
            del batch.changes[path]
