"""The checks that runners are asked to run."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, insert_into, rows, run, value


class Job(NamedTuple):
    repo_id: int
    id: str
    proposal: str
    check_name: str
    tree_id: str
    policy_version: int
    validation: bytes
    created_at_ms: int
    # The rest change.
    updated_at_ms: int
    available_at_ms: int
    last_attempt: int
    state: str = "queued"
    attempts: int = 0
    claimed_by: str = ""
    claimed_until_ms: int = 0
    was_stale: int = False
    error: str = ""
    brief: str = ""


_SELECT = f"SELECT {', '.join(Job._fields)} FROM jobs"
_FIXED = Job._fields.index("updated_at_ms")
_UPDATE = f"""UPDATE jobs SET {", ".join(f"{name} = ?" for name in Job._fields[_FIXED:])},
              result = ? WHERE id = ?"""
_WITH_OUTPUT = "SELECT seq FROM jobs WHERE result != '' AND updated_at_ms < ?"


def add(db: Db, job: Job) -> None:
    run(db, insert_into("jobs", Job._fields), *job)


def update(db: Db, job: Job, result: str) -> None:
    run(db, _UPDATE, *job[_FIXED:], result, job.id)


def by_id(db: Db, repo_id: int, job_id: str) -> Job | None:
    return first(Job, db, f"{_SELECT} WHERE id = ? AND repo_id = ?", job_id, repo_id)


def whole_result(db: Db, job_id: str) -> str:
    return str(value(db, "SELECT result FROM jobs WHERE id = ?", job_id))


def has_output_before(db: Db, cutoff: int) -> bool:
    return bool(value(db, f"{_WITH_OUTPUT} LIMIT 1", cutoff))


def drop_output_before(db: Db, cutoff: int, limit: int) -> int:
    """The brief result stays."""
    sql = f"UPDATE jobs SET result = '' WHERE seq IN ({_WITH_OUTPUT} LIMIT ?)"
    return run(db, sql, cutoff, limit)


def of_candidate(db: Db, repo_id: int, proposal: str, tree: str, version: int) -> dict[str, Job]:
    """By the name of the check."""
    sql = f"{_SELECT} WHERE repo_id = ? AND proposal = ? AND tree_id = ? AND policy_version = ?"
    return {job.check_name: job for job in rows(Job, db, sql, repo_id, proposal, tree, version)}


def unfinished(db: Db, repo_id: int, proposal: str) -> list[Job]:
    sql = f"{_SELECT} WHERE repo_id = ? AND proposal = ? AND +state IN ('queued', 'claimed')"
    return rows(Job, db, sql, repo_id, proposal)


def newest(db: Db, repo_id: int, state: str, proposal: str, limit: int) -> list[Job]:
    """An empty filter matches all."""
    if proposal:  # the `+` keeps SQLite from walking every job to spare itself a sort
        chosen = "? IN ('', state) AND proposal = ? ORDER BY +seq"
    else:
        chosen = ("state = ?" if state else "? = ''") + " AND ? = '' ORDER BY seq"
    sql = f"{_SELECT} WHERE repo_id = ? AND {chosen} DESC LIMIT ?"
    return rows(Job, db, sql, repo_id, state, proposal, limit)


def next_available(db: Db) -> list[tuple[int, int]]:
    """For each repository with a queued job, when its next may be claimed, and its id."""
    sql = """SELECT min(available_at_ms), repo_id FROM jobs INDEXED BY queued_jobs
             WHERE state = 'queued' GROUP BY repo_id"""
    return sorted(db.execute(sql))


def next_to_claim(db: Db, repo_id: int, now: int) -> Job | None:
    sql = f"""{_SELECT} WHERE repo_id = ? AND state = 'queued' AND available_at_ms <= ?
              ORDER BY available_at_ms, seq LIMIT 1"""
    return first(Job, db, sql, repo_id, now)


def with_lapsed_claim(db: Db, now: int) -> list[Job]:
    return rows(Job, db, f"{_SELECT} WHERE state = 'claimed' AND claimed_until_ms <= ?", now)
