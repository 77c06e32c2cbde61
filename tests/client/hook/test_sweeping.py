import json

import pytest

from edge.client.hook import sweeping
from tests.support.hooks import Agent

TAX = [{"path": "cart.py", "before": "tax = 0", "after": "tax = 7"}]


def edits(room):
    return [(event["file_path"], event["tool"]) for event in room.events() if event["file_path"]]


@pytest.mark.parametrize("sweeper", ["alice-1", "alice-2"])
def test_an_edit_that_lands_before_a_sweep_is_reported_once(alice, room, sweeper):
    other = Agent(alice.repo, session=sweeper)
    other("pre_edit", command="ls")
    alice.check(*TAX)
    alice.repo.write("cart.py", "tax = 7\n")
    other("post_edit", command="ls")
    alice("post_edit", files=TAX)
    other.shell("ls")
    assert edits(room) == [("cart.py", "mytool:Edit")]


def test_an_edit_that_ends_while_git_looks_is_reported_once(alice, room, monkeypatch):
    alice.shell("ls")
    alice.edit("cart.py", "tax = 0", "tax = 7")
    take = sweeping.snapshot

    def overtaken(checkout):
        taken = take(checkout)
        alice.edit("cart.py", "tax = 7", "tax = 19")
        return taken

    with monkeypatch.context() as patched:
        patched.setattr(sweeping, "snapshot", overtaken)
        alice.shell("ls")
    alice.shell("ls")
    assert edits(room) == [("cart.py", "mytool:Edit")] * 2


def test_a_refused_edit_does_not_hide_the_command_that_follows(alice, room):
    alice.check(*TAX)
    alice.minutes_later = 1
    alice.shell("sed -i s/0/7/ cart.py")
    assert edits(room) == [("cart.py", "mytool:Bash")]


def test_another_sessions_refused_edit_only_delays_a_report(alice, room):
    Agent(alice.repo, session="alice-2").check(*TAX)
    alice.shell("sed -i s/0/7/ cart.py")
    alice.minutes_later = 11
    alice.shell("ls")
    assert edits(room) == [("cart.py", "mytool:Bash")]


def test_each_file_of_a_wide_command_or_patch_is_reported(alice, room):
    alice.shell("for n in $(seq 30); do echo > $n.txt; done")
    alice("post_edit", files=[f"{number}.md" for number in range(12)])
    assert len(set(edits(room))) == 42


@pytest.mark.parametrize("event", ["post_edit", "prompt"])
def test_a_path_that_the_room_refuses_does_not_lose_the_others(repo, room, event):
    agent = Agent(repo)
    for name in ("C:/a.txt", "z.txt"):
        repo.write(name, "")
    agent(event, command="make", prompt="go")
    assert [path for path, _ in edits(room)] == ["z.txt"]
    assert len(agent.failures) == 1


def test_files_past_the_limit_are_owned_up_to(repo, room, monkeypatch):
    monkeypatch.setattr(sweeping, "MAX_CHANGES", 2)
    agent = Agent(repo)
    agent.shell("touch a b c")
    assert len(edits(room)) == 2
    assert agent.failures == ["3 files were changed by a Bash command, and only 2 are reported"]


def test_a_git_that_cannot_look_is_in_the_log(repo):
    agent = Agent(repo)
    agent.shell("echo broken > .git/index")
    assert agent.failures == [f"`git status` failed or was too slow in {repo.root}"]


def test_a_held_note_is_not_taken_by_another_agents_command(repo, room):
    room.edit_by(repo.developer.email, "cart.py", session_id="earlier")
    agent = Agent(repo, client="gemini", dialect="gemini")

    def told(event, **fields):
        return "AgentMash" in json.dumps(agent(event, **fields))

    assert not told("pre_edit", files=TAX)
    assert not told("post_edit", command="ls", agent_id="helper")
    assert told("post_edit", files=TAX)
