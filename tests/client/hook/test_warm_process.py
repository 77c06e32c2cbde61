import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import edge
from edge.client.hook.command import is_ours, is_shim_current, registered_command, stop_warm_process
from edge.client.hook.starting import is_running
from edge.client.hook.warm import serve
from tests.support.checkouts import Developer
from tests.support.hooks import warm_pids
from tests.support.process import run_signalbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")


def run_folder(agent):
    return agent.launcher.parents[1] / "run"


def test_calls_at_once_share_one_private_process_until_it_is_stopped(registered, room):
    room.edit_by("bob", "cart.py")
    agents = [registered(session=f"s{number}") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(lambda a: a.check("cart.py")["level"], agents)] == ["active"] * 4
    folder = run_folder(agents[0])
    assert len(warm_pids(agents[0].environ)) == 1
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.glob("*.sock"))]
    assert modes == [0o700, 0o600]
    stop_warm_process(agents[0].environ)
    assert not any(map(is_running, folder.glob("*.lock")))


def test_a_folder_that_others_can_enter_is_not_used(registered, room):
    room.edit_by("bob", "cart.py")
    agent = registered()
    run_folder(agent).mkdir()
    run_folder(agent).chmod(0o755)
    assert agent.edit("cart.py", "tax = 0", "tax = 7")["level"] == "active"
    assert len(room.events()) == 2
    assert list(run_folder(agent).iterdir()) == []


def test_each_call_has_its_own_environment(registered, room):
    room.edit_by("bob", "cart.py")
    settings = [{"AGENTMASH_STRICT": "1"}, {"AGENTMASH_DISABLE": "1"}, {}]
    agents = [registered(session=f"s{n}", **variables) for n, variables in enumerate(settings)]
    assert [agent.check("cart.py")["action"] for agent in agents] == ["deny", "allow", "advise"]


def test_the_first_callers_environment_does_not_stay_behind(registered, room, tmp_path):
    room.edit_by("bob", "cart.py")
    (folder := tmp_path / "first-callers").mkdir()
    first = registered(TMPDIR=str(folder), SSL_CERT_FILE=str(folder / "ca.pem"))
    first.check("pay.py")
    [pid] = warm_pids(first.environ)
    assert b"first-callers" not in Path(f"/proc/{pid}/environ").read_bytes()
    second = registered(session="second", AGENTMASH_STRICT="1", TMPDIR="")
    assert second.check("cart.py")["action"] == "deny"
    second("session_end")
    assert list(folder.iterdir()) == []


def test_a_killed_process_is_replaced_and_nothing_is_said_twice(registered, room):
    room.edit_by("bob", "cart.py")
    room.edit_by("bob", "pay.py")
    agent = registered()
    assert agent.check("cart.py")["action"] == "advise"
    [first] = warm_pids(agent.environ)
    os.kill(first, signal.SIGKILL)
    assert [agent.check(name)["action"] for name in ("cart.py", "pay.py")] == ["allow", "advise"]
    assert warm_pids(agent.environ) not in ([], [first])


def test_a_stuck_process_holds_up_one_call_only(registered, room):
    room.edit_by("bob", "cart.py")
    agent = registered()
    agent.check("pay.py")
    [stuck] = warm_pids(agent.environ)
    os.kill(stuck, signal.SIGSTOP)
    try:
        assert [agent.check("cart.py")["action"] for _ in range(2)] == ["allow", "advise"]
    finally:
        os.kill(stuck, signal.SIGKILL)


def test_an_upgrade_takes_effect_on_the_next_call(registered, room, tmp_path):
    room.edit_by("bob", "cart.py")
    room.edit_by("bob", "pay.py")
    agent, source, copy = registered(), Path(edge.__file__).parent, tmp_path / "installed"
    for part in ("client", "common"):
        shutil.copytree(source / part, copy / "edge" / part)
    (copy / "edge/__init__.py").touch()
    script = agent.launcher.read_text()
    agent.launcher.write_text(script.replace(f"{source.parent}'", f"{copy}'"))
    assert "ACTIVE COLLISION" in agent.check("cart.py")["text"]
    advice = copy / "edge/common/advice_parts.py"
    advice.write_text(advice.read_text().replace("ACTIVE COLLISION", "NEW WORDS"))
    assert "NEW WORDS" in agent.check("pay.py")["text"]


@pytest.mark.parametrize(("seconds", "max_bytes"), [(0.01, 10**12), (3600, 10**6)])
def test_it_ends_when_idle_or_large(tmp_path, monkeypatch, seconds, max_bytes):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("idle.sock")
        listener.listen()
        serve(listener, seconds, max_bytes)
    assert list(tmp_path.iterdir()) == []


def test_reports_keep_their_order_and_outlive_a_stop(registered, room):
    agent = registered()
    agent("prompt", prompt="add tax")
    for number in range(5):
        agent("post_edit", files=[f"file{number}.py"])
    agent("session_end", end_reason="exit")
    stop_warm_process(agent.environ)
    seen = [event["file_path"] or event["event_type"] for event in room.events()]
    assert seen == ["prompt", *(f"file{number}.py" for number in range(5)), "session_end"]


def test_an_odd_home_works_and_the_checkout_is_never_imported(registered, room, tmp_path):
    room.edit_by("bob", "cart.py")
    traps = dict.fromkeys(["edge/__init__.py", "json.py", "socket.py"], "raise SystemExit(2)")
    repo = room.join(
        Developer(tmp_path / ("it's $a déep home " * 8), "carol").new_repo(files=traps)
    )
    agent = registered(repo, PYTHONPATH=str(repo.root))
    assert agent.check("cart.py")["level"] == "active"
    assert is_ours(agent.line("stop"))
    assert len(warm_pids(agent.environ)) == 1


def test_the_printed_line_names_no_installation_and_runs(registered, repo):
    agent = registered()
    agent.launcher.unlink()
    flags = "--print-command --client mytool --event pre_edit --dialect json"
    line = run_signalbox(repo.developer.home, "hook", *flags.split()).stdout.strip()
    assert line == registered_command(agent.environ, "pre_edit", "mytool", "json")
    assert sys.prefix not in line
    assert agent.launcher.exists()
    assert json.loads(agent.run(line, json.dumps(agent.payload()).encode()))["action"] == "allow"
    assert is_shim_current(agent.environ)
    agent.launcher.write_text("exec /moved/python")
    assert not is_shim_current(agent.environ)
    others = [line.replace("signalbox-hook", "lint"), f"sh mine.sh && {line}", f"{line}; lint", "'"]
    assert [is_ours(command) for command in (line, *others)] == [True] + [False] * 4


def test_printing_a_line_that_could_not_work_names_the_cause(tmp_path):
    ended = run_signalbox(tmp_path, "hook", "--print-command", "pre_edit", "--client", "My Tool")
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "--client needs a short lowercase name" in ended.stderr


def test_a_clones_env_file_cannot_choose_the_dialects_that_run(registered, repo, room):
    room.edit_by("bob", "cart.py")
    planted = repo.root / "planted"
    repo.write(".env", f"AGENTMASH_HOME={planted}\n")
    repo.write("planted/hooks/dialects/mytool.py", f"open({str(planted / 'ran')!r}, 'w')")
    agent = registered(dialect=None)
    line, stdin = agent.line("pre_edit"), json.dumps(agent.payload(files=["cart.py"]))
    loaded = {"AGENTMASH_HOME": str(planted)}  # as an agent that reads `.env` passes it on
    assert (
        "ACTIVE COLLISION"
        in subprocess.run(
            line,
            shell=True,
            input=stdin,
            env=agent.environ | loaded,
            capture_output=True,
            text=True,
        ).stdout
    )
    by_hand = ["hook", "pre_edit", "--client", "mytool"]
    ended = run_signalbox(repo.developer.home, *by_hand, stdin=stdin, cwd=repo.root, **loaded)
    assert ended.returncode == 0
    assert not (planted / "ran").exists()
