"""Who may change which ref. A writer cannot step round policy."""

import pytest
import trio

from edge.repos.pushes_objects import Pack
from tests.git.client import Folder

PROPOSE = "git push origin HEAD:refs/for/"


async def guard(admin, owner, name):
    await owner.git("push", "origin", f"main:refs/heads/{name}")
    await admin("Admin.SetPolicy", stream=name, document="{}")


async def test_a_writer_makes_rewrites_and_deletes_a_branch(admin, writer):
    first = await writer.commit({"a": "1"})
    await writer.git("push", "origin", "HEAD:Topic/é")
    second = await writer.commit({"a": "2"}, "Again", "--amend")
    await writer.git("push", "--force", "origin", "HEAD:Topic/é")
    await writer.git("push", "origin", ":Topic/é")
    assert list(await writer.remote_refs()) == ["refs/heads/main"]
    assert await admin.code("Stream.ReadHead", stream="Topic/é") == "not_found"
    assert (await admin("Stream.Reflog", stream="Topic/é"))["entries"][0]["old_head"] == second

    await writer.git("push", "origin", "HEAD:Topic/é")
    log = (await admin("Stream.Reflog", stream="Topic/é"))["entries"]
    moves = [(entry["version"], entry["new_head"]) for entry in reversed(log)]
    assert moves == [(1, first), (2, second), (3, ""), (4, second)]
    assert {entry["actor"] for entry in log} == {"agent:bot"}


@pytest.mark.parametrize("name", ["main", "release"])
async def test_a_writer_cannot_touch_a_branch_under_policy(admin, owner, writer, hosted, name):
    await guard(admin, owner, "release")
    before, head = await writer.remote_refs(), await writer.commit({"a": "1"})
    assert PROPOSE + name in await writer.refused("push", "origin", f"HEAD:{name}")
    assert PROPOSE + name in await writer.refused("push", "--force", "origin", f"HEAD:{name}")
    assert "delet" in await writer.refused("push", "origin", f":{name}")
    for tag in (name, f"origin/{name}"):
        assert "another name" in await writer.refused("push", "origin", f"HEAD:refs/tags/{tag}")
    assert await writer.remote_refs() == before
    assert head not in hosted.git("cat-file", "--batch-all-objects", "--batch-check")


async def test_a_writer_cannot_give_the_default_branch_its_first_commit(api, token_for, tmp_path):
    folder = await Folder.init(tmp_path / "new", api.url, await token_for("user:wes", "writer"))
    await folder.commit({"a": "1"})
    assert f"{PROPOSE}main" in await folder.refused("push", "origin", "main")
    assert (await folder.propose())[0] == "Opened"


async def test_an_import_that_leaves_the_default_branch_empty_says_so(api, admin, tmp_path):
    folder = await Folder.init(tmp_path / "old", api.url, admin.token)
    await folder.commit({"a": "1"})
    pushes = [await folder.run("push", "origin", f"main:{name}") for name in ("master", "main")]
    assert [b"main, is still empty" in pushed.stderr for pushed in pushes] == [True, False]


async def test_a_writers_tag_cannot_stand_in_for_a_clones_default_branch(writer):
    for name in ("origin", "origin/HEAD"):
        assert "Use another name" in await writer.refused(
            "push", "origin", f"HEAD:refs/tags/{name}"
        )


async def test_a_policy_outlasts_its_branch(admin, owner, writer):
    await guard(admin, owner, "release")
    await owner.git("push", "origin", ":release")
    assert "has a policy" in await writer.refused("push", "origin", "HEAD:release")


async def test_a_policy_set_during_a_push_holds(admin, owner, writer, monkeypatch):
    await owner.git("push", "origin", "main:release")
    before, store = await writer.remote_refs(), Pack.store

    async def set_policy_first(pack, tips):
        await admin("Admin.SetPolicy", stream="release", document="{}")
        return await store(pack, tips)

    monkeypatch.setattr(Pack, "store", set_policy_first)
    await writer.commit({"a": "1"})
    assert "has a policy" in await writer.refused("push", "origin", "HEAD:release")
    assert await writer.remote_refs() == before


async def test_rewriting_a_branch_under_policy_needs_force_too(admin, owner, clone_as):
    await guard(admin, owner, "release")
    allowed = ["objects.read", "stream.read", "objects.write", "publish", "stream.cas"]
    mover = await clone_as("user:mo", "admin", operations=allowed)
    await mover.commit({"a": "1"})
    await mover.git("push", "origin", "main")
    await mover.commit({}, "Reworded", "--amend")
    assert "needs stream.force" in await mover.refused("push", "--force", "origin", "main")
    assert "stream.force" in await mover.refused("push", "origin", ":release")

    head = await owner.commit({"b": "1"})
    await owner.git("push", "--force", "origin", "main")
    assert (await admin("Stream.ReadHead", stream="main"))["head"] == head
    last = (await admin("Event.Replay", topics=["stream.push"]))["events"][-1]
    assert last["payload"]["details"]["forced"] is True
    assert "cannot be deleted" in await owner.refused("push", "origin", ":main")


async def test_a_scope_limits_the_names(clone_as, owner):
    await owner.git("push", "origin", "main:bot/one")
    scoped = await clone_as("agent:bot", "writer", options=["-b", "bot/one"], streams=["bot/*"])
    await scoped.commit({"a": "1"})
    await scoped.git("push", "origin", "bot/one")
    for ref in ("refs/heads/other", "refs/for/main", "refs/tags/v1"):
        assert "reaches only bot/*" in await scoped.refused("push", "origin", f"HEAD:{ref}")


async def test_a_writer_makes_a_tag_and_only_force_moves_it(admin, owner, writer):
    head = await writer.commit({"a": "1"})
    await writer.git("tag", "-a", "-m", "First", "v1")
    await writer.git("push", "origin", "v1")
    await admin("Admin.Gc", grace_ms=0, reflog_retention_ms=0)
    await admin("Stream.Create", name="from-tag", from_rev="v1")
    assert (await writer.remote_refs())["refs/heads/from-tag"] == head

    for change in ("+HEAD~:refs/tags/v1", ":refs/tags/v1"):
        assert "Make a new tag instead" in await writer.refused("push", "origin", change)
        await owner.git("push", "origin", change.replace("~", ""))
    events = (await admin("Event.Replay", topics=["tag"]))["events"]
    assert [event["topic"] for event in events] == ["tag.create", "tag.move", "tag.delete"]
    assert "refs/tags/v1" not in await writer.remote_refs()


@pytest.mark.parametrize(
    ("refspec", "advice"),
    [
        ("HEAD:refs/notes/commits", f"{PROPOSE}main"),
        ("HEAD:refs/replace/" + "1" * 40, f"{PROPOSE}main"),
        ("HEAD:refs/proposals/prop_1", f"{PROPOSE}main"),
        ("HEAD:refs/heads/refs/for/main", "cannot start with refs/"),
        ("HEAD:refs/heads/--upload-pack=x", "Git does not allow"),
        ("HEAD:refs/heads/HEAD", "Git does not allow"),
        (b"HEAD:refs/heads/caf\xe9", "not printable UTF-8"),
        ("HEAD:refs/heads/main/x", "beside main. Use another name."),
        ("HEAD^{tree}:refs/heads/tree", "Push that as a tag"),
    ],
)
async def test_not_even_an_admin_pushes_other_refs(owner, refspec, advice):
    assert advice in await owner.refused("push", "origin", refspec)
    assert list(await owner.remote_refs()) == ["refs/heads/main"]


async def test_one_push_swaps_a_branch_for_a_folder_of_them(writer):
    await writer.git("push", "origin", "HEAD:topic")
    await writer.git("push", "origin", "HEAD:refs/heads/topic/one", ":topic")
    assert list(await writer.remote_refs()) == ["refs/heads/main", "refs/heads/topic/one"]


@pytest.mark.parametrize("bad", ["main", "good/in-the-way"], ids=["at once", "in the write"])
async def test_a_refusal_stops_the_rest_only_if_the_push_is_atomic(admin, writer, bad):
    await writer.commit({"a": "1"})
    before, refspecs = await writer.remote_refs(), ("@:refs/heads/good", f"@:refs/heads/{bad}")
    seq = (await admin("Event.Replay"))["latest_seq"]
    assert "The push is atomic" in await writer.refused("push", "--atomic", "origin", *refspecs)
    assert await writer.remote_refs() == before
    assert (await admin("Event.Replay"))["latest_seq"] == seq

    await writer.refused("push", "origin", *refspecs)
    assert (await writer.remote_refs()).keys() - before.keys() == {"refs/heads/good"}


async def test_of_racing_pushes_one_wins_and_none_is_lost(admin, clone_as):
    racers = [await clone_as(f"agent:{name}", "writer") for name in "abcd"]
    winners = []

    async def race(racer):
        head = await racer.commit({"who": racer.path.name})
        if (await racer.run("push", "origin", "HEAD:shared")).returncode == 0:
            winners.append(head)

    async with trio.open_nursery() as nursery:
        for racer in racers:
            nursery.start_soon(race, racer)
    assert winners == [(await admin("Stream.ReadHead", stream="shared"))["head"]]
