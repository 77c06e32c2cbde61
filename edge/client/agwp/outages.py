"""How a process that runs unattended waits for its server to come back."""

import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

from edge.client.agwp.errors import AgwpError
from edge.client.agwp.retrying import pause_after

T = TypeVar("T")

log = logging.getLogger("signalbox.client")


def is_transient(error: AgwpError) -> bool:
    """A proxy's page or a fault in the server can end without any change on this side."""
    return error.retryable or error.code in (None, "internal")


def patiently(call: Callable[[], T], seconds: float = math.inf) -> T:
    """Repeats the call while its failures may pass. Logs when an outage starts and ends."""
    failures, deadline = 0, time.monotonic() + seconds
    while True:
        try:
            answer = call()
        except AgwpError as error:
            if not is_transient(error) or time.monotonic() > deadline:
                raise
            if (failures := failures + 1) == 1:
                log.warning("%s; trying again", error)
            time.sleep(pause_after(error, failures))
        else:
            if failures:
                log.info("the server answers again")
            return answer
