"""What the commands that run as services share: a log, and a clean stop."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from edge.cli.connect import failures_as_errors
from edge.cli.verbatim import visible_line


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return visible_line(super().formatMessage(record))


@contextmanager
def unattended() -> Iterator[None]:
    """SIGTERM and SIGINT each arrive as a KeyboardInterrupt, and the command then succeeds."""
    handler, log = logging.StreamHandler(), logging.getLogger("signalbox")
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), failures_as_errors():
        yield
