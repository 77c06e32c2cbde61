"""The commands for keys, jobs and checks, against a real server."""

import json
import os

import pytest
from click.testing import CliRunner

from edge.cli.main import signalbox
from edge.client.agwp import Client
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json
from tests.support.checking import enrolled, require_check
from tests.support.hosting import admin, land, propose, server
from tests.support.process import clean_environment

__all__ = ["admin", "server"]


@pytest.fixture
def run(server, admin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = clean_environment(tmp_path, SIGNALBOX_URL=server.url, SIGNALBOX_TOKEN=server.token)

    def run(line, status=0, **variables):
        words = line.split() + ["--repo", admin.repo] * (not line.startswith(("key", "runner")))
        environ = dict.fromkeys(os.environ) | own | {"NO_COLOR": "1"} | variables
        result = CliRunner().invoke(signalbox, words, None, environ, False, color=True)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run


def test_one_command_makes_a_key_enrols_it_and_gives_the_policys_entry(run, admin):
    line = f"key enrol ci ci.key --role runner --repo {admin.repo}"
    said, public_key = run(line), run("key show ci.key").strip()
    assert json.loads(said.splitlines()[-1]) == {"identity": "service:ci", "public_key": public_key}
    assert f"service:ci has runner on {admin.repo}." in said
    assert run(line) == said
    [key] = (key for key in run("key list --json")["keys"] if key["subject"] == "service:ci")
    assert key["scope"]["repos"] == [admin.repo]
    run(f"key revoke {key['id']}")
    assert public_key not in run("key list")
    assert public_key in run("key list --include-revoked")


def test_a_public_key_is_enough_to_enrol(run, tmp_path):
    public_key = run("key create far.key").strip()
    assert "was left as it is" in run("key create far.key", 1)
    assert run(f"key enrol far {public_key.upper()} --json")["key"]["public_key"] == public_key
    assert "public_key" in run(f"key enrol far {public_key[:-3]}", 1)
    assert [path.name for path in tmp_path.iterdir()] == ["far.key"]
    assert "lost.key: No such file" in run("key show lost.key", 1)


def test_a_failed_check_is_shown_safely_and_can_be_run_again(run, admin, tmp_path):
    ci = enrolled(admin, tmp_path, "runner")
    require_check(admin, ci, "false")
    proposal = propose(admin, {"a": b"a"})
    [job] = run(f"proposal check {proposal} --json")["jobs"]
    assert f"pending (signalbox job show {job['id']})" in run(f"proposal show {proposal}")
    asked = {name: job["validation"][name] for name in ("tree_id", "check", "policy_version")}
    verdict = pb.Attestation(id="one", result="fail", issuer=ci.identity, issued_at_ms=1, **asked)
    output = "\x1b[31mred\x1b[0m \x1b]0;owned\x07\rstate  succeeded\nVec<T>"
    with Client(admin.url, key=ci, repo=admin.repo) as runner:
        runner.call("Execution.ClaimJob", repo=admin.repo)
        runner.call(
            "Execution.CompleteJob",
            job_id=job["id"],
            attestation=to_json(ci.attest(verdict)),
            result={"verdict": "fail", "output": output, "truncated": True, "duration_ms": 1500},
        )
    assert run("job list").splitlines()[1].split()[:5] == [
        job["id"],
        "tests",
        proposal,
        "succeeded",
        "fail",
    ]
    assert run(f"job show {job['id']}").endswith(
        "The end of its output:\n    red \\x1b]0;owned\\x07\\rstate  succeeded\n    Vec<T>\n"
    )
    said = run(f"proposal recheck {proposal} tests -m flaky")
    assert said == f"Voided one. It runs again as {job['id']}.\n"
    assert run("job list --state queued --json")["jobs"][0]["id"] == job["id"]


def test_the_queue_says_what_waits_and_takes_a_fencing_token(run, admin, tmp_path):
    land(admin, {"a": b"a"})
    lease = admin.call("Agent.AcquireLease", scope="a", exclusive=True, ttl_ms=60_000)["lease"]
    run(f"queue add {(proposal := propose(admin, {'a': b'b'}))}")
    admin.call("Integration.RunQueue", stream="main", keep_waiting=True)
    heading, row = run("queue list").splitlines()
    assert row[heading.index("WAITING SINCE") :].startswith("20")
    assert row.endswith("(lease)")
    run(f"queue add {proposal} --fencing-token {lease['fencing_token']}")
    driver = enrolled(admin, tmp_path, "integrator")
    assert "integrated as" in run(f"queue run --key {driver.file}", SIGNALBOX_TOKEN=None)
    assert admin.call("Stream.Reflog", stream="main")["entries"][0]["actor"] == driver.identity


def test_the_runner_explains_a_wrong_command_line(run):
    assert "signalbox key enrol" in run("runner", 2)
    assert "expected NAME=FOLDER" in run("runner --key k --image node", 2)
    assert "does not exist" in run("runner --key k --image node=/no/such", 2)
