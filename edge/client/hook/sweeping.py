"""Finds changes that no edit tool announced, by comparing the working tree with its last look.

A sweep runs in the background while agents go on editing, so each edit is noted as it begins and
ends. The sweep leaves those files to the edit's own report.
"""

import time
from collections.abc import Iterable

from edge.client import failures
from edge.client.changes.worktree import (
    Snapshot,
    Stamp,
    WorktreeChange,
    changed_paths,
    describe,
    file_stamp,
    snapshot,
)
from edge.client.hook import commits
from edge.client.hook.memory import fresh
from edge.client.hook.scene import Scene
from edge.common.times import MINUTE, SECOND

# Room for a wide rename, while an unignored build folder does not flood the team's feed.
MAX_CHANGES = 200
# A refused edit never ends. It is given up once its agent has moved on, or else after a long wait.
_CALLS_MADE_TOGETHER = 2 * SECOND
_AWAITING_APPROVAL = 10 * MINUTE


def ensure_baseline(scene: Scene) -> None:
    """Before a checkout's first command, so that it is not blamed for what was dirty already."""
    tree = scene.about_checkout("tree")
    if not tree.exists():
        commits.pass_over(scene)
        taken = snapshot(scene.checkout)
        tree.update(snapshot=taken and taken.to_json())


def note_edits_begun(scene: Scene, paths: Iterable[str]) -> None:
    mark = {"ts": scene.now, "agent": _agent(scene)}
    with scene.about_checkout("edits").open() as facts:
        facts["begun"] = fresh(facts.get("begun", {}), scene.now - _AWAITING_APPROVAL) | {
            path: mark | {"stamp": file_stamp(scene.checkout, path)} for path in paths
        }


def note_edits_done(scene: Scene, paths: Iterable[str]) -> None:
    with scene.about_checkout("edits").open() as facts:
        for path in paths:
            facts.get("begun", {}).pop(path, None)
            mark = {"ts": time.time_ns(), "stamp": file_stamp(scene.checkout, path)}
            facts.setdefault("done", {})[path] = mark


def sweep(scene: Scene, by: str, *, to_share: bool = True) -> list[WorktreeChange]:
    """What has changed since the last sweep, and is not reported as an edit."""
    if not (now := snapshot(scene.checkout)):
        raise ValueError(f"`git status` failed or was too slow in {scene.checkout.root}")
    reported, unsettled = _edits_up_to(scene, now)
    before = _last_look(scene)
    before = before._replace(files={**before.files, **reported})
    # An unsettled file keeps its old stamp, so that the next sweep judges it.
    files = {path: stamp for path, stamp in now.files.items() if path not in unsettled}
    files |= {path: before.files[path] for path in unsettled & before.files.keys()}
    scene.about_checkout("tree").update(snapshot=now._replace(files=files).to_json())
    if not to_share:
        return []
    paths = [path for path in changed_paths(scene.checkout, before, now) if path not in unsettled]
    if len(paths) > MAX_CHANGES:
        why = f"{len(paths)} files were changed by {by}, and only {MAX_CHANGES} are reported"
        failures.record(scene.home, "report", why)
    return describe(scene.checkout, paths[:MAX_CHANGES], before, now, by=by)


def dirty_files(scene: Scene) -> set[str]:
    return set(_last_look(scene).files)


def _edits_up_to(scene: Scene, now: Snapshot) -> tuple[dict[str, Stamp], set[str]]:
    """The stamps that edits left, and the files that one may have been writing as Git looked."""
    with scene.about_checkout("edits").open() as facts:
        done = facts.get("done", {})
        facts["done"] = fresh(done, now.taken_ns)
        facts["begun"] = {
            path: mark
            for path, mark in fresh(facts.get("begun", {}), scene.now - _AWAITING_APPROVAL).items()
            if mark["agent"] != _agent(scene) or mark["ts"] > scene.now - _CALLS_MADE_TOGETHER
        }
        written = {
            path
            for path, mark in facts["begun"].items()
            if file_stamp(scene.checkout, path) != (mark["stamp"] and tuple(mark["stamp"]))
        }
    reported = {path: mark["stamp"] and tuple(mark["stamp"]) for path, mark in done.items()}
    return reported, written | facts["done"].keys()


def _agent(scene: Scene) -> list[str | None]:
    return [scene.session_id, scene.call.agent_id]


def _last_look(scene: Scene) -> Snapshot:
    tree = scene.about_checkout("tree")
    saved = tree.exists() and tree.read().get("snapshot")
    return Snapshot.from_json(saved) if saved else Snapshot({})
