import pytest

from tests.support.streams import following


async def unmerged(room, developer="bob", file_path="src/cart.py", **query):
    return (await room.check(developer, file_path, memory=1, **query))["unmerged"]


async def open_files(room, developer="alice"):
    branches = (await room.read("/branches", developer=developer))["branches"]
    return {branch["branch"]: sorted(branch["files"]) for branch in branches}


async def settle(room, developer, state, **fields):
    answer = await room.write("/branches/settled", developer, state=state, **fields)
    return answer["settled"], answer["claims_released"]


async def test_work_on_a_branch_is_remembered_after_the_window(room, clock):
    await room.edit("alice", git_branch="tax", checkout_id="hers", task_hint="add tax")
    assert await unmerged(room) == []  # she is still a holder
    clock.advance(hours=5)
    answer = await room.check("bob", memory=1)
    [work] = answer["unmerged"]
    assert (work["developer"], work["branch"], work["minutes_ago"]) == ("alice", "tax", 300)
    assert (answer["conflict"], answer["memory_days"]) == (False, 7)
    assert (answer["advice"]["level"], answer["advice"]["strict_block"]) == ("parallel", False)
    assert await unmerged(room, "alice") == await unmerged(room, checkout_id="hers") == []
    clock.advance(days=7)
    assert await unmerged(room) == []


@pytest.mark.parametrize("branch", ["main", "master", "develop", "dev", "trunk", "9f31c0d", None])
async def test_shared_and_nameless_branches_are_not_remembered(room, branch):
    await room.edit("alice", git_branch=branch)
    assert await open_files(room) == {}


async def test_the_first_default_branch_that_is_named_stands(room):
    await room.edit("alice", git_branch="release")
    await settle(room, "bob", "merged", branch="x", into="release")
    await settle(room, "bob", "merged", branch="x", into="main")
    await room.edit("alice", git_branch="release")
    await room.edit("alice", git_branch="main")
    assert await open_files(room) == {"main": ["src/cart.py"]}


async def test_a_room_can_turn_memory_off(room, clock):
    await room.edit("alice", git_branch="tax")
    await room.configure(branch_memory=False)
    clock.advance(hours=1)
    assert await unmerged(room) == []


async def test_without_memory_the_likeliest_conflicts_join_the_holders(room, clock):
    async def joined(developer, **query):
        holders = (await room.check(developer, **query))["holders"]
        return [holder["branch"] for holder in holders if holder.get("kind") == "branch"]

    await room.edit("old", git_branch="too-old")
    clock.advance(hours=47)
    for name in "abcd":
        await room.edit(name, git_branch=name)
    await room.edit("visitor", "other.py", git_branch="d")
    await room.edit("since", git_branch="main")
    clock.advance(hours=2)
    assert await joined("bob") == ["d", "c", "b"]
    assert await joined("visitor", branch="c") == ["b", "a"]
    assert await joined("since") == []
    assert [work["edited_since"] for work in await unmerged(room, "since")] == [True] * 5
    assert (await room.check("bob"))["advice"]["strict_block"] is False


async def test_unmerged_work_tracks_its_commit(room, clock):
    async def state():
        clock.advance(hours=1)
        [work] = await unmerged(room)
        return work["commit"], work["changed_since_commit"], work["uncommitted"]

    await room.edit("alice", git_branch="tax", tool="worktree")
    assert await state() == (None, False, True)
    await room.commit("alice", "9f31c0d", git_branch="tax")
    assert await state() == ("9f31c0d", False, False)
    await room.edit("alice", git_branch="tax")
    assert await state() == ("9f31c0d", True, False)


async def test_merging_your_branch_settles_all_but_its_dirty_files(room, clock):
    for path in ("a.py", "b.py"):
        await room.edit("alice", path, git_branch="tax")
    await room.edit("carol", "a.py", git_branch="tax")
    await room.claim("alice", "src", branch="tax", until="merged")
    assert await settle(room, "alice", "merged", branch="tax", dirty=["B.py"]) == (1, 0)
    assert await open_files(room) == {"tax": ["b.py"]}
    assert await open_files(room, "carol") == {"tax": ["a.py"]}

    async with following(room) as stream:
        assert await settle(room, "alice", "merged", branch="tax") == (1, 1)
        settled, released = await stream.frame(), await stream.frame()
    assert (settled["type"], settled["branch"], settled["files"]) == ("branch_settled", "tax", 1)
    assert (released["type"], released["reason"], released["branch"]) == (
        "claims_released",
        "merged",
        "tax",
    )

    await room.edit("alice", "a.py", git_branch="tax", timestamp=clock() - 1000)
    assert await open_files(room) == {}
    await room.edit("alice", "a.py", git_branch="tax")
    assert await open_files(room) == {"tax": ["a.py"]}


async def test_a_merged_commit_settles_anyones_work_that_ends_there(room, clock):
    for path in ("a.py", "b.py"):
        await room.commit("alice", "9f31c0d", path, git_branch="tax")
    clock.advance(seconds=2)
    await room.edit("alice", "b.py", git_branch="tax")
    [branch] = (await room.read("/branches", developer="alice"))["branches"]
    assert branch["commits"] == ["9f31c0d"]
    assert await settle(room, "bob", "merged", commits=["9F31C0D" + "0" * 33]) == (1, 0)
    assert await open_files(room) == {"tax": ["b.py"]}


async def test_landed_files_give_their_holders_the_landing_commit(room):
    for path in ("a.py", "b.py"):
        await room.edit("alice", path, git_branch="tax")
    assert await settle(room, "alice", "landed", branch="tax", files=["a.py"], at="abc1234") == (
        1,
        0,
    )
    commits = [
        (await room.check("bob", path))["holders"][0].get("commit") for path in ("a.py", "b.py")
    ]
    assert commits == ["abc1234", None]


async def test_a_deleted_branch_loses_its_claim_even_with_no_edits(room):
    await room.claim("alice", "src", branch="tax", until="merged")
    assert await open_files(room) == {}
    [branch] = (await room.read("/branches", developer="alice", claims=1))["branches"]
    assert (branch["claimed"], branch["files"], branch["commits"]) == (True, ["src"], [])
    assert await settle(room, "bob", "gone", branch="tax") == (0, 0)
    assert await settle(room, "alice", "gone", branch="tax") == (0, 1)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"state": "gone", "commits": ["9f31c0d"]}, "branch"),
        ({"state": "merged"}, "commits"),
        ({"state": "landed", "branch": "tax"}, "files"),
        ({"state": "merged", "commits": ["xyz"]}, "commits.0"),
    ],
)
async def test_a_settlement_must_name_its_work(room, fields, named):
    refused = await room.post("/branches/settled", developer="a", session_id="s", **fields)
    assert refused.status_code == 400
    assert named in refused.json()["error"]


@pytest.mark.parametrize("name", ["src/why?.md", "src/a*.md", "src/padded "])
async def test_a_settlement_names_files_exactly(room, name):
    for path in (name, "src/cart.py"):
        await room.edit("alice", path, git_branch="tax")
    assert await settle(room, "alice", "merged", branch="tax", dirty=[name]) == (1, 0)
    assert await open_files(room) == {"tax": [name]}
    assert await settle(room, "alice", "landed", branch="tax", files=[name]) == (1, 0)
