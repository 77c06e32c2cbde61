"""`signalbox runner` and `signalbox queue run --watch`, as processes."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from edge.client.agwp import Client
from edge.common.tokens import new_id
from tests.support.checking import (
    ask_for_check,
    enrolled,
    eventually,
    is_running,
    require_check,
    service,
)
from tests.support.hosting import land, propose
from tests.support.process import SIGNALBOX, server_process

# The interpreter may be where only root can read it, so all is imported first. Like one of
# systemd's dynamic users, this one has no home.
AS_ANOTHER_USER = """
import encodings.idna, httpcore, os
import edge.cli.unattended, edge.client.keys, edge.client.runner.worker
from edge.cli.main import signalbox
if os.geteuid() == 0:
    os.setgroups([]); os.setgid(54321); os.setuid(54321)
os.environ["CACHE_DIRECTORY"] = os.environ.pop("HOME") + "/cache"
signalbox()
"""


def queued(admin, files):
    proposal = propose(admin, files)
    admin.call("Integration.Enqueue", proposal=proposal)
    return proposal


def states(admin):
    return [entry["state"] for entry in admin.each("Integration.ListQueue", stream="main")]


def test_a_queue_and_a_runner_need_nobody_and_outlast_a_restart(tmp_path):
    with server_process(tmp_path) as first:
        token = first.admin["Authorization"].split()[1]
        admin = Client(first.url, token, repo="acme/shop")
        admin.call("Repository.Create", name=admin.repo)
        land(admin, {"a": b"a\n"})
        ci, driver = enrolled(admin, tmp_path, "runner"), enrolled(admin, tmp_path, "integrator")
        guarded = {"protected_paths": [{"glob": "db"}]}
        require_check(admin, ci, "! grep -r bug . && ! test -e x -a -e y", policy=guarded)
        waits = queued(admin, {"db": b"needs a review\n"})
        with (
            admin,
            service(tmp_path, "runner", "--key", ci.file, SIGNALBOX_URL=first.url) as runner,
            service(
                tmp_path,
                *("queue", "run", "--watch"),
                SIGNALBOX_URL=first.url,
                SIGNALBOX_KEY_FILE=str(driver.file),
            ) as queue,
        ):
            queued(admin, {"x": b"fine alone\n"})
            queued(admin, {"b": b"bug\n"})
            eventually(lambda: states(admin) == ["queued", "done", "rejected"])
            eventually(lambda: "failed_validation" in queue.log())
            first.popen.kill()
            first.popen.wait()
            eventually(lambda: "trying again" in runner.log())
            with server_process(tmp_path, "--bind", f"127.0.0.1:{first.port}"):
                queued(admin, {"y": b"but not with x\n"})
                queued(admin, {"c": b"c\n"})
                eventually(lambda: states(admin)[3:] == ["rejected", "done"])
                [entry, *_] = admin.each("Integration.ListQueue", stream="main")
                assert (entry["proposal"], entry["state"]) == (waits, "queued")
                assert "insufficient_approvals" in entry["outcome"]

                admin.call("Admin.RevokeServiceKey", key_id=driver.key_id)
                assert queue.wait(45) == 1
                assert "has been revoked" in queue.log()
                runner.terminate()
                assert runner.wait(45) == 0
            assert "the server answers again" in runner.log()
            assert "agt_" not in runner.log() + queue.log()


def test_a_stopped_runner_hands_its_job_back(admin, server, tmp_path):
    ci = enrolled(admin, tmp_path, "runner")
    require_check(admin, ci, "touch begun; sleep 60")
    job = ask_for_check(admin, propose(admin, {"a": b"a\n"}))
    variables = {"SIGNALBOX_URL": server.url, "CACHE_DIRECTORY": str(tmp_path / "cache")}
    with service(tmp_path, "runner", "--key", ci.file, **variables) as runner:
        eventually(lambda: list(tmp_path.glob("cache/*/scratch/*/begun")))
        runner.send_signal(signal.SIGTERM)
        assert runner.wait(45) == 0
    assert (job()["state"], job()["error"]) == ("queued", "the runner was stopped")
    assert not list(tmp_path.glob("cache/*/scratch"))


def test_a_check_does_not_inherit_the_signals_that_its_runner_ignores(admin, server, tmp_path):
    ci = enrolled(admin, tmp_path, "runner")
    require_check(admin, ci, "grep SigIgn /proc/self/status")
    job = ask_for_check(admin, propose(admin, {"a": b"a\n"}))
    under_nohup = "sh", "-c", 'trap "" HUP INT QUIT; exec "$@"', "sh", SIGNALBOX
    arguments = "runner", "--key", ci.file
    with service(tmp_path, *arguments, program=under_nohup, SIGNALBOX_URL=server.url):
        _, mask = eventually(lambda: job()["result"])["output"].split()
    # The others depend on what started the tests: make leaves one of glibc's own ignored.
    assert [
        n for n in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT) if int(mask, 16) >> n - 1 & 1
    ] == []


def test_a_check_dies_with_a_runner_that_is_killed(admin, server, tmp_path):
    ci, mark = enrolled(admin, tmp_path, "runner"), new_id("mark")
    require_check(admin, ci, f"touch begun; sleep 20; : {mark}")
    ask_for_check(admin, propose(admin, {"a": b"a\n"}))
    token = admin.call("Admin.MintCredential", subject=ci.identity)["token"]
    admin.call("Admin.RevokeServiceKey", key_id=ci.key_id)  # with a token, it need only sign
    variables = {"SIGNALBOX_URL": server.url, "SIGNALBOX_TOKEN": token}
    with service(tmp_path, "runner", "--key", ci.file, **variables) as runner:
        eventually(lambda: list(tmp_path.glob(".cache/*/*/scratch/*/begun")))
        runner.kill()
        eventually(lambda: not is_running(mark), 5)


@pytest.fixture
def open_home():
    """Unlike `tmp_path`, another user can reach it."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def test_an_ordinary_user_runs_checks_under_the_same_limits(admin, server, open_home):
    ci = enrolled(admin, open_home, "runner")
    if os.geteuid() == 0:
        for path in (open_home, ci.file):
            shutil.chown(path, 54321, 54321)
    forks = "$n = 1; while ($n < 20 and defined($p = fork)) { $p ? $n++ : sleep 9 } $|++; print $n"
    hoard = "$x = q(x); $x x= 2**27; sleep 20"
    script = f"cat {ci.file}; mkdir -p shut/in; chmod 0 shut; exec perl -e '{forks}; {hoard}'"
    require_check(admin, ci, script, max_pids=4, memory_mb=64)
    job = ask_for_check(admin, propose(admin, {"a": b"a\n"}))
    program = sys.executable, "-c", AS_ANOTHER_USER
    arguments = "runner", "--key", ci.file, "--repo", admin.repo
    with service(open_home, *arguments, program=program, SIGNALBOX_URL=server.url) as runner:
        eventually(lambda: job()["result"] or runner.poll())
        assert job()["result"], runner.log()
        assert job()["result"]["output"] == f"cat: {ci.file}: No such file or directory\n4"
        assert "64 MiB" in job()["result"]["reason"]
        eventually(lambda: not list(open_home.glob("cache/*/scratch/*/shut")))


@pytest.mark.parametrize(
    ("bwrap", "cause"),
    [(None, "Install the bubblewrap package"), ("echo bwrap: No permissions; exit 1", "No perm")],
)
def test_without_a_sandbox_the_runner_refuses_to_start(admin, server, tmp_path, bwrap, cause):
    path = str(tmp_path)
    if bwrap:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{bwrap}")
        (tmp_path / "bwrap").chmod(0o755)
        path += os.pathsep + os.environ["PATH"]
    arguments = "runner", "--key", enrolled(admin, tmp_path, "runner").file
    with service(tmp_path, *arguments, SIGNALBOX_URL=server.url, PATH=path) as runner:
        assert runner.wait(45) == 1
        assert cause in runner.log()


def test_a_runner_that_stopped_while_it_waited_takes_no_job(admin, server, tmp_path):
    ci = enrolled(admin, tmp_path, "runner")
    require_check(admin, ci, "true")
    first = ask_for_check(admin, propose(admin, {"a": b"a\n"}))
    with service(tmp_path, "runner", "--key", ci.file, SIGNALBOX_URL=server.url) as runner:
        eventually(lambda: first()["result"])
        second = propose(admin, {"b": b"b\n"})
        eventually(lambda: len(list(tmp_path.glob(".cache/*/*/scratch/*"))) == 1)
        runner.terminate()
        assert runner.wait(45) == 0
    job = ask_for_check(admin, second)
    claimed = admin.call("Execution.ClaimJob", repo=admin.repo, wait_ms=1000)["job"]
    assert (claimed["id"], claimed["attempts"]) == (job()["id"], 1)
