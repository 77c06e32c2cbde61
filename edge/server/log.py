"""The server's log on standard error: text or JSON, with tracebacks that hold no secrets."""

import logging
import os
import sys
import time
import traceback
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, TextIO

import orjson

from edge.api.traces import Answered
from edge.core.origin import ORIGIN, ORIGIN_FIELDS
from storage.writer import StorageUnavailable

# Their messages speak of code and of the machine. Any other may quote a request.
_QUOTABLE = (OSError, AttributeError, NameError, TypeError, AssertionError, StorageUnavailable)
# journald takes these off the start of a line, as its syslog priority.
_PRIORITIES = {"CRITICAL": "<2>", "ERROR": "<3>", "WARNING": "<4>", "INFO": "<6>"}


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{_time(record)} {record.levelname} {_text(record)}"


class _Journal(logging.Formatter):
    """The journal keeps the time and the level itself, and takes each line as an entry."""

    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITIES.get(record.levelname, "")
        return priority + _text(record).replace("\n", f"\n{priority}")


class _Json(logging.Formatter):
    def __init__(self, *, to_journal: bool) -> None:
        super().__init__()
        self._priorities = _PRIORITIES if to_journal else {}

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = {"time": _time(record), "level": record.levelname.lower()}
        if isinstance(record.msg, Answered):
            fields |= {"message": "request", **record.msg._asdict()}
            fields["ms"] = round(fields.pop("seconds") * 1000, 1)
        else:
            fields["message"] = _valid(record.getMessage())
            fields |= {**_origin(), "error": _traceback(record)}
        line = orjson.dumps({name: value for name, value in fields.items() if value != ""})
        return self._priorities.get(record.levelname, "") + line.decode()


def _valid(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot."""
    return text.encode(errors="backslashreplace").decode()


def _time(record: logging.LogRecord) -> str:
    return f"{_second(int(record.created))}.{int(record.msecs):03}Z"


@lru_cache(maxsize=1)
def _second(since_1970: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(since_1970))


def _origin() -> dict[str, str]:
    return dict(zip(ORIGIN_FIELDS, ORIGIN.get() or (), strict=False))


def _text(record: logging.LogRecord) -> str:
    if isinstance(record.msg, Answered):
        return str(record.msg)
    origin = "".join(f" {name}={value}" for name, value in _origin().items() if value)
    return f"{record.getMessage()}{origin}\n{_traceback(record)}".rstrip()


def _traceback(record: logging.LogRecord) -> str:
    error = record.exc_info and record.exc_info[1]
    return _valid("".join(_describe(error))) if error else ""


def _describe(error: BaseException) -> Iterator[str]:
    kind = type(error)
    quotable = isinstance(error, _QUOTABLE) or kind.__module__ == "apsw"
    yield from traceback.format_tb(error.__traceback__)
    yield f"{kind.__module__}.{kind.__qualname__}{f': {error}' if quotable else ''}\n"
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    for cause in filter(None, inner):
        yield "caused by:\n"
        yield from _describe(cause)


def goes_to_journal(stream: TextIO, environ: Mapping[str, str]) -> bool:
    """The variable is inherited by whatever a service starts, so it must name this very stream."""
    status = os.fstat(stream.fileno())
    return environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


def formatter_for(form: str, *, to_journal: bool) -> logging.Formatter:
    if form == "json":
        return _Json(to_journal=to_journal)
    return _Journal() if to_journal else _Text()


def log_to_stderr(level: str, form: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter_for(form, to_journal=goes_to_journal(sys.stderr, os.environ)))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("signalbox").setLevel(level.upper())
    # None of these is in a line, and finding them out is half the cost of logging a request.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
