"""Lets a write be sent twice and made once."""

import hashlib
import re
from collections.abc import Callable
from typing import NamedTuple

import orjson

from edge.common.times import DAY
from edge.core.clock import Clock
from edge.core.errors import Code, Refusal
from storage import idempotency
from storage.database import Database
from storage.writer import Transaction

LIFETIME_MS = 7 * DAY
_KEY = re.compile(r"[\x20-\x7e]{1,255}")


class Outcome(NamedTuple):
    status: int
    body: bytes
    replayed: bool = False


class Attempt(NamedTuple):
    key: idempotency.Key
    fingerprint: bytes
    lifetime_ms: int


def attempt(
    key: str,
    credential: str,
    scope: str,
    operation: str,
    content: object,
    lifetime_ms: int = LIFETIME_MS,
) -> Attempt:
    """`content` is decoded JSON, so that a retry may order and space its fields differently."""
    if not _KEY.fullmatch(key):
        message = "Idempotency-Key must be 1 to 255 printable ASCII characters."
        raise Refusal(Code.invalid_request, message)
    canonical = orjson.dumps([operation, content], option=orjson.OPT_SORT_KEYS)
    fingerprint = hashlib.sha256(canonical).digest()
    return Attempt(idempotency.Key(credential, scope, key), fingerprint, lifetime_ms)


def once(txn: Transaction, attempt: Attempt | None, perform: Callable[[], Outcome]) -> Outcome:
    """The record shares the write's transaction, so no race or crash can part the two."""
    if attempt is None:
        return perform()
    if record := idempotency.find(txn.db, attempt.key, txn.now):
        if record.fingerprint != attempt.fingerprint:
            message = "This Idempotency-Key was used for a different request. Send a new key."
            raise Refusal(Code.idempotency_key_reused, message)
        return Outcome(record.status, record.body, replayed=True)
    outcome = perform()
    record = idempotency.Record(attempt.fingerprint, outcome.status, outcome.body)
    idempotency.save(txn.db, attempt.key, record, txn.now + attempt.lifetime_ms)
    return outcome


async def sweep(database: Database, clock: Clock) -> None:
    now = clock()
    await database.write_batches(lambda db, limit: idempotency.delete_expired(db, now, limit))
