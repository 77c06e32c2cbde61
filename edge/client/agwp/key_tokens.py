"""Keeps a fresh token for an enrolled key."""

import threading
import time
from collections.abc import Callable
from typing import Any

from edge.common.agwp.json_mapping import to_json
from edge.common.signing import Signer


class KeyTokens:
    """`exchange` sends a proof's fields to Admin.ExchangeServiceKey."""

    def __init__(self, key: Signer, exchange: Callable[..., dict[str, Any]]) -> None:
        self._key, self._exchange = key, exchange
        self._lock = threading.Lock()
        self._token, self._renew_at = "", 0.0

    def current(self) -> str:
        with self._lock:
            if not self._token or time.monotonic() >= self._renew_at:
                made = self._exchange(**to_json(self._key.prove(time.time_ns() // 10**6)))
                # Both times are the server's, so this machine's clock may differ from it.
                life_ms = made["credential"]["expires_at_ms"] - made["credential"]["created_at_ms"]
                self._token, self._renew_at = made["token"], time.monotonic() + life_ms / 2000
            return self._token

    def forget(self, refused: str) -> None:
        with self._lock:
            if self._token == refused:
                self._token = ""
