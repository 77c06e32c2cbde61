"""Keeps a short-lived token fresh, for any number of threads."""

import threading
import time
from collections.abc import Callable


class RenewedToken:
    """`fetch` gives a new token, and the seconds for which to use it."""

    def __init__(self, fetch: Callable[[], tuple[str, float]]) -> None:
        self._fetch, self._lock = fetch, threading.Lock()
        self._token, self._renew_at = "", 0.0

    def current(self) -> str:
        with self._lock:
            if not self._token or time.monotonic() >= self._renew_at:
                self._token, seconds = self._fetch()
                self._renew_at = time.monotonic() + seconds
            return self._token

    def forget(self, refused: str) -> None:
        with self._lock:
            if self._token == refused:
                self._token = ""
