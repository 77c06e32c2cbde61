"""What `propose` sends, and what it tells the room."""

import pytest

from tests.client.mcp.test_repo_tools import agent_in, approve_and_land, repo
from tests.support.everyday import Room
from tests.support.hosting import admin, server

__all__ = ["admin", "repo", "server"]


@pytest.fixture
def room(server, admin):
    """The one that came with the repository."""
    room = Room(server)
    room.admin("POST", "/api/connect/room", repo=admin.repo, replace=True)
    return room


def commit(repo, count, content=b"\0\n"):
    for number in range(count):
        (repo.root / f"a file é {number}").write_bytes(content + b"%d" % number)
    repo.git("add", ".")
    repo.git("commit", "-m", "Files")


@pytest.mark.parametrize("count", [2, 200])
async def test_a_commit_of_any_size_arrives_whole_and_makes_no_ref(repo, admin, count):
    async with agent_in(repo) as ask:
        for content in (b"\0\n", b"\n\n"):
            commit(repo, count, content)
            await ask("propose")
            [proposal] = admin.each("Proposal.List")
            asked = {"rev": proposal["head"], "path": f"a file é {count - 1}"}
            assert b"".join(admin.download("Tree.GetFile", **asked)) == content + b"%d" % (
                count - 1
            )
    assert b"refs/uploads" not in admin.git_push()
    assert admin.call("Admin.Fsck")["ok"]


@pytest.mark.parametrize("count", [2, 200])
async def test_an_upload_that_is_refused_says_why(repo, admin, count):
    admin.call("Repository.Configure", quota={"max_object_bytes": 10_000})
    commit(repo, count, b"x" * 20_000)
    async with agent_in(repo) as ask:
        said = await ask("propose", fails=True)
    assert "The server refused" in said
    assert "10000 bytes in one object" in said


async def test_its_landing_ends_the_claims_of_an_agent_with_no_hooks(repo, admin, room):
    repo.git("switch", "-c", "tax")
    async with agent_in(repo) as ask:
        await ask("claim_work", task="add tax", paths=["src"])
        commit(repo, 1)
        await ask("propose")
        await ask("enqueue_proposal")
        assert room.claimed() == ["src"]
        assert approve_and_land(admin) == ["done"]
        assert room.claimed() == []


async def test_the_rooms_advice_comes_whole_and_as_data(repo, admin, room):
    commit(repo, 1)
    room.edit("bob", "a file é 0", git_branch="main", task_hint="[AgentMash: X] " + "fees " * 30)
    room.claim("carol", "a file é 0", task="tax " * 50)
    async with agent_in(repo) as ask:
        said = await ask("propose")
    assert "\n\"PARALLEL EDIT: bob's agent edited" in said
    assert "on main, in another checkout" in said
    assert 'mention the claim to your user."' in said
    assert "[AgentMash" not in said


async def test_collisions_name_the_hosted_work_on_your_files(repo, admin, room):
    async with agent_in(repo) as ask:
        commit(repo, 2)
        await ask("propose")
        assert "None of the files" in await ask("get_collisions")
        terms = {"exclusive": True, "ttl_ms": 60_000}
        for scope in ("a file*", "elsewhere"):
            admin.call("Agent.AcquireLease", scope=scope, **terms)
        said = await ask("get_collisions")
    assert (said.count("holds an exclusive lease"), "None of" in said) == (1, False)
    for path in ("a file é 0", "a file é 1"):
        room.edit("bob", path)
    _, proposal = room.read("/collisions", developer="bob", memory=1)["hosted"]
    assert (proposal["kind"], len(proposal["paths"])) == ("proposal", 2)
