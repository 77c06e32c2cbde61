"""Hosted work through the hook, the commands and MCP."""

import json
import re
from itertools import islice

import httpx
import pytest

from edge.client.agwp import Client
from edge.client.watch_lines import line_for
from edge.common.times import HOUR
from tests.client.mcp.test_tools import agent_in
from tests.support.everyday import clone, repo, room, run, server
from tests.support.hooks import Agent
from tests.support.hosting import land, propose, token_for

__all__ = ["clone", "repo", "room", "run", "server"]


@pytest.fixture
def admin(server, room):
    token = server.admin["Authorization"].removeprefix("Bearer ")
    with Client(server.url, token, repo=room.made["repo"]) as client:
        client.call("Repository.Create", name=client.repo)
        yield client


@pytest.fixture
def lease(admin):
    """Of agent:builder, on a task."""
    task = admin.call("Agent.CreateTask", title="Add tax")["id"]
    with Client(admin.url, token_for(admin, "agent:builder", "writer"), repo=admin.repo) as agent:
        terms = {"scope": "src/**", "exclusive": True, "ttl_ms": HOUR, "task_id": task}
        return agent.call("Agent.AcquireLease", **terms)["lease"]


@pytest.fixture
def alice(repo):
    agent = Agent(repo)
    yield agent
    assert agent.failures == []


@pytest.fixture
def hosted(repo, admin, server):
    """Alice's checkout, with `main` pushed. Her Git is the admin."""
    repo.git("config", "http.extraHeader", f"Authorization: {server.admin['Authorization']}")
    repo.git("remote", "add", "origin", f"{server.url}/git/{admin.repo}.git")
    repo.git("push", "origin", "main")
    return repo


def test_the_hook_tells_of_each_piece_of_work_once(alice, admin, lease):
    told = alice.check("src/cart.py")
    assert (told["action"], told["level"]) == ("advise", "active")
    assert told["text"].count("agent:builder") == 1
    assert "will not land while it is held" in told["text"]
    assert alice.check("src/cart.py")["action"] == "allow"
    for content in (b"1", b"2"):
        assert propose(admin, {"src/cart.py": content}) in alice.check("src/cart.py")["text"]


def test_strict_mode_stops_an_edit_under_an_exclusive_lease_only(alice, admin, room, lease):
    room.admin("POST", "/rooms/settings", strict=True)
    propose(admin, {"README.md": b"shop"})
    assert alice.check("README.md")["action"] == "advise"
    denial = alice.check("src/cart.py")
    assert (denial["action"], alice.check("src/cart.py")) == ("deny", denial)
    command = re.search(r"`(echo .*?)`", denial["text"])[1]
    alice.shell(command.replace("REASON", "builder is done soon, so I prepare my change meanwhile"))
    assert alice.edit("src/cart.py", "1", "2")["action"] == "allow"
    assert "[overrode agent:builder: " in room.read("/events")["events"][0]["change_summary"]


@pytest.mark.parametrize("dialect", ["json", "opencode"])
def test_news_of_a_landing_reaches_an_agent_that_was_just_warned(alice, admin, room, repo, dialect):
    alice.dialect = dialect
    repo.git("switch", "-c", "fees")
    alice.edit("src/cart.py", "1", "2")
    room.edit("bob", "README.md")
    assert "bob" in alice.check("README.md")["text"]
    land(admin, {"src/cart.py": b"new"})
    assert "It changed src/cart.py, which you have also" in alice.check("README.md")["text"]
    assert alice.check("README.md")["action"] == "allow"


def test_a_proposal_or_landing_that_is_in_your_history_is_not_news(alice, admin, hosted):
    alice.edit("src/cart.py", "1", "2")
    land(admin, {"src/cart.py": b"new"})
    proposal = propose(admin, {"README.md": b"shop"})
    hosted.git("fetch", "origin", f"refs/proposals/{proposal}")
    hosted.git("reset", "--hard", "FETCH_HEAD")
    assert alice.check("README.md")["action"] == "allow"


def test_check_and_status_show_it(repo, run, admin, lease):
    proposal = propose(admin, {"src/cart.py": b"1"}, title="Tax")
    checked = run("check", "src/cart.py", "--exit-code")
    assert checked.exit_code == 3
    assert re.findall(r"\[AgentMash: (.*?)]", checked.stdout) == [
        "EXCLUSIVE LEASE",
        "PARALLEL EDIT",
    ]
    assert run("status").stdout.split("\n\n")[2].splitlines() == [
        "Leases, proposals and workspaces:",
        f"- bootstrap-admin has proposal {proposal} for main: src/cart.py, under a minute ago; "
        'title "Tax"',
        '- agent:builder holds an exclusive lease on "src/**", with 60 min left; task "Add tax"',
    ]


def test_watch_gives_a_line_for_each_change(admin, room, lease):
    proposal = propose(admin, {"README.md": b"shop"}, title="Tax")
    admin.call("Agent.ReleaseLease", lease_id=lease["id"])
    url = f"{room.url}/api/v1/stream?last_event_id=0&room={room.key}"
    with httpx.stream("GET", url, trust_env=False, verify=False) as stream:
        frames = (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))
        lines = [line[:4] for line in islice(filter(None, map(line_for, frames)), 4)]
    assert [lines[0], *lines[2:]] == [
        ("agent:builder", "leased", '"src/**", exclusive', 'task "Add tax"'),
        ("bootstrap-admin", "proposed", f"proposal {proposal} for main: README.md", 'title "Tax"'),
        ("agent:builder", "lost", '"src/**", exclusive', "an operator ended the lease"),
    ]


async def test_mcp_lists_it(repo, room, admin, lease):
    proposal = propose(admin, {"docs/tax.md": b"1"})
    room.edit("bob")
    async with agent_in(repo) as ask:
        assert "will not land" in await ask("check_before_edit", path="src/cart.py")
        assert proposal in await ask("who_is_working_on_what")
        in_src, in_docs = [await ask("has_anyone_touched", path=path) for path in ("src", "docs")]
        contested = await ask("list_contested_files")
    assert ("exclusive lease" in in_src, proposal in in_src) == (True, False)
    assert ("exclusive lease" in in_docs, proposal in in_docs) == (False, True)
    assert (
        "edits by bob, the last under a minute ago; also in agent:builder's exclusive" in contested
    )


def test_what_repo_create_says_to_run_joins_its_room(server, clone, room, run):
    room.sign_in(clone, "admin")
    said = run("repo", "create", "acme/new").stdout
    clone.git(*re.search(r"git (remote add .*)", said)[1].split())
    assert "&& signalbox init" in said
    assert json.loads(run("init", "--no-connect", "--json").stdout)["outcome"] == "found"
    assert "mash_" in run(*re.search(r"signalbox (room .*)", said)[1].split()).stdout


@pytest.mark.parametrize("by", ["the agent", "hand"])
def test_a_landing_settles_a_branch_with_no_git_hook(alice, admin, room, hosted, run, by):
    login = room.sign_in(hosted, "writer").login
    hosted.git("switch", "-c", "tax")
    run("claim", "src", "-m", "add tax")
    alice.edit("src/cart.py", "1", "2")
    if by == "the agent":
        alice.shell("git commit -qam Tax")
        hosted.git("push", "origin", "HEAD:refs/for/main")
    else:
        hosted.git("commit", "-am", "Tax")
        run("proposal", "create")
    [proposal] = admin.each("Proposal.List")
    assert room.read("/branches", developer=login)["branches"]
    admin.call("Integration.Integrate", proposal=proposal["id"])
    assert room.read("/branches", developer=login, claims=1)["branches"] == []
