"""Every kind of token but room keys, each stored as a hash."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from storage.database import Db
from storage.sql import column, first, insert_into, json_list, rows, run, value

Kind = Literal["browser", "machine", "personal", "scoped", "developer"]


class Credential(NamedTuple):
    id: str
    kind: Kind
    subject: str
    name: str
    created_by: str
    created_ts: int
    expires_ts: int | None = None
    scope: str = "{}"  # JSON
    room_id: int | None = None
    parent_id: str | None = None
    sponsor: str | None = None
    groups: str | None = None  # a JSON list
    grantors: str = "[]"  # JSON
    revoked_ts: int | None = None
    last_used_ts: int | None = None
    run_id: str | None = None


class Standing(NamedTuple):
    """What a credential's use depends on besides its own row."""

    disabled: int  # the account that it acts as or for, or its sponsor's
    signed_in_ts: int | None
    groups: str | None


_COLUMNS = ", ".join(f"c.{name}" for name in Credential._fields)
_SELECT = f"SELECT {_COLUMNS} FROM credentials AS c"
_BY_HASH = f"""
    SELECT {_COLUMNS}, coalesce(own.disabled OR sponsor.disabled, 0), own.signed_in_ts, own.groups
    FROM credentials AS c
        LEFT JOIN accounts AS own ON own.login = CASE
            WHEN c.subject GLOB 'user:*' THEN substr(c.subject, 6)
            WHEN c.subject GLOB 'agent:*@*' THEN substr(c.subject, instr(c.subject, '@') + 1) END
        LEFT JOIN accounts AS sponsor ON sponsor.login = c.sponsor
    WHERE hash = ?"""
_NEWEST_FIRST = "ORDER BY c.created_ts DESC, c.rowid DESC"


def add(db: Db, credential: Credential, token_hash: bytes) -> None:
    run(db, insert_into("credentials", ("hash", *Credential._fields)), token_hash, *credential)


def by_hash(db: Db, token_hash: bytes) -> tuple[Credential, Standing] | None:
    found = value(db, _BY_HASH, token_hash)
    split = len(Credential._fields)
    return (Credential._make(found[:split]), Standing._make(found[split:])) if found else None


def by_id(db: Db, credential_id: str) -> Credential | None:
    return first(Credential, db, f"{_SELECT} WHERE id = ?", credential_id)


def live(db: Db, subject: str, kind: Kind, now: int) -> list[Credential]:
    sql = f"""{_SELECT} WHERE subject = ? AND kind = ? AND revoked_ts IS NULL
              AND (expires_ts IS NULL OR expires_ts > ?) {_NEWEST_FIRST}"""
    return rows(Credential, db, sql, subject, kind, now)


def made_since(db: Db, subject: str, kind: Kind, since: int) -> list[Credential]:
    sql = f"{_SELECT} WHERE subject = ? AND kind = ? AND created_ts > ? {_NEWEST_FIRST}"
    return rows(Credential, db, sql, subject, kind, since)


def scoped(db: Db, subject: str | None, include_ended: bool, now: int) -> Iterable[Credential]:
    """Newest first, and lazily, since the caller filters and stops. None is any subject."""
    sql = f"""{_SELECT} WHERE kind = 'scoped'
              AND (?1 OR (revoked_ts IS NULL AND expires_ts > ?3))
              AND {"subject = ?2" if subject else "?2 IS NULL"} ORDER BY c.rowid DESC"""
    return map(Credential._make, db.execute(sql, (include_ended, subject, now)))


def sponsored_by(db: Db, login: str) -> list[str]:
    sql = "SELECT id FROM credentials WHERE sponsor = ? AND kind = 'scoped' AND revoked_ts IS NULL"
    return column(db, sql, login)


def bound_to(db: Db, run_id: str) -> list[str]:
    return column(db, "SELECT id FROM credentials WHERE run_id = ? AND revoked_ts IS NULL", run_id)


def of_room(db: Db, room_id: int) -> list[Credential]:
    return rows(Credential, db, f"{_SELECT} WHERE room_id = ? {_NEWEST_FIRST}", room_id)


def revoke(db: Db, credential_ids: Iterable[str], now: int) -> int:
    """Also revokes all that was minted from them. Returns how many were still unrevoked."""
    sql = """
        UPDATE credentials SET revoked_ts = ? WHERE revoked_ts IS NULL AND id IN (
            WITH RECURSIVE family (id) AS (
                SELECT value FROM json_each(?)
                UNION
                SELECT child.id FROM credentials AS child JOIN family ON parent_id = family.id)
            SELECT id FROM family)"""
    return run(db, sql, now, json_list(credential_ids))


def revoke_alone(db: Db, credential_id: str, now: int) -> None:
    run(db, "UPDATE credentials SET revoked_ts = ? WHERE id = ?", now, credential_id)


def note_use(db: Db, credential_id: str, now: int, expires_ts: int | None) -> None:
    sql = "UPDATE credentials SET last_used_ts = ?, expires_ts = ? WHERE id = ?"
    run(db, sql, now, expires_ts, credential_id)


def delete_ended(db: Db, cutoff: int, limit: int) -> int:
    sql = """DELETE FROM credentials WHERE rowid IN (
                 SELECT rowid FROM credentials WHERE revoked_ts < ?1 OR expires_ts < ?1 LIMIT ?2)"""
    return run(db, sql, cutoff, limit)


def retire_bootstrap(db: Db, token_hashes: Iterable[bytes], *, replaced: bool) -> None:
    sql = "INSERT OR REPLACE INTO retired_bootstrap_tokens VALUES (?, ?)"
    db.executemany(sql, [(token_hash, replaced) for token_hash in token_hashes])


def is_retired_bootstrap(db: Db, token_hash: bytes) -> bool:
    return bool(value(db, "SELECT 1 FROM retired_bootstrap_tokens WHERE hash = ?", token_hash))


def bootstrap_was_turned_off(db: Db) -> bool:
    sql = "SELECT NOT replaced FROM retired_bootstrap_tokens ORDER BY rowid DESC LIMIT 1"
    return bool(value(db, sql))
