"""Each person's edits over the board's window, as the bars of an SVG path."""

import math
from collections import defaultdict
from typing import NamedTuple

from edge.common.times import MINUTE
from edge.rooms.visit import Visit
from storage import timeline

STEPS = 60
# A step's share of the drawing, in its own units.
STEP_WIDTH, HEIGHT = 10, 20
_BAR_WIDTH, _LOWEST_BAR = 7, 4


class Lane(NamedTuple):
    developer: str
    edits: int
    path: str


def lanes(visit: Visit, minutes: int) -> list[Lane]:
    """The busiest first."""
    step_ms = minutes * MINUTE // STEPS
    # Steps keep to the clock, so that bars do not change from one drawing to the next.
    since = (visit.now // step_ms - STEPS + 1) * step_ms
    found = timeline.edits_by_step(visit.db, visit.room.id, since, step_ms)
    most = max((each.edits for each in found), default=1)
    by_developer = defaultdict(list)
    for each in found:
        by_developer[each.developer].append(each)
    drawn = [
        Lane(name, sum(each.edits for each in steps), "".join(_bar(each, most) for each in steps))
        for name, steps in by_developer.items()
    ]
    return sorted(drawn, key=lambda lane: -lane.edits)


def _bar(step: timeline.Edits, most: int) -> str:
    # By the root, so that one large commit does not flatten everyone else's work.
    height = max(_LOWEST_BAR, round(HEIGHT * math.sqrt(step.edits / most)))
    return f"M{step.step * STEP_WIDTH} {HEIGHT}v-{height}h{_BAR_WIDTH}v{height}z"
