"""The commands for agents, runs, tasks, leases and provenance, against a real server."""

import hashlib
import re
import subprocess
from pathlib import Path

import pytest

from tests.cli.test_repositories import HOSTILE, clone, run
from tests.support.hosting import admin, propose, server, token_for
from tests.support.process import SIGNALBOX

__all__ = ["admin", "clone", "run", "server"]

GUIDE = Path(__file__).parents[2] / "docs/fleet-commands.md"


@pytest.fixture
def bot(run, admin, tmp_path):
    """What a registered agent has in its environment."""
    run("agent register bot", key := tmp_path / "bot.key")
    token = token_for(admin, "agent:bot", "writer")
    return {"SIGNALBOX_TOKEN": token, "SIGNALBOX_KEY_FILE": str(key)}


def new_task(run, *more):
    return run("task create --json", *more)["id"]


def test_the_guide_runs_as_it_is_written(clone, admin):
    [script] = re.findall(r"```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    script = script.replace("acme/shop", admin.repo)
    environ = clone.environ | {"PATH": f"{Path(SIGNALBOX).parent}:{clone.environ['PATH']}"}
    ended = subprocess.run(
        ["bash", "-ec", script], cwd=clone.root, env=environ, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    [task] = admin.each("Agent.ListTasks", state="in_progress")
    [entry] = admin.each("Integration.ListQueue", stream="main")
    [signed] = admin.each("Agent.ListProvenance", changeset=entry["proposal"])
    assert (signed["verified"], signed["record"]["task_id"]) == (True, task["id"])
    admin.call("Proposal.Review", id=entry["proposal"], decision="approve")
    assert admin.call("Integration.RunQueue", stream="main")["processed"][0]["state"] == "done"
    assert admin.call("Agent.GetTask", id=task["id"])["state"] == "done"


def test_an_agent_keeps_its_key_unless_it_is_replaced(run, tmp_path):
    first = run("agent register --json bot", tmp_path / "a.key")["public_key"]
    assert run("agent register --json agent:bot", first)["public_key"] == first
    assert "--replace changes them" in run("agent register bot", tmp_path / "b.key", status=1)
    assert "64 hex digits" in run("agent register bot", first[:-2], status=1)
    second = run("agent register --json --replace bot", tmp_path / "b.key")["public_key"]
    assert first != second in run("agent list")


def test_tasks_become_ready_in_order(run):
    first = new_task(run, "Add tax", "--scope", "src/tax.py")
    second = new_task(run, "Show tax", "--after", first)
    assert re.search(f"{first} +ready.*\n{second} +waiting", run("task list"))
    assert f"{first} (ready): Add tax" in run("task show", second)
    assert "cycle" in run("task depend", first, "--on", second, status=1)
    assert "There are more" in run("task list --limit 1")
    assert run("task finish", first) == f"{first} is done.\n"
    assert [task["id"] for task in run("task list --json --state ready")["tasks"]] == [second]
    assert "is waiting" in run("task depend", second, "--on", new_task(run, "Round"))
    assert run("task finish --json --cancel", second)["state"] == "cancelled"
    assert len(run("task list --json")["tasks"]) == 1
    assert len(run("task list --json --state all")["tasks"]) == 3


def test_finishing_a_run_frees_its_leases_and_its_task(run, bot):
    task = new_task(run, "Add tax")
    assert "name an AGENT" in run("run start", status=2)
    as_run = bot | {"SIGNALBOX_RUN": run("run start --json --task", task, **bot)["run_id"]}
    assert run("lease acquire --json src", **as_run)["lease"]["task_id"] == task
    assert "is running" in run("run heartbeat", **as_run)
    assert "No run has been silent" in run("run reap --silent-for 30s")
    assert "at least 30s" in run("run reap --silent-for 5", status=2)
    assert task in run("run list")

    assert "has failed" in run("run finish --failed -m gave-up", **as_run)
    assert "failed at" in run("run heartbeat", status=1, **as_run)
    assert "gave-up" in run("run list --all --agent bot")
    assert "run_ended" in run("lease list --all")
    assert run("task show --json", task)["state"] == "open"
    run("run finish --keep-task", run("run start bot --json --task", task)["run_id"])
    assert run("task show --json", task)["owner"] == "agent:bot"


def test_a_credential_for_a_run_ends_with_it(run, bot):
    run_id = run("run start --json bot")["run_id"]
    as_run = {"SIGNALBOX_TOKEN": run("credential mint --json --run", run_id)["token"]}
    assert run("lease acquire --json a", **as_run)["lease"]["holder"] == f"agent:bot#{run_id}"
    run("run finish", run_id)
    assert "unauthenticated" in run("lease list", status=1, **as_run)
    assert "no such run is running" in run("credential mint --run", run_id, status=1)


def test_a_lease_is_refused_extended_and_released(run, bot):
    held = run("lease acquire --json --ttl 5 src/pay", **bot)["lease"]
    assert held["expires_at_ms"] - held["acquired_at_ms"] == 300_000
    assert "agent:bot holds an exclusive lease" in run("lease acquire src", status=1)
    assert "agent:bot has src/pay (exclusive)" in run("lease acquire --soft src")
    longer = run("lease extend --json --ttl 2h", held["id"], **bot)
    assert longer["expires_at_ms"] >= held["acquired_at_ms"] + 7_200_000
    assert "at most 24h" in run("lease extend --ttl 2d", held["id"], status=2)
    run("lease release", held["id"])
    assert "was ended by an operator at" in run("lease extend", held["id"], status=1, **bot)
    assert [one["scope"] for one in run("lease list --json")["leases"]] == ["src"]


def test_a_scope_starts_in_the_folder_where_it_is_typed(run, clone, admin, tmp_path):
    folder = clone.write("src/pay/tax.py", "").parent
    typed = ["tax.py", "../*.py", "..\\cart.py", ".", "../..", "/docs", "*/", folder / "x"]
    flags = [word for scope in typed for word in ("--scope", scope)]
    assert run("task create --json Tax", *flags, cwd=folder)["scope"] == [
        *("src/pay/tax.py", "src/*.py", "src/cart.py", "src/pay", "**", "/docs", "src/pay/*/"),
        "src/pay/x",
    ]
    away = run(f"lease acquire --json --repo {admin.repo} tax.py", cwd=tmp_path)
    assert away["lease"]["scope"] == "tax.py"
    assert "`..` component" in run("lease acquire ../other", status=1)


def test_provenance_is_signed_by_the_agent_and_lapses_with_its_key(run, admin, bot, tmp_path):
    proposal = propose(admin, {"b.txt": b"b\n"})
    assert "No agent has signed" in run("provenance list", proposal)
    key_only = {"SIGNALBOX_KEY_FILE": bot["SIGNALBOX_KEY_FILE"]}
    assert "only an agent signs" in run("provenance sign", proposal, status=1, **key_only)
    flags = "--model m1 --prompt - --check pytest --parameter seed 7 --json"
    record = run(f"provenance sign {flags}", proposal, stdin="Add b", **bot)["record"]
    assert record["prompt_digest"] == f"sha256:{hashlib.sha256(b'Add b').hexdigest()}"
    assert (record["checks_run"], record["parameters"]) == (["pytest"], {"seed": "7"})
    assert re.search("verified +yes", run("provenance list", proposal))
    run("agent register --replace bot", tmp_path / "new.key")
    assert re.search("verified +no", run("provenance list", proposal))


def test_others_text_cannot_drive_the_terminal(run, admin, bot):
    first = new_task(run, HOSTILE, "--description", HOSTILE)
    second = new_task(run, "Next", "--after", first)
    run("run finish -m", HOSTILE, run("run start --json", **bot)["run_id"])
    run("lease acquire", "a\u202eb\x9b")
    text = ["--model", HOSTILE, "-m", HOSTILE, "--parameter", HOSTILE, HOSTILE, "--input", HOSTILE]
    run("provenance sign", *text, **bot)
    lines = ["task list", f"task show {first}", f"task show {second}", "run list --all"]
    for line in [*lines, "provenance list"]:
        assert "owned" in run(line)
    for line in [*lines, "provenance list", "lease list"]:
        assert not set(run(line)) & set("\x1b\x07\x9b\u202e\r"), line


def test_help_tells_agent_from_agents(run):
    assert "`signalbox agents`" in " ".join(run("agent --help").split())
    assert "`signalbox agent`" in " ".join(run("agents --help").split())
