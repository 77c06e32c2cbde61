"""A runner's answers to a real server's jobs."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from edge.client.agwp import Client
from edge.client.runner import claim, disk, worker
from edge.client.runner.checkouts import Checkouts
from edge.client.runner.layout import Layout
from edge.client.runner.sandbox import Sandbox
from edge.client.runner.worker import Worker
from edge.common.signing import Signer
from tests.support.checking import ask_for_check, enrolled, eventually, require_check
from tests.support.hosting import land, link_to, propose


@pytest.fixture
def signer(admin, tmp_path):
    land(admin, {"a.txt": b"a\n"})
    return enrolled(admin, tmp_path, "runner")


@pytest.fixture
def link(server):
    with link_to(server) as link:
        yield link


@pytest.fixture
def work(link, signer, tmp_path):
    """Does one job."""
    sandbox = Sandbox(Layout())
    with (
        Client(link.url, key=signer) as client,
        closing(Checkouts(tmp_path, sandbox.owner)) as checkouts,
    ):
        yield lambda digest="": Worker(client, signer, sandbox, checkouts, digest).take_one(5000)


def verdicts(admin, job):
    found = admin.each("Integration.ListAttestations", tree_id=job["validation"]["tree_id"])
    return [attestation["result"] for attestation in found]


def test_the_merged_tree_is_checked_and_its_pass_lets_it_land(admin, signer, work):
    proposal = propose(admin, {"b.txt": b"b\n"})
    land(admin, {"c.txt": b"c\n"})
    require_check(admin, signer, "cat *; echo x >a.txt", {"environment_digest": "gcc-12"})
    job = ask_for_check(admin, proposal)
    work("gcc-12")
    assert job()["result"] | {"duration_ms": 0} == {
        "verdict": "pass",
        "exit_code": 0,
        "duration_ms": 0,
        "output": "a\nb\nc\n",
        "truncated": False,
        "reason": "exited with 0",
    }
    assert admin.call("Integration.Integrate", proposal=proposal)["state"] == "integrated"


def test_a_failing_check_denies_the_landing(admin, signer, work):
    require_check(admin, signer, "! grep bug *")
    job = ask_for_check(admin, proposal := propose(admin, {"b.txt": b"bug\n"}))
    work()
    assert (job()["state"], job()["result"]["output"]) == ("succeeded", "b.txt:bug\n")
    assert admin.call("Integration.Integrate", proposal=proposal)["outcome"]["status"] == "denied"


def test_a_verdict_arrives_whatever_bytes_the_check_wrote(admin, signer, work):
    script = r"perl -e 'print qq(\1) x 50000, map(chr, 0..255), qq(\355\240\200a\0b)'"
    require_check(admin, signer, script)
    job = ask_for_check(admin, propose(admin, {"b.txt": b"b\n"}))
    work()
    assert (verdicts(admin, job()), job()["result"]["output"][-3:]) == (["pass"], "a\ufffdb")


@pytest.mark.parametrize("change", ["stream", "policy"])
def test_a_job_that_no_longer_counts_is_reported_stale(admin, signer, work, change):
    require_check(admin, signer, "true")
    job = ask_for_check(admin, propose(admin, {"b.txt": b"b\n"}))
    if change == "policy":
        require_check(admin, signer, "false")
    else:
        other = admin.call("Proposal.Get", id=propose(admin, {"c.txt": b"c\n"}))["proposal"]
        now = admin.call("Stream.ReadHead", stream="main")
        was = {"expected_version": now["version"], "expected_head": now["head"]}
        admin.call("Stream.CompareAndSwap", stream="main", new_head=other["head"], **was)
    work()
    assert (job()["result"], verdicts(admin, job())) == ({"stale": True}, [])


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"image": "node:22"}, "no image named node:22"),
        ({"entry": {"environment_digest": "gcc-13"}}, "gcc-13, and this runner's is gcc-12"),
    ],
)
def test_what_the_runner_cannot_provide_fails_the_job(admin, signer, work, asked, cause):
    require_check(admin, signer, "true", **asked)
    job = ask_for_check(admin, propose(admin, {"b.txt": b"b\n"}))
    work("gcc-12")
    assert (job()["state"], verdicts(admin, job())) == ("failed", [])
    assert cause in job()["error"]


def test_a_fault_of_the_runners_is_tried_again(admin, signer, work, monkeypatch):
    require_check(admin, signer, "true")
    job = ask_for_check(admin, propose(admin, {"b.txt": b"b\n"}))
    with monkeypatch.context() as patch:
        patch.setattr(worker, "FIRST_RETRY_MS", 1)
        patch.setattr(disk, "RESERVE_BYTES", 2**60)
        work()
    assert (job()["state"], verdicts(admin, job())) == ("queued", [])
    assert "disk" in job()["error"]
    work()
    assert (job()["attempts"], verdicts(admin, job())) == (2, ["pass"])


def test_an_untrusted_runner_says_so_and_leaves_the_job_to_others(admin, signer, work, caplog):
    other = Signer()
    other.identity = signer.identity
    require_check(admin, other, "true")
    job = ask_for_check(admin, propose(admin, {"b.txt": b"b\n"}))
    work()
    assert (job()["state"], verdicts(admin, job())) == ("queued", [])
    assert "does not trust this runner's key" in caplog.text
    assert signer.public_key in caplog.text


def test_a_pattern_can_name_the_runner(admin, signer, work):
    trusted = [{"identity": "service:*", "public_key": signer.public_key}]
    require_check(admin, signer, "true", {"issuers": ["service:ci*"]}, {"trusted_issuers": trusted})
    job = ask_for_check(admin, propose(admin, {"b.txt": b"b\n"}))
    work()
    assert verdicts(admin, job()) == ["pass"]


def test_heartbeats_outlast_a_cut_and_a_cancelled_job_is_stopped(
    admin, signer, work, link, monkeypatch, caplog
):
    monkeypatch.setattr(claim, "HEARTBEAT_SECONDS", 0.05)
    caplog.set_level(logging.INFO, "signalbox")
    require_check(admin, signer, "sleep 25")
    job = ask_for_check(admin, proposal := propose(admin, {"b.txt": b"b\n"}))
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        first = eventually(lambda: job()["claimed_until_ms"])
        eventually(lambda: job()["claimed_until_ms"] > first + 300)
        link.sever()
        eventually(lambda: job()["claimed_until_ms"] > first + 700)
        admin.call("Proposal.Close", id=proposal)
        working.result(timeout=20)
    assert (job()["state"], verdicts(admin, job())) == ("cancelled", [])
    assert "stopped, since it was cancelled" in caplog.text
