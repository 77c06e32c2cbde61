"""What makes the queue's watcher call the server, and what does not."""

import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from edge.client import queue_watch
from edge.client.agwp import AgwpError, Client
from edge.common.tokens import new_id
from tests.support.checking import enrolled, eventually, require_check
from tests.support.hosting import land, propose, token_for


@contextmanager
def watching(admin, signer, repo=""):
    """Gives the streams that it has run, in order."""
    runs = []

    class Counting(Client):
        def call(self, operation, /, **fields):
            answer = super().call(operation, **fields)
            if operation == "Integration.RunQueue":
                runs.append(fields["stream"])
            return answer

    with ThreadPoolExecutor() as pool:
        watch = pool.submit(
            queue_watch.watch_queues, lambda: Counting(admin.url, key=signer), repo, ""
        )
        try:
            yield runs
        finally:
            admin.call("Admin.RevokeServiceKey", key_id=signer.key_id)
        assert watch.exception(20).code == "unauthenticated"


def queued(admin, files, **fields):
    return admin.call("Integration.Enqueue", proposal=propose(admin, files, **fields))["proposal"]


def has_landed(admin, proposal):
    return admin.call("Proposal.Get", id=proposal)["proposal"]["state"] == "integrated"


def test_its_own_events_and_idle_streams_cost_no_runs(admin, tmp_path, caplog):
    caplog.set_level(logging.INFO, "signalbox")
    land(admin, {"a": b"a"})
    admin.call("Stream.Create", name="idle", from_rev="main")
    signer = enrolled(admin, tmp_path, "integrator")
    require_check(admin, signer, "true")
    proposal = queued(admin, {"b": b"b"})
    with watching(admin, signer) as runs:
        eventually(lambda: len(runs) == 2)
        other = admin.call("Proposal.Get", id=propose(admin, {"c": b"c"}))["proposal"]
        time.sleep(0.3)
        assert runs == ["idle", "main"]
        admin.call("Proposal.Review", id=proposal, decision="comment", body="Hm")
        eventually(lambda: runs[2:] == ["main"])
        admin.call("Proposal.Update", id=proposal, new_head=other["head"])
        eventually(lambda: len(list(admin.each("Execution.ListJobs"))) == 2)
    assert caplog.text.count(proposal) == 1  # a new candidate is no news


def test_an_approval_or_an_ended_lease_lands_what_waited_for_it(admin, tmp_path):
    land(admin, {"a": b"a"})
    policy = json.dumps({"protected_paths": [{"glob": "db"}]})
    admin.call("Admin.SetPolicy", stream="main", document=policy)
    with (
        watching(admin, enrolled(admin, tmp_path, "integrator"), admin.repo),
        Client(admin.url, token_for(admin, "user:bo", "writer", "reviewer"), repo=admin.repo) as bo,
    ):
        bo.call("Agent.AcquireLease", scope="a", exclusive=True, ttl_ms=400)
        guarded, leased = queued(admin, {"db": b"b"}), queued(admin, {"a": b"b"})
        eventually(lambda: has_landed(admin, leased), 10)
        assert not has_landed(admin, guarded)
        bo.call("Proposal.Review", id=guarded, decision="approve")
        eventually(lambda: has_landed(admin, guarded), 10)


def test_it_finds_new_repositories_and_streams(admin, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(queue_watch, "TIMER_SECONDS", 0.1)
    signer, only_read = enrolled(admin, tmp_path, "reader"), admin.repo
    with watching(admin, signer):
        eventually(lambda: "left alone" in caplog.text)
        admin.repo = admin.call("Repository.Create", name=new_id("acme/new"))["name"]
        admin.call("Admin.GrantRole", subject=signer.identity, role="integrator", repo=admin.repo)
        first = queued(admin, {"a": b"a"})
        eventually(lambda: has_landed(admin, first))
        admin.call("Stream.Create", name="next", from_rev="main")
        second = queued(admin, {"b": b"b"}, stream="next")
        eventually(lambda: has_landed(admin, second))
    assert caplog.text.count(f"{only_read}: left alone") == 1


def test_a_named_repository_that_it_may_not_drive_is_an_error(admin, tmp_path):
    signer = enrolled(admin, tmp_path, "reader")
    with pytest.raises(AgwpError, match=r"queue\.run"):
        queue_watch.watch_queues(lambda: Client(admin.url, key=signer), admin.repo, "")
