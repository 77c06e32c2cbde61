"""The heads-up when work starts, and the note about overlaps when it stops."""

from edge.client.hook.contract import Event, Verdict
from edge.client.hook.editors import files_in_hand
from edge.client.hook.scene import Scene
from edge.client.hook.sweeping import dirty_files
from edge.client.own_history import collisions_to_come
from edge.common import notices
from edge.common.times import MINUTE

_AFTER_A_HEADS_UP = 10 * MINUTE
_AFTER_NO_NEWS = MINUTE
# The turn's last edit may still be on its way to the room.
_LAST_REPORTS_SECONDS = 1.0
_KEYS_REMEMBERED = 1000


def heads_up(scene: Scene, event: Event) -> Verdict:
    with scene.session.open() as facts:
        if scene.now < facts.get("next_heads_up", 0):
            return Verdict(event)
        facts["next_heads_up"] = scene.now + _AFTER_NO_NEWS
    if not (team := scene.ask("/team")["developers"]):
        return Verdict(event)
    text = notices.heads_up(team, scene.branch, files_in_hand(scene) | dirty_files(scene))
    if not text:
        return Verdict(event)
    scene.session.update(next_heads_up=scene.now + _AFTER_A_HEADS_UP)
    return Verdict(event, "advise", text=text)


def overlap_note(scene: Scene) -> Verdict:
    if scene.call.stop_hook_active:
        return Verdict("stop")
    scene.wait_for_reports(_LAST_REPORTS_SECONDS)
    answer = scene.ask("/collisions", session_id=scene.session_id, advisory=1)
    if answer["reconcile_mode"] == "off":
        return Verdict("stop")
    collisions = collisions_to_come(scene.checkout, answer["collisions"])
    with scene.session.open() as facts:
        noted = facts.get("overlaps", [])
        seen = set(noted)
        new = [found for found in collisions if found["key"] not in seen]
        facts["overlaps"] = [*noted, *(found["key"] for found in new)][-_KEYS_REMEMBERED:]
    if not new:
        return Verdict("stop")
    files = dict.fromkeys(str(scene.absolute(found["file_path"])) for found in new)
    return Verdict("stop", "advise", "overlap", notices.overlaps(new), tuple(files))
