"""What a proposal's page says, and what its forms do."""

import html
import re

import pytest
import trio

from tests.support.agwp import REPO
from tests.support.people import alert_in
from tests.web.hosted.shop import CART, TAX_CHANGE, TESTS_REQUIRED, Shop, words_of


@pytest.fixture
async def dana(shop):
    return await shop.viewer("dana", "admin")


def paths_in(response):
    return re.findall(r'data-path="([^"]*)"', response.text)


@pytest.mark.parametrize("form", ["review", "land", "enqueue", "recheck"])
async def test_nothing_is_done_to_a_head_that_the_page_did_not_show(shop, dana, form):
    await shop.propose.policy(**TESTS_REQUIRED)
    proposal = await shop.propose(TAX_CHANGE)
    shown = re.search(r'name="head" value="(\w+)"', (await dana.get(f"/proposals/{proposal}")).text)
    await shop.update(proposal, {"more.py": ""})
    before = shop.api.count("repo_audit")
    fields = {"decision": "approve", "check": "tests", "confirmed": "yes"}
    stale = await dana.post(f"/proposals/{proposal}/{form}", head=shown[1], **fields)
    assert stale.status_code == 412
    assert "nothing was done" in alert_in(stale)
    assert (await dana.post(f"/proposals/{proposal}/{form}", **fields)).status_code == 400
    assert shop.api.count("repo_audit") == before


async def test_an_open_page_is_sent_no_forms_for_a_newer_head(shop, dana):
    proposal = await shop.propose(TAX_CHANGE)
    page = (await dana.get(f"/proposals/{proposal}")).text
    head, seq = (re.search(pattern, page)[1] for pattern in (r"head=(\w+)", r'data-seq="(\d+)'))
    address = f"/proposals/{proposal}/standing?head={head}&seq={seq}"
    assert (await dana.get(address)).text == ""
    await shop.update(proposal, {"more.py": ""})
    part = (await dana.get(address)).text
    assert ("out of date" in part, "<form" in part) == (True, False)


async def test_each_obstacle_is_put_in_plain_words(shop, dana):
    await shop.propose.policy(
        **TESTS_REQUIRED,
        allowed_authors=["user:a", "user:b"],
        approvals={"min": 2},
        protected_paths=[{"glob": "src/tax.py", "approvers": ["user:erin"]}],
        require_provenance_for_agents=True,
        max_changed_files=1,
    )
    bot, other = await shop.bot(), await shop.bot("other")
    await bot.lease("src/tax.py")
    await other.lease("src/cart.py")
    proposal = await shop.propose(TAX_CHANGE, by=bot)
    for login, decision in (("bob", "approve"), ("cy", "request_changes")):
        reviewer = await shop.client(f"user:{login}", "reviewer")
        await reviewer("Proposal.Review", id=proposal, decision=decision)
    shown = await dana.read(f"/proposals/{proposal}")
    for sentence in (
        "It cannot land as it is",
        "Changes by agent:coder may not land here",
        "The policy takes changes only from user:a or user:b.",
        "It changes 2 files; the limit is 1",
        "Waiting for the check “tests”",
        "Needs 1 more approval This head has 1 of 2",
        "Needs 1 approval for changing src/tax.py This head has 0 of 1, from user:erin",
        "user:cy asked for changes",
        "The agent has not signed for this head",
        "agent:other holds an exclusive lease on src/cart.py",
        "The author holds an exclusive lease on src/tax.py",
    ):
        assert sentence in shown
    head = (await shop.propose.get(proposal))["head"]
    refused = await dana.post(f"/proposals/{proposal}/land", head=head)
    assert (refused.status_code, alert_in(refused)[:16]) == (412, "It did not land.")


async def test_a_verdict_says_when_it_does_not_count(shop, dana):
    await shop.propose.policy(approvals={"min": 1, "approvers": ["user:bob"]})
    proposal, bob = await shop.propose(TAX_CHANGE), await shop.client("user:bob", "reviewer")
    await bob("Proposal.Review", id=proposal, decision="approve")
    assert "1 approval" in await dana.read("/proposals")
    await shop.update(proposal, {"more.py": ""})
    shown = await dana.read(f"/proposals/{proposal}")
    assert "so it no longer counts" in shown
    assert "since you are not one of the policy's approvers" in shown
    assert "Not reviewed" in await dana.read("/proposals")


async def test_a_review_that_is_refused_keeps_its_words(shop, dana):
    proposal = await shop.propose(TAX_CHANGE)
    review = {"head": (await shop.propose.get(proposal))["head"], "decision": "comment"}
    address = f"/proposals/{proposal}/review"
    assert alert_in(await dana.post(address, **review, body=" ")) == "A comment needs some words."
    too_long = await dana.post(address, **review, body="word " * 20_000)
    assert "at most 65536 bytes" in alert_in(too_long)
    assert "word " * 20_000 in too_long.text
    await shop.admin("Proposal.Close", id=proposal)
    too_late = await dana.post(address, **review, body="An hour's thought")
    assert "is already closed" in alert_in(too_late)
    assert "An hour's thought" in words_of(too_late)


async def test_closing_and_voiding_ask_first(shop, dana):
    await shop.propose.policy(**TESTS_REQUIRED)
    proposal = await shop.propose(TAX_CHANGE)
    await dana.post(f"/proposals/{proposal}/validate")
    await shop.finish_job("fail")
    fields = {
        "head": (await shop.propose.get(proposal))["head"],
        "check": "tests",
        "reason": "Flaky",
    }
    for form, action in (("recheck", "attestation.void"), ("close", "proposal.close")):
        asked = await dana.post(f"/proposals/{proposal}/{form}", **fields)
        assert (asked.status_code, await shop.propose.audited(action)) == (200, [])
        await dana.post(f"/proposals/{proposal}/{form}", **fields, confirmed="yes")
        assert [entry["actor"] for entry in await shop.propose.audited(action)] == ["user:dana"]
    assert "Closed without landing" in await dana.read(f"/proposals/{proposal}")


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (
            {"verdict": "fail", "reason": "timed out", "output": "x", "truncated": True},
            "Only the end",
        ),
        ({"failures": ["test_tax"]}, '"failures": [ "test_tax" ]'),
        ({"verdict": [], "output": 1, "exit_code": "x", "duration_ms": {}, "reason": [1]}, '"x"'),
        ([1, "two"], '[ 1, "two" ]'),
    ],
)
async def test_any_result_that_a_runner_stores_is_shown(shop, dana, result, shown):
    await shop.propose.policy(**TESTS_REQUIRED)
    proposal = await shop.propose(TAX_CHANGE)
    await dana.post(f"/proposals/{proposal}/validate")
    job = await shop.finish_job("fail", result)
    assert shown in await dana.read(f"/jobs/{job}")
    assert shown in await dana.read(f"/proposals/{proposal}")


@pytest.mark.parametrize("stream_moves", [False, True])
async def test_the_diff_is_the_proposals_own_before_and_after_it_lands(shop, dana, stream_moves):
    proposal = await shop.propose({"one.py": "1\n"})
    await shop.update(proposal, {"two.py": "2\n"})
    if stream_moves:
        await shop.push({"theirs.py": ""})
    assert paths_in(await dana.get(f"/proposals/{proposal}")) == ["one.py", "two.py"]
    await shop.propose.land(proposal)
    await shop.push({"later.py": ""})
    landed = await dana.get(f"/proposals/{proposal}")
    assert (paths_in(landed), "2 commits" in words_of(landed)) == (["one.py", "two.py"], True)


async def test_a_first_proposal_shows_all_of_its_commits(empty_shop):
    shop, dana = empty_shop, await empty_shop.viewer("dana", "admin")
    head = await shop.history.commit({"b": "b\n"}, await shop.history.commit({"a": "a\n"}))
    proposal = (await shop.admin("Proposal.Create", stream="main", head=head, title="All"))["id"]
    assert paths_in(await dana.get(f"/proposals/{proposal}")) == ["a", "b"]
    await dana.post(f"/proposals/{proposal}/land", head=head)
    assert paths_in(await dana.get(f"/proposals/{proposal}")) == ["a", "b"]


async def test_a_proposal_whose_commits_were_collected_keeps_its_page(shop, dana, clock):
    proposal = await shop.propose(TAX_CHANGE)
    await shop.admin("Proposal.Close", id=proposal)
    clock.advance(seconds=1)
    await shop.admin("Admin.Gc", grace_ms=0)
    assert "Its commits are gone" in await dana.read(f"/proposals/{proposal}")


async def test_no_file_of_a_huge_proposal_goes_unmentioned(shop, dana):
    files = {f"f/{n:03}": f"{n}\n" for n in range(510)}
    files |= {"src/cart.py": None, "src/basket.py": CART, "z": "x\n" * 20_001}
    proposal = await shop.propose(files)
    first = await dana.get(f"/proposals/{proposal}")
    assert "More files have changed than one page holds" in first.text
    onwards = html.unescape(re.search(r'(\?[^"#]+)#changes">Next', first.text)[1])
    rest = await dana.get(f"/proposals/{proposal}{onwards}")
    assert paths_in(first) + paths_in(rest) == sorted(set(files) - {"src/cart.py"})
    assert "src/cart.py → src/basket.py" in words_of(rest)
    assert "too large for a page" in words_of(rest)
    assert "has changed since" not in words_of(rest)
    await shop.update(proposal, {"f/000": "slipped in behind the reader\n"})
    assert "has changed since you last saw it" in await dana.read(f"/proposals/{proposal}{onwards}")


async def test_proposals_are_filtered_and_paged(shop, dana):
    bot, head = await shop.bot(), await shop.history.commit(TAX_CHANGE, shop.propose.base)
    for number in range(31):
        await bot("Proposal.Create", stream="main", head=head, title=f"Number {number}.")
    await shop.propose(TAX_CHANGE, title="A person's")
    assert "Number" not in await dana.read("/proposals?author=Bootstrap-Admin")
    assert "A person's" in await dana.read("/proposals?author=Bootstrap-Admin")
    older = re.search(
        r'(/proposals\?[^"]*)">Older', (await dana.get("/proposals?author=agent:coder")).text
    )
    assert re.findall(r"Number \d+", await dana.read(older[1].replace("&amp;", "&"))) == [
        "Number 0"
    ]


async def test_the_rooms_advice_is_shown_to_those_who_can_open_the_room(api):
    room, shop = await api.create_room(repo=REPO), Shop(api)
    await shop.create()
    await shop.fill()
    dana, proposal = await shop.viewer("dana", "writer"), await shop.propose(TAX_CHANGE)
    await room.claim("erin", "src/cart.py", task="rework the cart")
    assert "rework the cart" in await dana.read(f"/proposals/{proposal}")
    outsider = await (await shop.viewer("rita", "reader")).read(f"/proposals/{proposal}")
    assert ("rework the cart" in outsider, "Room board" in outsider) == (False, False)


async def test_a_proposal_whose_stream_was_deleted_can_be_found_and_closed(shop, dana):
    await shop.admin("Stream.Create", name="old", from_rev="main")
    proposal = await shop.propose(TAX_CHANGE, stream="old")
    remote = f"{shop.api.url}/git/{REPO}.git"
    header = f"http.extraHeader=Authorization: Bearer {shop.admin.token}"
    await trio.to_thread.run_sync(shop.history.git, "-c", header, "push", remote, ":old")
    assert proposal in (await dana.get("/proposals")).text
    shown = await dana.get(f"/proposals/{proposal}")
    assert ("old has been deleted" in shown.text, paths_in(shown)) == (True, list(TAX_CHANGE))
    await dana.post(f"/proposals/{proposal}/close", confirmed="yes")
    assert "Closed without landing" in await dana.read(f"/proposals/{proposal}")


async def test_a_link_into_a_diff_that_no_longer_has_that_file_says_so(shop, dana):
    proposal = await shop.propose(TAX_CHANGE)
    for start in ("README.md", "src", "zzz"):
        shown = await dana.get(f"/proposals/{proposal}?start={start}")
        assert (shown.status_code, "not in this diff" in shown.text) == (404, True)


async def test_an_exit_code_is_said_once(shop, dana):
    await shop.propose.policy(**TESTS_REQUIRED)
    proposal = await shop.propose(TAX_CHANGE)
    await dana.post(f"/proposals/{proposal}/validate")
    await shop.finish_job("fail", exit_code=2, reason="exited with 2", duration_ms=100)
    assert "service:ci · exited with 2 · 0.1 s" in await dana.read(f"/proposals/{proposal}")
