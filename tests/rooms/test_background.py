import pytest

from storage import claims, database, retention
from tests.support.streams import following
from tests.support.time import eventually

NOT_FILLED = {"aliases", "landing_notices"}
TABLES = [*set(retention.TABLES) - NOT_FILLED, "touched_symbols", "claim_targets", "idempotency"]


async def test_retention_empties_every_table(api, room, clock):
    await room.edit("alice", git_branch="tax", symbols=["total"])
    await room.claim("alice", "src", headers={"Idempotency-Key": "once"})
    await room.write("/resolutions", "alice", file_path="src/cart.py", outcome="merged")
    assert all(map(api.count, TABLES))
    clock.advance(days=1)
    await eventually(lambda: not api.count("claim_targets"))
    clock.advance(days=7, minutes=1)
    await eventually(lambda: not any(map(api.count, TABLES)))


async def test_retention_counts_from_arrival_and_deletes_in_batches(api, room, clock, monkeypatch):
    batches, delete_batch = [], retention.delete_batch

    def counting(table, *arguments):
        deleted = delete_batch(table, *arguments)
        if table == "events" and deleted:
            batches.append(deleted)
        return deleted

    monkeypatch.setattr(database, "BATCH_ROWS", 2)
    monkeypatch.setattr(retention, "delete_batch", counting)
    for _ in range(5):
        await room.edit("alice")
    clock.advance(days=6)
    await room.edit("alice", timestamp=clock() - 30 * 86_400_000)
    clock.advance(days=2)
    await eventually(lambda: api.count("events") == 1)
    assert batches == [2, 2, 1]


async def test_a_room_has_a_task_only_while_it_is_in_use(api, room, clock):
    live = api.services.rooms.live
    await room.edit("alice")
    assert len(live) == 0
    async with following(room):
        assert len(live) == 1
    await eventually(lambda: api.services.feed.budget.in_use == 0)
    clock.advance(minutes=1)
    await eventually(lambda: len(live) == 0)
    async with following(room) as stream:
        event_id = await room.edit("alice")
        assert (await stream.frame())["id"] == event_id


@pytest.mark.logs_errors
async def test_a_failed_room_task_restarts_and_its_readers_lose_nothing(room, monkeypatch, caplog):
    async with following(room) as stream:
        with monkeypatch.context() as broken:
            broken.setattr(claims, "next_expiry", None)
            await room.claim("alice", "src")
            await eventually(lambda: "the task of room 1 failed" in caplog.text)
            await room.edit("alice")
        assert [(await stream.frame())["type"] for _ in range(2)] == ["claim", "event"]


@pytest.mark.logs_errors
async def test_a_failed_sweeper_restarts_while_requests_go_on(
    api, room, clock, monkeypatch, caplog
):
    await room.edit("alice")
    with monkeypatch.context() as broken:
        broken.setattr(retention, "delete_batch", None)
        clock.advance(days=8)
        await eventually(lambda: "the retention sweeper failed" in caplog.text)
        await room.edit("bob")
    await eventually(lambda: api.count("events") == 1)
