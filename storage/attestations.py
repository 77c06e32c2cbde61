"""Signed results of checks, by the tree that was checked."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import column, insert_into, rows, run


class Attestation(NamedTuple):
    id: str
    tree_id: str
    check: str
    result: str
    policy_version: int
    environment_digest: str
    issuer: str
    issued_at_ms: int
    public_key: str
    signature: str
    voided_by: str = ""


_COLUMNS = [f'"{field}"' for field in Attestation._fields]  # `check` is a keyword


def add(db: Db, repo_id: int, attestation: Attestation) -> None:
    run(db, insert_into("attestations", ("repo_id", *_COLUMNS)), repo_id, *attestation)


def for_tree(db: Db, repo_id: int, tree: str) -> list[Attestation]:
    """In the order that they came."""
    sql = f"""SELECT {", ".join(_COLUMNS)} FROM attestations
              WHERE repo_id = ? AND tree_id = ? ORDER BY seq"""
    return rows(Attestation, db, sql, repo_id, tree)


def void_failures(db: Db, repo_id: int, tree: str, check: str, by: str) -> list[str]:
    """Gives the ids of those that still counted."""
    sql = """UPDATE attestations SET voided_by = ?
             WHERE repo_id = ? AND tree_id = ? AND "check" = ? AND result = 'fail'
             AND voided_by = '' RETURNING id"""
    return column(db, sql, by, repo_id, tree, check)
