"""Drops from the room's answers the work that this checkout's history already holds."""

import time
from collections.abc import Callable
from typing import Any

from edge.client.checkout import Checkout
from edge.client.spellings import COMMIT
from edge.common.known_work import drop_known_work
from edge.common.levels import Intent
from edge.common.shapes import Check

_ANCESTRY_SECONDS = 0.4


def drop_work_in_history(checkout: Checkout, intent: Intent, check: Check) -> None:
    drop_known_work(check, intent, _is_in_head(checkout))


def collisions_to_come(checkout: Checkout, collisions: list[Any]) -> list[Any]:
    """Without the teammates whose change to the file has been merged here already."""
    is_in_head = _is_in_head(checkout)

    def is_to_come(party: dict[str, Any]) -> bool:
        has_more = party.get("changed_since_commit") or party.get("uncommitted")
        return bool(has_more) or not is_in_head(party.get("commit") or "")

    return [
        collision | {"theirs": theirs}
        for collision in collisions
        if (theirs := list(filter(is_to_come, collision["theirs"])))
    ]


def _is_in_head(checkout: Checkout) -> Callable[[str], bool]:
    """Once its time is spent it says no, so a slow Git errs towards a warning."""
    deadline = time.monotonic() + _ANCESTRY_SECONDS
    answers: dict[str, bool] = {}

    def is_in_head(commit: str) -> bool:
        if commit not in answers and COMMIT.fullmatch(commit):
            answers[commit] = checkout.has_in_history(commit, deadline - time.monotonic())
        return answers.get(commit, False)

    return is_in_head
