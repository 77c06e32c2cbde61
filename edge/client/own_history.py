"""Drops from a check's answer the work that this checkout's history already holds."""

import time

from edge.client.checkout import Checkout
from edge.client.spellings import COMMIT
from edge.common.known_work import drop_known_work
from edge.common.levels import Intent
from edge.common.shapes import Check

_ANCESTRY_SECONDS = 0.4


def drop_work_in_history(checkout: Checkout, intent: Intent, check: Check) -> None:
    """Once its time is spent it drops nothing more, so a slow Git errs towards a warning."""
    deadline = time.monotonic() + _ANCESTRY_SECONDS

    def is_in_head(commit: str) -> bool:
        seconds = deadline - time.monotonic()
        return bool(COMMIT.fullmatch(commit)) and checkout.has_in_history(commit, seconds)

    drop_known_work(check, intent, is_in_head)
