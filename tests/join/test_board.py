"""Hosted work in a room's activity and on its stream."""

from edge.common.times import SECOND
from tests.support.streams import following


async def test_each_change_is_a_frame_that_can_be_replayed(room, builder, land, clock):
    start = (await room.read("/events"))["last_id"]
    lease = await builder.lease("docs/**")
    await builder("Agent.ExtendLease", lease_id=lease["id"], ttl_ms=SECOND)
    proposal = await builder.propose("src/cart.py")
    await land(proposal)
    clock.advance(seconds=2)
    async with following(room, last_event_id=start) as stream:
        frames = [await stream.frame() for _ in range(7)]
    assert [(one["type"], one["work"]["kind"], one["action"], one["open"]) for one in frames] == [
        ("hosted", "lease", "leased", True),
        ("hosted", "lease", "extended", True),
        ("hosted", "workspace", "edited", True),
        ("hosted", "workspace", "proposed", False),
        ("hosted", "proposal", "proposed", True),
        ("hosted", "proposal", "landed", False),
        ("hosted", "lease", "expired", False),
    ]
    assert frames[1]["work"]["expires_ts"] == lease["acquired_at_ms"] + SECOND
    assert (frames[5]["work"]["id"], frames[5]["work"]["paths"]) == (proposal, ["src/cart.py"])


async def test_activity_lists_hosted_work_and_the_files_that_it_contests(room, builder, worker):
    run = await builder.on_task("Add tax")
    lease = await run.lease("src/**")
    proposal = await run.propose(*(f"docs/{number}.md" for number in range(60)), title="Tax")
    await (await worker("user:bob")).propose("own")
    for path in ("src/cart.py", "docs/7.md", "own", "quiet"):
        await room.edit("bob", path)
    await room.edit("carol", "docs/7.md")
    activity = await room.read("/activity", developer="bob")
    assert [
        (one["kind"], one["who"], one["task"], one["proposal"] == proposal, one.get("yours"))
        for one in activity["hosted"]
    ] == [
        ("proposal", "bob", None, False, True),
        ("proposal", "agent:builder", "Add tax", True, None),
        ("lease", "agent:builder", "Add tax", True, None),
    ]
    assert (len(activity["hosted"][1]["paths"]), activity["hosted"][1]["files"]) == (50, 60)
    assert {
        hot["file_path"]: (hot["developers"], [rival["id"] for rival in hot["hosted"]])
        for hot in activity["hot_files"]
    } == {
        "src/cart.py": (["bob", "agent:builder"], [lease["id"]]),
        "docs/7.md": (["carol", "bob", "agent:builder"], [proposal]),
    }
