"""Turns the room's answers into what the agent is told before an edit."""

from typing import Any, NamedTuple

from edge.client.hook import strict
from edge.client.hook.checking import Checked
from edge.client.hook.contract import Action, Event, Verdict
from edge.client.hook.memory import fresh
from edge.client.hook.scene import Scene
from edge.common import notices
from edge.common.advice import advise
from edge.common.levels import SEVERITY, blocks_in_strict_mode, level_of, level_of_hosted
from edge.common.shapes import Level
from edge.common.times import MINUTE

_QUIET = 10 * MINUTE


class Note(NamedTuple):
    action: Action
    level: Level
    text: str
    file: str
    strict: bool = False


def decide(scene: Scene, answers: list[Checked], *, notes_before_edit: bool) -> list[Note]:
    notes = []
    with scene.session.open() as facts:
        files = facts["files"] = fresh(facts.get("files", {}), scene.now - _QUIET)
        for checked in answers:
            known = files.setdefault(file_key(scene, checked.intent.file_path), {})
            known.update(ts=scene.now, diffs=checked.check["stream_diffs"])
            note = _note(scene, facts, known, checked)
            if note and note.action == "advise" and not notes_before_edit:
                note = _deny_once(scene, known, checked, note)
            if note:
                notes.append(note)
    return notes


def file_key(scene: Scene, path: str) -> str:
    return f"{reader_key(scene)}{scene.absolute(path)}"


def reader_key(scene: Scene) -> str:
    """A subagent has not read what the main agent was told."""
    return f"{scene.call.agent_id or ''}:"


def verdict_of(event: Event, notes: list[Note]) -> Verdict:
    if not notes:
        return Verdict(event)
    notes = sorted(notes, key=lambda note: (note.strict, SEVERITY[note.level]), reverse=True)
    is_strict = notes[0].strict
    denied = any(note.action == "deny" for note in notes)
    texts = [note.text for note in notes]
    return Verdict(
        event,
        "deny" if denied else "advise",
        notes[0].level,
        notices.about_edit(texts, retry_passes=denied and not is_strict),
        tuple(note.file for note in notes),
        is_strict,
    )


def _note(
    scene: Scene, facts: dict[str, Any], known: dict[str, Any], checked: Checked
) -> Note | None:
    intent, check = checked
    if not (advice := advise(check, intent, scene.now)):
        return None
    note = Note("advise", advice["level"], advice["text"], str(scene.absolute(intent.file_path)))
    # The room tells of a landing only once.
    is_news = _tell(known, _concerns(checked), scene.now) or check.get("landed")
    is_stopped = advice["strict_block"] and (scene.link.options.strict or check.get("strict"))
    if is_stopped and (demand := strict.demand(scene, facts, intent, check)):
        return note._replace(action="deny", text=f"{note.text}\n\n{demand}", strict=True)
    return note if is_news else None


def _concerns(checked: Checked) -> dict[str, int]:
    """Who the advice is about, each with how serious it is."""
    intent, check = checked
    levels: list[tuple[str, Level]] = [
        *((holder["developer"], level_of(holder, intent)) for holder in check["holders"]),
        *((work["developer"], "parallel") for work in check["unmerged"]),
        *((claim["developer"], "claimed") for claim in check["claims"]),
        *((work["id"], level_of_hosted(work)) for work in check.get("hosted", ())),
    ]
    return dict(sorted((developer, SEVERITY[level]) for developer, level in levels))


def _tell(known: dict[str, Any], concerns: dict[str, int], now: int) -> bool:
    """Whether any is new or has grown worse. If so, all are recorded as told."""
    told = fresh(known.get("told", {}), now - _QUIET)
    if all(who in told and told[who]["severity"] >= severity for who, severity in concerns.items()):
        return False
    known["told"] = told | {who: {"ts": now, "severity": worst} for who, worst in concerns.items()}
    return True


def _deny_once(scene: Scene, known: dict[str, Any], checked: Checked, note: Note) -> Note | None:
    """Stops the first try. Where it may not, the note waits until the edit is done."""
    check = checked.check
    about_others = (
        check["claims"]
        or check["unmerged"]
        or any(map(blocks_in_strict_mode, check["holders"]))
        or not all(work.get("yours") for work in check.get("hosted", ()))
    )
    # A held note is lost if the edit fails, and news of a landing does not come again.
    if check.get("landed") or (about_others and known.get("denied_ts", 0) <= scene.now - _QUIET):
        known["denied_ts"] = scene.now
        return note._replace(action="deny")
    known["held_note"] = note
    return None
