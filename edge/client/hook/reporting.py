"""Tells the room what an agent did. Facts are gathered at once, and sent in the background."""

import secrets
from collections.abc import Iterable
from functools import partial
from typing import Any

from edge.client.changes.edits import EditReport, read_text, report_of
from edge.client.hook import commits, editors, originals, strict, sweeping
from edge.client.hook.contract import FileChange
from edge.client.hook.deciding import Note, file_key, reader_key
from edge.client.hook.scene import Scene, failing_open
from edge.common.cleaning import scrub_line, scrub_prompt

_HINT, _SUMMARY = 500, 300
# Masking takes time in proportion to the text, and only a prompt's start is sent.
_PROMPT_READ = 100_000
_CLAUDE_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_END_REASONS = {"clear": "clear", "logout": "logout", "exit": "exit", "prompt_input_exit": "exit"}


def report_edits(scene: Scene, changes: list[FileChange]) -> list[Note]:
    """Gives the notes that were held until the edit was done."""
    sweeping.note_edits_done(scene, [change.path for change in changes])
    with scene.session.open() as facts:
        checks = [facts.get("files", {}).get(file_key(scene, c.path), {}) for c in changes]
        held = _take_held_notes(checks)
        may_diff = [check.pop("diffs", False) and scene.link.options.diffs for check in checks]
    for change, with_diff in zip(changes, may_diff, strict=True):
        # Read now: by the time that the report is made, the next edit may have landed.
        texts = read_text(scene.absolute(change.path)), originals.take(scene, change)
        scene.later("report", partial(_send_edit, scene, change, *texts, with_diff))
    return held


def report_command(scene: Scene) -> list[Note]:
    """Reports what a command committed, and changed in the tree. Gives the notes held for it."""

    def send() -> None:
        changes = sweeping.sweep(scene, by="a Bash command")
        commits.report_new(scene)
        for path, summary, symbols in changes:
            with failing_open(scene.home, "report"):  # one refused path must not lose the rest
                _send_change(scene, "Bash", path, EditReport(summary, symbols, None))

    scene.later("report", send)
    with scene.session.open() as facts:
        files = facts.get("files", {})
        return _take_held_notes(files[key] for key in files if key.startswith(reader_key(scene)))


def report_prompt(scene: Scene) -> None:
    def send() -> None:
        if not (hint := scrub_prompt((scene.call.prompt or "")[:_PROMPT_READ], _HINT)):
            return  # the agent's harness spoke, and the person's task is still the same
        task = {"prompt_id": secrets.token_hex(8)}
        if scene.link.options.hints:
            task["task_hint"] = hint
        scene.session.update(task=task)
        scene.report("prompt", tool=scene.client, **task)

    scene.later("report", send)


def report_own_work(scene: Scene) -> None:
    """Reports what the person changed or committed by hand since the agent's last turn."""

    def send() -> None:
        # The sweep runs even if nothing is shared, or the next command would get the blame.
        to_share = scene.link.options.worktree
        changes = sweeping.sweep(scene, by="hand", to_share=to_share)
        (commits.report_new if to_share else commits.pass_over)(scene)
        for path, summary, symbols in changes:
            with failing_open(scene.home, "report"):
                scene.report(
                    "edit", tool="worktree", file_path=path, change_summary=summary, symbols=symbols
                )

    scene.later("report", send)


def report_end(scene: Scene) -> None:
    def send() -> None:
        with scene.session.open() as facts:
            strict.remove_reasons_file(facts)
            facts.pop("task", None)
        editors.note_end(scene)
        reason = _END_REASONS.get(scene.call.end_reason or "", "other")
        scene.report("session_end", tool=scene.client, end_reason=reason)

    scene.later("report", send)


def _take_held_notes(checks: Iterable[dict[str, Any]]) -> list[Note]:
    return [Note(*check.pop("held_note")) for check in checks if "held_note" in check]


def _send_edit(
    scene: Scene, change: FileChange, current: str | None, previous: str | None, with_diff: bool
) -> None:
    report = report_of(change, current, previous)
    kind = "Write" if change.action == "write" else "Edit"
    _send_change(scene, kind, change.path, report if with_diff else report._replace(diff=None))


def _send_change(scene: Scene, kind: str, path: str, report: EditReport) -> None:
    editors.note_edit(scene, path)
    with scene.session.open() as facts:
        task, override = facts.get("task", {}), facts.get("overrides", {}).pop(path, "")
    summary = scrub_line(report.summary, _SUMMARY - len(override) - 1)
    scene.report(
        "edit",
        tool=_tool(scene, kind),
        file_path=path,
        change_summary=f"{summary} {override}".rstrip(),
        symbols=report.symbols,
        diff=report.diff,
        agent_type=scene.call.agent_type,
        prompt_id=task.get("prompt_id"),
        task_hint=task.get("task_hint") if scene.link.options.hints else None,
    )


def _tool(scene: Scene, kind: str) -> str:
    if scene.client != "claude":
        return f"{scene.client}:{kind}"
    return scene.call.tool if scene.call.tool in _CLAUDE_TOOLS else kind
