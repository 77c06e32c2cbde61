"""Runs work on threads that are kept for reuse, since starting one costs five times as much.

Unlike a `ThreadPoolExecutor`'s, these never hold up the process's exit.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Inbox = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]

# One hook call uses four, and a patch's files two more each.
_MAX_IDLE = 8

_idle: list[_Inbox] = []


def start(work: Callable[[], T]) -> Future[T]:
    """It begins at once, however much other work is running."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), daemon=True).start()
    outcome: Future[T] = Future()
    inbox.put((work, outcome))
    return outcome


def _serve(inbox: _Inbox) -> None:
    while True:
        _settle(*inbox.get())
        if len(_idle) >= _MAX_IDLE:
            return
        _idle.append(inbox)


def _settle(work: Callable[[], T], outcome: Future[T]) -> None:
    try:
        outcome.set_result(work())
    except BaseException as error:
        outcome.set_exception(error)
