"""Asks the room about the files of an edit, and drops what does not concern this checkout."""

from functools import partial
from typing import NamedTuple

from edge.client import threads
from edge.client.changes.edits import intent_of, read_text
from edge.client.hook import originals
from edge.client.hook.contract import FileChange
from edge.client.hook.editors import is_finished_work
from edge.client.hook.scene import Scene, failing_open
from edge.client.own_history import drop_work_in_history
from edge.common.levels import Intent
from edge.common.shapes import Check


class Checked(NamedTuple):
    intent: Intent
    check: Check


def check_files(scene: Scene, changes: list[FileChange]) -> list[Checked]:
    """A file whose check fails is left out."""
    first, *others = changes
    beside = [threads.start(partial(_check, scene, change)) for change in others]
    answers = [_check(scene, first), *(other.result() for other in beside)]
    return [answer for answer in answers if answer]


def _check(scene: Scene, change: FileChange) -> Checked | None:
    with failing_open(scene.home, "check"):
        text = read_text(scene.absolute(change.path))
        originals.keep(scene, change, text)
        names = intent_of(change, text)
        intent = Intent(change.path, scene.branch, scene.link.checkout_id)
        own = {"self": "session", "session_id": scene.session_id}
        check = scene.ask(
            "/check",
            **intent._asdict(),
            symbols=",".join(names.symbols),
            imports=",".join(names.imports),
            memory=1,
            hosted=1,
            **(own if scene.link.options.warn_self else {}),
        )
        return Checked(intent, _still_relevant(scene, intent, check))
    return None


def _still_relevant(scene: Scene, intent: Intent, check: Check) -> Check:
    drop_work_in_history(scene.checkout, intent, check)
    check["holders"] = [h for h in check["holders"] if not is_finished_work(scene, h)]
    # An agent claims through MCP, under another session id, so its own claim looks like another's.
    check["claims"] = [claim for claim in check["claims"] if not claim.get("yours")]
    return check
