import random

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.repos.policy import globs
from edge.repos.policy.scopes import Covered, overlap
from storage import leases
from tests.support.agwp import REPO, Failed
from tests.support.fleet import next_topic
from tests.support.proposing import codes

DAY_MS = 86_400_000


async def test_a_lease_has_a_rising_token_and_names_those_it_overlaps(admin, bot, clock):
    one, two = await bot("one"), await bot("two")
    task = (await admin("Agent.CreateTask", title="Pay"))["id"]
    soft = await one.lease("src/**", exclusive=False, ttl_ms=5000, task_id=task)
    assert soft == {
        "id": soft["id"],
        "scope": "src/**",
        "holder": f"agent:one#{one.run_id}",
        "exclusive": False,
        "fencing_token": 1,
        "acquired_at_ms": clock.now,
        "expires_at_ms": clock.now + 5000,
        "released_at_ms": 0,
        "task_id": task,
        "end_reason": "",
    }
    await one("Agent.ReleaseLease", lease_id=(await one.lease("docs/"))["id"])
    hard = await two("Agent.AcquireLease", scope="src/pay", exclusive=True, ttl_ms=DAY_MS)
    assert (hard["lease"]["fencing_token"], hard["overlapping"]) == (3, [soft])
    again = await one("Agent.AcquireLease", scope="**", ttl_ms=1000)
    assert again["overlapping"] == [hard["lease"]]


async def test_exclusive_leases_conflict_however_they_are_spelled(bot):
    one, two = await bot("one"), await bot("two")
    held = await one.lease("src/pay")
    for scope in ["./src/pay/", "src\\pay", "SRC/Pay/tax.py", "/src", "**/*.py", "{x,src}/p*", "/"]:
        failure = await two.failure("Agent.AcquireLease", scope=scope, exclusive=True, ttl_ms=1)
        assert (failure.code, failure.error["details"]["lease"]) == ("lease_conflict", held["id"])
    for scope in ["src/payroll.py", "src/{cart,tax}/**", "docs/**"]:
        assert await two.lease(scope)
    assert await one.lease("src/pay/tax.py")
    await one.start()
    assert await one.code("Agent.AcquireLease", scope="src/pay", exclusive=True, ttl_ms=1) == (
        "lease_conflict"
    )


async def test_of_many_who_ask_at_once_one_is_granted(bot):
    granted, bots = [], [await bot(f"bot{number}") for number in range(6)]

    async def ask(one):
        try:
            granted.append(await one.lease(f"src/{'**' if bots.index(one) % 2 else 'pay.py'}"))
        except Failed as failed:
            granted.append(failed.code)

    async with trio.open_nursery() as nursery:
        for one in bots:
            nursery.start_soon(ask, one)
    assert granted.count("lease_conflict") == 5


PLAIN = ["a", "A", "ab", "b", "é", "e\u0301", "[a]", "a.py", "ß", "SS"]
WILD = ["*", "**", "a*", "?", "*.py", "[ab]", "{a,b}", "{a/b,ab}", "e*"]
NAMES = st.sampled_from(PLAIN)
PARTS = NAMES | st.sampled_from(WILD)
SCOPES = st.builds(
    lambda lead, parts, end: lead + "/".join(parts) + end,
    st.sampled_from(["", "./", "/"]),
    st.lists(PARTS, min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
).filter(lambda scope: not globs.problem_with(scope))


@settings(max_examples=400)
@given(st.lists(SCOPES, min_size=2, max_size=6), st.lists(NAMES, min_size=1, max_size=3))
def test_scopes_that_cover_one_path_overlap(scopes, names):
    covering = [scope for scope in scopes if Covered(["/".join(names)]).first_under(scope)]
    assert all(overlap(one, other) for one in covering for other in covering)


async def test_a_landing_is_shown_every_lease_that_covers_a_path(api, admin, clock):
    chance = random.Random(6)

    def joined(names):
        return "/".join(chance.choices(names, k=chance.randint(1, 3)))

    for _ in range(150):
        scope = chance.choice(["", "./", "/"]) + joined(PLAIN + WILD) + chance.choice(["", "/"])
        await admin("Agent.AcquireLease", scope=scope, ttl_ms=DAY_MS)
    db, repo_id = api.services.database.inline, api.services.repos.ids[REPO]
    held = leases.active(db, repo_id, clock.now)
    few = [[joined([*PLAIN, "\udcff"]) for _ in range(chance.randint(1, 2))] for _ in range(300)]
    for paths in [*few, [f"a/{number}" for number in range(3000)]]:
        covering = {lease for lease in held if Covered(paths).first_under(lease.scope)}
        assert set() < covering <= set(leases.near(db, repo_id, paths, clock.now))
    assert len(leases.near(db, repo_id, ["elsewhere/x"], clock.now)) < len(held)


@pytest.mark.parametrize(
    "fields",
    [{"ttl_ms": 0}, {"ttl_ms": -1}, {"ttl_ms": DAY_MS + 1}, {"scope": ""}, {"scope": "../x"}],
)
async def test_a_bad_lease_names_its_field(admin, fields):
    failure = await admin.failure("Agent.AcquireLease", **{"scope": "a", "ttl_ms": 1} | fields)
    assert (failure.code, failure.message.partition(":")[0]) == ("invalid_argument", *fields)


async def test_only_the_holder_extends_and_an_operator_may_end(bot, acting_as, clock):
    holder, other = await bot("holder"), await bot("other")
    boss, lease = await acting_as("service:boss", "delegator"), await holder.lease("db/")
    clock.advance(seconds=2)
    extended = await holder("Agent.ExtendLease", lease_id=lease["id"], ttl_ms=1000)
    assert extended == lease | {"expires_at_ms": clock.now + 1000}
    for who in (other, boss):
        assert await who.code("Agent.ExtendLease", lease_id=lease["id"], ttl_ms=1) == (
            "failed_precondition"
        )
    assert await other.code("Agent.ReleaseLease", lease_id=lease["id"]) == "failed_precondition"
    assert await boss("Agent.ReleaseLease", lease_id=lease["id"]) == {}
    assert await other.lease("db/")


async def test_an_ended_lease_says_when_and_why(admin, bot, clock):
    holder, began = await bot("holder"), clock.now
    reasons = ["released", "revoked", "expired", "run_ended"]
    held = {
        why: await holder.lease(why, ttl_ms=1000 if why == "expired" else 9000) for why in reasons
    }
    await holder("Agent.ReleaseLease", lease_id=held["released"]["id"])
    await admin("Agent.ReleaseLease", lease_id=held["revoked"]["id"])
    clock.advance(seconds=2)
    await holder("Agent.Complete", run_id=holder.run_id, status="completed")

    for why, after in zip(reasons, [0, 0, 1000, 2000], strict=True):
        for name in ("Agent.ExtendLease", "Agent.ReleaseLease"):
            failure = await holder.client.failure(name, lease_id=held[why]["id"], ttl_ms=1)
            details = failure.error["details"]
            assert (failure.code, details["end_reason"]) == ("not_found", why)
            assert details["ended_at_ms"] == str(began + after)
    async with admin.subscribe(topics="lease.expire", after_seq=0) as next_event:
        assert (await next_topic(next_event))["payload"]["target"] == held["expired"]["id"]


async def test_the_history_is_cut_and_active_leases_never_are(admin, bot, clock):
    holder = await bot("holder")
    active = [await holder.lease(f"kept{number}") for number in range(3)]
    for number in range(3):
        await holder.lease(f"brief{number}", ttl_ms=1)
    clock.now += 1
    listing = await admin("Agent.ListLeases", limit=2)
    assert (listing["leases"][:3], listing["truncated"]) == (active[::-1], True)
    assert [(one["scope"], one["end_reason"]) for one in listing["leases"][3:]] == [
        ("brief2", "expired"),
        ("brief1", "expired"),
    ]
    only = await admin("Agent.ListLeases", limit=1, active_only=True)
    assert only == {"leases": active[::-1], "truncated": False}


async def test_a_lease_keeps_anothers_change_from_landing_until_it_ends(bot, propose, clock):
    holder, proposal = await bot("holder"), await propose({"DB/schema.sql": "x"})
    await holder.lease("**", exclusive=False)
    lease = await holder.lease("db/", ttl_ms=60_000)
    (blocker,) = (await propose.land(proposal, fencing_tokens=[lease["fencing_token"]]))["blockers"]
    assert blocker["detail"] == {
        "scope": "db/",
        "holder": lease["holder"],
        "reason": "held_by_other",
    }
    assert blocker["message"].startswith("DB/schema.sql is under")
    clock.advance(seconds=60)
    assert (await propose.land(proposal))["status"] == "integrated"


async def test_a_holder_lands_only_with_the_token_of_the_lease_it_holds_now(admin, bot, propose):
    await propose.policy(approvals={"min_for_agents": 0})
    holder = await bot("holder")
    old = await holder.lease("a.txt")
    await holder("Agent.ReleaseLease", lease_id=old["id"])
    new, proposal = await holder.lease("a.txt"), await propose({"a.txt": "x"}, by=holder)
    assert codes(await admin("Integration.Prepare", proposal=proposal)) == ["lease"]
    stale = await propose.land(proposal, fencing_tokens=[old["fencing_token"]])
    assert stale["blockers"][0]["detail"]["reason"] == "stale_or_missing_token"

    await holder("Integration.Enqueue", proposal=proposal, fencing_tokens=[new["fencing_token"]])
    (entry,) = (await admin("Integration.RunQueue", stream="main"))["processed"]
    assert entry["state"] == "done"
