"""What the paragraphs of advice have in common."""

from edge.common.shapes import AdvicePart, Level

ONLY_ADD = "Only add: do not rename, move or reformat existing code."
REPORT = "Tell your user about any overlap."

_TAGS: dict[Level, str] = {
    "active": "ACTIVE COLLISION",
    "stale": "STALE READ",
    "parallel": "PARALLEL EDIT",
    "recent": "RECENT EDIT",
    "nearby": "NEARBY EDIT",
    "claimed": "CLAIMED",
}
_ALSO_NAMED = 2


def part(level: Level, developer: str, *sentences: str, tag: str = "") -> AdvicePart:
    text = " ".join(filter(None, (f"[AgentMash: {tag or _TAGS[level]}]", *sentences)))
    return {"level": level, "developer": developer, "text": text}


def also(others: list[str], lead: str) -> str:
    if not others:
        return ""
    unnamed = len(others) - _ALSO_NAMED
    return f"{lead}: {', '.join(others[:_ALSO_NAMED])}{f' and {unnamed} more' * (unnamed > 0)}."
