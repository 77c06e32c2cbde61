import pytest

from edge.rooms import claims
from tests.support.server import answer_of, refusal_of, serving
from tests.support.streams import following
from tests.support.time import START, eventually

ALICE = {"developer": "alice", "session_id": "alice-1"}
UNTIL_MERGED = {"branch": "pay", "until": "merged"}


async def live_paths(room, **query):
    return [claim["paths"] for claim in (await room.read("/claims", **query))["claims"]]


@pytest.mark.parametrize(
    "spelling",
    ["./src/pay/", "src\\pay", "SRC/Pay"]
    + [f"src/pay/{glob}" for glob in ("**/*", "*.py", "ta?.py", "{tax,fee}.py", "{a,b/c}/*.py")],
)
async def test_a_claim_covers_its_subtree_however_it_is_spelled(room, spelling):
    await room.claim("alice", spelling)
    assert await live_paths(room, path=spelling) == await live_paths(room)
    answer = await room.check("bob", "src/pay/tax.py")
    assert (answer["claimed"], answer["conflict"]) == (True, False)
    assert (answer["advice"]["level"], answer["advice"]["strict_block"]) == ("claimed", False)
    assert not (await room.check("bob", "src/payroll.py"))["claimed"]
    assert not (await room.check("alice", "src/pay/tax.py"))["claimed"]


async def test_brackets_and_braces_in_a_real_name_are_no_glob(room):
    paths = ["app/[slug]/page.tsx", "{{project}}/a,b.py"]
    await room.claim("alice", *paths, "*.md")
    assert await live_paths(room) == [paths]
    assert await live_paths(room, path="*.md") == []


async def test_overlaps_are_other_peoples_claims_above_below_or_by_symbol(room):
    await room.claim("above", "src", "docs")
    await room.claim("below", "src/pay/tax.py")
    await room.claim("symbol", "lib", symbols=["rate", "other"])
    await room.claim("apart", "src/pay-old", "src/pay0")
    await room.claim("alice", "src/pay/own.py")
    made = await room.claim("alice", "src/pay", symbols=["rate"])
    assert {claim["developer"]: claim["overlap"] for claim in made["overlaps"]} == {
        "above": {"paths": ["src"], "symbols": []},
        "below": {"paths": ["src/pay/tax.py"], "symbols": []},
        "symbol": {"paths": [], "symbols": ["rate"]},
    }
    assert (await room.check("bob", "far.py", symbols="other"))["claimed"]


async def test_claims_can_be_filtered(room):
    await room.claim("alice", "a")
    await room.claim("bob", "b", symbols=["rate"])
    assert await live_paths(room) == await live_paths(room, paths="a/x,b") == [["b"], ["a"]]
    assert await live_paths(room, path="a/x") == await live_paths(room, exclude="BOB") == [["a"]]
    assert await live_paths(room, symbols="rate") == [["b"]]
    answer = await room.read("/claims", developer="Alice")
    assert (answer["you"], [c.get("yours") for c in answer["claims"]]) == (["alice"], [None, True])


async def test_paths_outside_the_repository_are_dropped(room):
    assert (await room.claim("alice", "/etc", "src", "SRC/"))["claim"]["paths"] == ["src"]
    refused = await room.post("/claims", **ALICE, task="x", paths=["../x"])
    assert refusal_of(refused) == (400, "invalid_request")
    assert "paths: needs a path inside the repository" in refused.json()["error"]


@pytest.mark.parametrize(("ttl", "minutes"), [(None, 120), (0, 5), (30, 30), (9999, 480)])
async def test_the_ttl_is_held_to_its_range(room, ttl, minutes):
    claim = (await room.claim("alice", "src", ttl_minutes=ttl))["claim"]
    assert claim["expires_ts"] == START + minutes * 60_000


async def test_a_claim_lapses_on_time_and_everyone_is_told_why(room, clock):
    claim = (await room.claim("alice", "src", ttl_minutes=5))["claim"]
    async with following(room) as stream:
        clock.advance(seconds=299)
        assert await live_paths(room) == [["src"]]
        clock.advance(seconds=1)
        frame = await stream.frame()
    ended = {"ended_at": claim["expires_at"], "end_reason": "expired"}
    assert frame == {"type": "claim_released", "id": 2, "reason": "expired", "claim": claim | ended}
    assert await live_paths(room) == []

    released = await room.write("/claims/release", "alice", claim_id=claim["id"])
    assert released == {"ok": True, "outcome": "already_released", "released": 0, **ended}
    assert (await room.claim("alice", "src"))["previous"] == claim | ended


@pytest.mark.parametrize("minutes_down", [1, 60])
async def test_a_claim_lapses_across_a_restart(tmp_path, clock, minutes_down):
    async with serving(tmp_path, clock) as api:
        room = await api.create_room()
        claim = (await room.claim("alice", "src", ttl_minutes=5))["claim"]
    clock.advance(minutes=minutes_down)
    async with serving(tmp_path, clock) as api:
        clock.advance(minutes=4)
        await eventually(lambda: api.count("frames") == 2)  # with nobody calling or watching
        async with following(room.on(api), last_event_id=1) as stream:
            frame = await stream.frame()
    assert (frame["reason"], frame["claim"]["ended_at"]) == ("expired", claim["expires_at"])


async def test_only_its_holder_releases_a_claim(room):
    claim_id = (await room.claim("alice", "src"))["claim"]["id"]
    by_bob = await room.post("/claims/release", developer="bob", session_id="b", claim_id=claim_id)
    assert refusal_of(by_bob) == (403, "forbidden")
    assert refusal_of(await room.post("/claims/release", **ALICE, claim_id="x")) == (
        404,
        "not_found",
    )
    for bad_id in ("", None, 7):
        refused = await room.post("/claims/release", **ALICE, claim_id=bad_id)
        assert refusal_of(refused) == (400, "invalid_request")
    assert await live_paths(room) == [["src"]]
    released = await room.write("/claims/release", "Alice", session_id="later", claim_id=claim_id)
    assert released == {"ok": True, "outcome": "released", "released": 1}


async def test_a_session_takes_its_ordinary_claims_with_it(room):
    await room.claim("alice", "ordinary")
    await room.claim("alice", "lasting", **UNTIL_MERGED)
    await room.claim("alice", "other", session_id="other")
    async with following(room) as stream:
        await room.event("alice", "session_end")
        _, frame = await stream.frame(), await stream.frame()
    assert (frame["type"], frame["reason"]) == ("claims_released", "session_end")
    assert [claim["paths"] for claim in frame["claims"]] == [["ordinary"]]
    assert (await room.write("/claims/release", "alice"))["outcome"] == "already_released"
    assert (await room.write("/claims/release", "alice", all=True))["released"] == 1
    assert await live_paths(room) == [["other"]]


async def test_an_until_merge_claim_is_renewed_by_repeating_it(room, clock):
    first = (await room.claim("alice", "a", symbols=["x"], ttl_minutes=5, **UNTIL_MERGED))["claim"]
    clock.advance(days=6)
    again = {"developer": "alice", "session_id": "later", "task": "go on", "paths": ["A", "b"]}
    renewal = answer_of(await room.post("/claims", **again, symbols=["y"], **UNTIL_MERGED), 200)
    claim = renewal["claim"]
    assert (claim["id"], claim["paths"], claim["symbols"]) == (first["id"], ["a", "b"], ["x", "y"])
    assert (claim["task"], claim["session_id"], renewal["renewed"]) == ("go on", "later", True)
    assert renewal["replaced"] == {**ALICE, "task": "rework payments"}
    clock.advance(days=6)
    assert await live_paths(room, path="b") == [["a", "b"]]
    clock.advance(days=1)
    assert await live_paths(room) == []


@pytest.mark.parametrize("branch", ["main", "9f31c0d", None])
async def test_until_merged_needs_a_branch_that_will_be_merged(room, branch):
    assert (await room.claim("alice", "a", branch=branch, until="merged"))["claim"]["until"] is None


async def test_a_room_holds_a_bounded_number_of_claims(room, monkeypatch):
    monkeypatch.setattr(claims, "MAX_LIVE_CLAIMS", 1)
    await room.claim("alice", "a")
    refused = await room.post("/claims", **ALICE, task="x", paths=["b"])
    assert refusal_of(refused) == (409, "claim_limit")


@pytest.mark.parametrize(
    ("paths", "cause"),
    [(["a/" * 65], "at most 64 segments"), ([f"{n:0900}" for n in range(80)], "64000 characters")],
)
async def test_a_claim_has_a_bounded_size(room, paths, cause):
    refused = await room.post("/claims", **ALICE, task="x", paths=paths)
    assert (refused.status_code, cause in refused.json()["error"]) == (400, True)
