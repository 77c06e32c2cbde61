"""The room's advice in the answers to a workspace's edit and to a preview."""

from tests.support.agwp import GrpcClient
from tests.support.people import as_admin
from tests.support.server import ADMIN_TOKEN


def levels(answer):
    return {advice["path"]: advice["level"] for advice in answer["advice"]}


async def test_an_edit_and_its_preview_are_warned_of_others_only(api, room, builder, worker):
    await room.edit("bob", git_branch="fees", task_hint="add fees")
    await room.claim("carol", "docs")
    await (await worker("user:dan")).lease("lib/**")
    await builder.lease("mine")
    edited = await builder.edit("src/cart.py", "docs/a.md", "lib/a.py", "mine")
    expected = {"lib/a.py": "active", "src/cart.py": "parallel", "docs/a.md": "claimed"}
    assert list(levels(edited).items()) == list(expected.items())
    assert 'task "add fees"' in edited["advice"][1]["text"]
    proposal = await builder.propose(head=edited["head"])
    assert levels(await builder("Integration.Prepare", proposal=proposal)) == expected
    over_grpc = GrpcClient(api, ADMIN_TOKEN)
    assert levels(await over_grpc("Integration.Prepare", proposal=proposal)) == expected


async def test_only_a_caller_who_can_open_the_room_gets_any(api, room, admin, builder, worker):
    await room.edit("bob")
    proposal = await builder.propose("src/cart.py")
    operations = ["repo.read", "integrate.prepare"]
    scoped = await admin(
        "Admin.MintCredential", subject="agent:builder", scope={"operations": operations}
    )
    outsider = builder.client.using(scoped["token"])
    assert levels(await builder("Integration.Prepare", proposal=proposal))
    assert levels(await outsider("Integration.Prepare", proposal=proposal)) == {}
    await as_admin(api, "DELETE", "/rooms", room)
    assert levels(await builder.edit("src/cart.py")) == {}


async def test_work_that_the_workspace_already_has_is_left_out(room, builder, worker, land):
    bob = await worker("user:bob")
    before = (await builder.edit("other"))["name"]
    head = (await bob.edit("src/cart.py"))["head"]
    await room.commit("bob", head[:7], git_branch="fees")
    await land(await bob.propose(head=head))
    assert levels(await builder.edit("src/cart.py")) == {}
    assert levels(await builder.edit("src/cart.py", name=before)) == {"src/cart.py": "parallel"}


async def test_a_large_change_gets_a_short_answer_that_misses_no_kind(room, builder, worker):
    paths = [f"gen/{number // 100}/{number}.py" for number in range(1500)]
    dan = await worker("user:dan")
    await dan.lease("gen/14/**")
    await room.claim("carol", "gen/13")
    await room.edit("bob", paths[1234], git_branch="fees")
    assert levels(await builder.edit(*paths)) == {
        "gen/14/1400.py": "active",
        paths[1234]: "parallel",
        "gen/13/1300.py": "claimed",
    }
    await dan.propose(*paths[:500])
    advice = (await builder.edit(*paths))["advice"]
    assert (len(advice), advice[0]["level"]) == (21, "active")
    assert "in 483 more of these files" in advice[-1]["text"]
