"""Lays out tasks from left to right, each after those that it depends on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

WIDTH, HEIGHT = 208, 52
_COLUMN, _LANE, _SPACING, _MARGIN = WIDTH + 48, 2, 14, 4

# A task in its own column, or the lane by which its arrows cross a later one.
_Slot = tuple[str, int]


class Link(NamedTuple):
    path: str  # SVG
    has_arrow: bool


class Layout(NamedTuple):
    corners: dict[str, tuple[int, int]]
    links: list[Link]
    width: int
    height: int


def lay_out(depends_on: Mapping[str, Sequence[str]]) -> Layout:
    """Dependencies that are not keys are left out, and so are tasks that then have no arrows."""
    needs = {task: [one for one in on if one in depends_on] for task, on in depends_on.items()}
    column: dict[str, int] = {}
    for task in TopologicalSorter(needs).static_order():
        column[task] = max((column[one] + 1 for one in needs[task]), default=0)

    corners: dict[str, tuple[int, int]] = {}
    links: list[Link] = []
    top = _MARGIN
    for group in _connected(needs):
        sources = _sources(group, needs, column)
        middles, top = _stack(sources, column, top)
        for (task, at), middle in middles.items():
            x, is_task = _MARGIN + at * _COLUMN, at == column[task]
            if is_task:
                corners[task] = x, middle - HEIGHT // 2
            for source in sources[task, at]:
                start, y = x - _COLUMN + WIDTH, middles[source]
                bend = (start + x) // 2
                path = f"M{start} {y}C{bend} {y} {bend} {middle} {x} {middle}"
                links.append(Link(path if is_task else f"{path}h{WIDTH}", is_task))
    width = max((x + WIDTH + _MARGIN for x, _ in corners.values()), default=0)
    return Layout(corners, links, width, top - _SPACING + _MARGIN if corners else 0)


def _connected(needs: Mapping[str, list[str]]) -> Iterator[list[str]]:
    groups = {task: [task] for task in needs}
    for task, on in needs.items():
        for other in on:
            if (joining := groups[other]) is not (group := groups[task]):
                group += joining
                groups.update(dict.fromkeys(joining, group))
    order = {task: index for index, task in enumerate(needs)}
    for group in {id(group): group for group in groups.values()}.values():
        if len(group) > 1:
            yield sorted(group, key=order.__getitem__)


def _sources(
    group: list[str], needs: Mapping[str, list[str]], column: Mapping[str, int]
) -> dict[_Slot, list[_Slot]]:
    """For each slot, those in the column before that lead to it."""
    sources = {
        (task, column[task]): [(one, column[task] - 1) for one in needs[task]] for task in group
    }
    for task, at in [source for slots in sources.values() for source in slots]:
        while (task, at) not in sources:
            sources[task, at] = [(task, at - 1)]
            at -= 1
    return sources


def _stack(
    sources: dict[_Slot, list[_Slot]], column: Mapping[str, int], top: int
) -> tuple[dict[_Slot, int], int]:
    """Puts each slot as nearly level with its sources as it can. Also gives where they end."""
    columns = defaultdict(list)
    for slot in sources:
        columns[slot[1]].append(slot)
    middles: dict[_Slot, int] = {}
    bottom = top
    for at in range(len(columns)):
        level = {
            slot: fmean([middles[one] for one in sources[slot]] or [0]) for slot in columns[at]
        }
        free = top
        for slot in sorted(level, key=level.__getitem__):
            half = (HEIGHT if at == column[slot[0]] else _LANE) // 2
            middles[slot] = max(free + half, round(level[slot]))
            free = middles[slot] + half + _SPACING
        bottom = max(bottom, free)
    return middles, bottom
