"""What the hook does at each of an agent's six events."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from edge.client.changes.edits import read_ahead
from edge.client.hook import briefing, reporting, sweeping, targets
from edge.client.hook.checking import check_files
from edge.client.hook.contract import FileChange, Verdict
from edge.client.hook.deciding import decide, verdict_of
from edge.client.hook.memory import forget_old
from edge.client.hook.scene import Scene, Visit
from edge.client.settling import settle_merged
from edge.client.stamps import stamp_of
from edge.common.times import MINUTE

_BETWEEN_SETTLINGS = 2 * MINUTE
_REPORTS_SECONDS = 3.0
# The agent waits for these. Reports cost it nothing, so they cover the other files too.
_FILES_CHECKED = 8


def handle(visit: Visit, *, notes_before_edit: bool) -> Verdict:
    event = visit.event
    if event == "pre_edit":
        return _before_tool(visit, notes_before_edit)
    if event == "post_edit":
        return _after_tool(visit)
    if not (scene := visit.enter_cwd()):
        return Verdict(event)
    if event == "session_end":
        reporting.report_end(scene)
        return Verdict(event)

    try:
        return briefing.overlap_note(scene) if event == "stop" else briefing.heads_up(scene, event)
    finally:  # afterwards, so that these do not slow the call that the agent waits for
        if event == "prompt":
            reporting.report_prompt(scene)
            reporting.report_own_work(scene)
        scene.later("settling", partial(_tidy_up, scene), in_order=False)


def _before_tool(visit: Visit, notes_before_edit: bool) -> Verdict:
    if visit.call.command and (working := visit.enter_cwd()):
        sweeping.ensure_baseline(working)
    notes = []
    for scene, changes in _in_rooms(visit, targets.foreseen_changes(visit.call)):
        if not visit.call.command:
            sweeping.note_edits_begun(scene, [change.path for change in changes])
        if answers := check_files(scene, changes[:_FILES_CHECKED]):
            notes += decide(scene, answers, notes_before_edit=notes_before_edit)
    return verdict_of("pre_edit", notes)


def _after_tool(visit: Visit) -> Verdict:
    notes = []
    if not visit.call.command:
        for scene, changes in _in_rooms(visit, targets.named_changes(visit.call)):
            notes += reporting.report_edits(scene, changes)
    # Even a patch inside a command is judged by the tree, since the command may have failed.
    elif working := visit.enter_cwd():
        notes = reporting.report_command(working)
    return verdict_of("post_edit", notes)


def _in_rooms(visit: Visit, changes: list[FileChange]) -> Iterator[tuple[Scene, list[FileChange]]]:
    for checkout, inside in targets.by_checkout(changes, Path(visit.call.cwd), visit.environ):
        if not (scene := visit.enter(checkout)):
            continue
        parse = partial(read_ahead, checkout.root, inside[0].path)
        meanwhile = parse if visit.event == "pre_edit" else None
        if sendable := targets.sendable(scene.checkout, inside, meanwhile):
            yield scene, sendable


def _tidy_up(scene: Scene) -> None:
    """A turn that merges a branch and fetches may be the day's last, so a fetch cannot wait."""
    fetched = str(stamp_of(scene.checkout.git_dir / "FETCH_HEAD"))
    with scene.about_checkout("settling").open() as facts:
        if scene.now < facts.get("next", 0) and fetched == facts.get("fetched"):
            return
        facts.update(next=scene.now + _BETWEEN_SETTLINGS, fetched=fetched)
    forget_old(scene.home, scene.now)
    scene.wait_for_reports(_REPORTS_SECONDS)  # a commit in them may have merged already
    settle_merged(scene.link)
