"""A new lease is compared only with those that the room's index finds near its scope."""

import random

from edge.repos.fleet import leases
from edge.repos.policy.scopes import overlap
from tests.repos.fleet.test_leases import PLAIN, WILD


async def test_it_is_told_of_every_lease_that_it_overlaps(admin, builder):
    chance, names = random.Random(6), [*PLAIN, *WILD, "😀", "\U0010ffff"]

    def scope():
        path = "/".join(chance.choices(names, k=chance.randint(1, 3)))
        return chance.choice(["", "./", "/"]) + path + chance.choice(["", "/"])

    held = [await admin.lease(scope(), exclusive=False) for _ in range(100)]
    for mine in (scope() for _ in range(100)):
        answer = await builder("Agent.AcquireLease", scope=mine, ttl_ms=1000)
        assert answer["overlapping"] == [one for one in held if overlap(mine, one["scope"])], mine


async def test_only_those_that_are_held_count_towards_the_limit(builder, clock, monkeypatch):
    monkeypatch.setattr(leases, "MOST_ACTIVE", 2)
    await builder.lease("a", ttl_ms=1)
    await builder.lease("b")
    refused = await builder.client.failure("Agent.AcquireLease", scope="c", ttl_ms=1)
    assert "2 leases at most" in refused.error["message"]
    clock.advance(seconds=0.002)
    assert await builder.lease("c")


async def test_a_folder_with_brackets_in_its_name_can_be_leased(room, admin, builder, land):
    await builder.lease("app/[id]")
    assert (await room.check("bob", "app/[id]/page.tsx"))["advice"]["level"] == "active"
    await land(await admin.propose("app/[id]/page.tsx"), "blocked")
