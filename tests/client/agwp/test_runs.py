"""A scripted agent's run, against a real server."""

import sys
import threading
import time
from types import SimpleNamespace

import pytest

from edge.client import runs
from edge.client.agwp import AgwpError, Client
from edge.client.runs import Run
from edge.common.signing import Signer
from tests.support.checking import eventually
from tests.support.hosting import admin, land, link_to, propose, server, token_for

__all__ = ["admin", "server"]


@pytest.fixture
def bot(admin):
    admin.call("Agent.Register", name="bot", public_key=Signer().public_key)
    with Client(admin.url, token_for(admin, "agent:bot", "writer"), repo=admin.repo) as client:
        yield client


def test_leases_are_extended_across_a_broken_connection(server, admin, bot, monkeypatch):
    def extended():
        [held] = admin.each("Agent.ListLeases", active_only=True)
        return held["expires_at_ms"] > taken["lease"]["expires_at_ms"] and held

    monkeypatch.setattr(runs, "HEARTBEAT_SECONDS", 0.05)
    lost, now = [], time.time
    with (
        link_to(server) as link,
        Client(link.url, token_for(admin, "agent:bot"), repo=admin.repo) as client,
        Run.start(client, lease_seconds=600, on_loss=lost.append) as run,
    ):
        [taken] = run.lease(["src"])
        link.sever()
        monkeypatch.setattr(runs, "time", SimpleNamespace(time=lambda: now() + 100))
        held = eventually(extended)
    assert (held["id"], held["holder"], lost) == (taken["lease"]["id"], run.identity, [])


@pytest.mark.parametrize(
    ("leave", "status"),
    [(lambda: sys.exit(0), "completed"), (lambda: sys.exit("secret"), "failed")],
)
def test_leaving_ends_the_run_and_opens_its_task(admin, bot, leave, status):
    task = admin.call("Agent.CreateTask", title="Tax")["id"]
    with pytest.raises(SystemExit), Run.start(bot, task):
        leave()
    [ended] = admin.each("Agent.ListRuns")
    assert ended["status"] == status
    assert "secret" not in ended["summary"]
    assert admin.call("Agent.GetTask", id=task)["state"] == "open"


def test_a_wait_for_a_lease_holds_nothing_meanwhile(admin, bot):
    with Run.start(bot) as first, Run.start(bot) as second:
        first.lease(["b"])
        with pytest.raises(AgwpError, match="lease_conflict"):
            second.lease(["a", "b"], wait_seconds=0.05)
        assert [one["scope"] for one in admin.each("Agent.ListLeases", active_only=True)] == ["b"]
        threading.Timer(0.05, first.end).start()
        assert len(second.lease(["a", "b"], wait_seconds=10)) == 2


def test_a_landing_that_is_still_awaited_is_given_as_queued(admin, bot):
    land(admin, {"a": b""})
    with Run.start(bot) as run:
        proposal = propose(run.client, {"b": b""})
        for seconds in (0.05, 0):
            assert run.land(proposal, wait_seconds=seconds)["state"] == "queued"
        admin.call("Proposal.Review", id=proposal, decision="approve")
        admin.call("Integration.RunQueue", stream="main")
        assert run.land(proposal, wait_seconds=10)["state"] == "done"
