"""What teammates hear as work is committed, rebased, merged and cleared away."""

import pytest

from edge.client import git_hook, own_history
from edge.client.changes import worktree
from tests.support.checkouts import Developer
from tests.support.hooks import Agent


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(own_history, "_ANCESTRY_SECONDS", 30)
    monkeypatch.setattr(worktree, "_SYMBOL_SECONDS", 30)
    monkeypatch.setattr(worktree, "_BLOB_SECONDS", 30)


@pytest.fixture
def carol(tmp_path, room, repo):
    repo.git("config", "receive.denyCurrentBranch", "updateInstead")
    return Agent(room.join(Developer(tmp_path, "carol").clone(repo)))


def reports(room):
    """Each file's, in order of arrival."""
    events = sorted(room.events(), key=lambda event: event["id"])
    return [event for event in events if event["file_path"]]


def commits(room):
    return [
        (event["git_branch"], event["file_path"])
        for event in reports(room)
        if event["tool"] == "git-commit"
    ]


def unmerged(room):
    branches = room.http.get("/branches", params={"developer": "bob@example.com"}).json()
    return {work["branch"]: work["files"] for work in branches["branches"]}


def test_an_edit_on_main_is_remembered_on_the_branch_that_gets_its_commit(bob, room):
    bob("prompt", prompt="add tax")
    bob.edit("cart.py", "tax = 0", "tax = 7")
    bob.shell("git switch -qc tax && git commit -qam tax && git switch -q main")
    assert unmerged(room) == {"tax": ["cart.py"]}


@pytest.mark.parametrize(("share", "expected"), [("1", [("tax", "cart.py")]), ("0", [])])
def test_a_commit_made_by_hand_is_shared_like_other_work_by_hand(repo, room, share, expected):
    agent = Agent(repo, AGENTMASH_WORKTREE=share)
    agent("prompt", prompt="look")
    repo.git("switch", "-c", "tax")
    repo.commit({"cart.py": "by hand\n"})
    agent("prompt", prompt="go on")
    agent.shell("ls")
    assert commits(room) == expected


def test_a_commit_is_reported_once_with_its_symbols_and_moves(alice, room):
    alice.shell("sed -i s/0/7/ cart.py && git mv pay.py bill.py && git commit -qam tax")
    alice.shell("git commit -q --amend -m reworded")
    said = [
        (event["file_path"], event["change_summary"].partition(" · ")[2], event["symbols"])
        for event in reports(room)
    ]
    assert sorted(said) == [
        ("bill.py", "+5/-0 lines", ["charge"]),
        ("cart.py", "+1/-1 lines", ["cart_total"]),
        ("pay.py", "moved to bill.py", ["charge"]),
    ]


def test_commits_are_left_to_the_git_hook_if_there_is_one(alice, room):
    git_hook.install(alice.repo.checkout)
    alice.shell("echo >> cart.py && git -c core.hooksPath=nowhere commit -qam tax")
    assert reports(room) == []


def test_work_that_was_rebased_pushed_and_pulled_warns_no_more(repo, bob, carol, room):
    bob.edit("cart.py", "tax = 0", "tax = 7")
    repo.commit({"other.txt": "main moves on\n"})
    bob.shell("git commit -qam tax && git pull -q --rebase && git push -q")
    assert "bob" in carol.check("cart.py")["text"]
    carol.shell("git pull -q")
    assert carol.edit("cart.py", "tax = 7", "tax = 8")["action"] == "allow"
    assert carol("stop")["action"] == "allow"
    assert "carol" in bob("stop")["text"]
    assert commits(room) == [("main", "cart.py")]


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
def test_what_git_brings_up_to_a_conflict_is_not_an_edit(repo, bob, room, verb):
    bob.repo.commit({"cart.py": "ours\n", "ours.py": "x = 1\n"})
    repo.commit({"cart.py": "theirs\n", "pay.py": "theirs\n", "theirs.py": "y = 1\n"})
    bob.shell(f"git fetch -q && ! git {verb} origin/main")
    bob.shell("echo >> src/payroll.py")
    bob.shell(f"git checkout -q src/payroll.py && git {verb} --abort")
    assert [event["file_path"] for event in reports(room)] == ["src/payroll.py"]


def test_a_rebase_that_stopped_is_reported_when_it_ends(repo, bob, room):
    bob.repo.git("switch", "-c", "tax")
    bob.repo.commit({"ours.py": "x = 1\n"})
    bob.repo.commit({"cart.py": "ours\n"})
    repo.commit({"cart.py": "theirs\n"})
    bob.shell("git fetch -q && ! git rebase origin/main")
    bob.shell("echo both > cart.py && git add -A && git -c core.editor=true rebase --continue")
    assert commits(room) == [("tax", "ours.py"), ("tax", "cart.py")]


def test_a_branch_merged_in_the_days_last_turn_is_settled_as_it_stops(repo, bob, room):
    bob("prompt", prompt="add tax")
    bob.shell(
        "git switch -qc tax && echo >> cart.py && git commit -qam tax && git push -q origin tax"
    )
    assert unmerged(room) == {"tax": ["cart.py"]}
    repo.git("merge", "--squash", "tax")
    repo.commit()
    bob.shell("git switch -q main && git pull -q")
    bob("stop")
    assert unmerged(room) == {}
