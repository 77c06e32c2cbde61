"""Which request the running code serves, so that each of its log lines can say so."""

from contextvars import ContextVar

ORIGIN_FIELDS = ("id", "remote", "trace_id")
# The tasks and threads that a request starts inherit it.
ORIGIN: ContextVar[tuple[str, str, str] | None] = ContextVar("origin", default=None)
