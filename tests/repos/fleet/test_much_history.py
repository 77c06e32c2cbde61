"""A read takes as many of SQLite's steps with much ended work stored as with little."""

import apsw
import pytest

from storage import jobs, leases, queue, runs, schema, tasks
from storage.jobs import Job
from storage.leases import Lease
from storage.queue import Entry
from storage.runs import Run
from storage.tasks import Task

READS = [
    (runs.newest, 1, "another", False, 100),
    (runs.newest, 1, "", True, 100),
    (runs.working_on, 1, "task"),
    (runs.silent_since, 9),
    (tasks.page, 1, "open", True, 0, 100),
    (leases.next_token, 1),
    (leases.active, 1, 9),
    (leases.held_by, "agent:bot", 9),
    (leases.near, 1, ["a/b"], 9),
    (leases.lapsed, 9),
    (jobs.newest, 1, "queued", "", 100),
    (jobs.newest, 1, "succeeded", "another", 100),
    (jobs.unfinished, 1, "another"),
    (jobs.next_available,),
    (jobs.with_lapsed_claim, 9),
    (jobs.has_output_before, 9),
    (queue.waiting, 1, "main"),
    (queue.will_finish, "task"),
]


@pytest.fixture(scope="module")
def databases():
    def with_ended(count):
        db = apsw.Connection("")
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        db.execute(";".join(schema.migrations())).fetchall()
        for number in range(count):
            name = str(number)
            runs.add(db, Run(1, name, "bot", "task", "completed", 1, 1))
            tasks.add(db, 1, Task(name, "done", "", "", 1, 1, "", "[]", ""))
            leases.add(db, 1, Lease(name, "a", "agent:bot", 1, number, 1, end_reason="expired"))
            jobs.add(db, Job(1, name, name, "tests", "", 1, b"", 1, 1, 1, 5, "succeeded"))
            queue.add(db, 1, Entry(number, "main", name, "done", "", 1, task_id="task"))
        return db

    return with_ended(2), with_ended(200)


@pytest.mark.parametrize("read", READS, ids=lambda read: read[0].__name__)
def test_a_read_does_not_walk_what_has_ended(databases, read):
    def steps(db):
        taken = []
        db.set_progress_handler(lambda: bool(taken.append(1)), 1)
        read[0](db, *read[1:])
        return len(taken)

    few, many = map(steps, databases)
    assert 0 < few == many
