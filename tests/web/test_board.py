import re

import pytest

from edge.core.frames import CloseCode
from tests.support.browser import expect
from tests.support.people import Browser, add_person, as_admin
from tests.support.time import eventually
from tests.web.scenes import an_hour_of_work, hosted_work

MARKUP = "<img src=x onerror=alert(1)>"


async def live_board(window, room, state="Live"):
    tab = await window.open(f"/r/{room.ref}")
    await expect(tab.locator("#connection")).to_have_text(state)
    return tab


def panel(tab, name):
    return tab.locator(f"section.{name}")


async def test_an_empty_board_fills_as_agents_work(as_alice, shop):
    await shop.configure(stream_diffs=True)
    tab = await live_board(as_alice, shop)
    first_steps = tab.get_by_text("signalbox init --repo acme/shop")
    await expect(first_steps).to_be_visible()
    await tab.check("board-empty")

    texts = {"task_hint": "add tax", "diff": {"after": MARKUP}}
    await shop.edit("ann", f"src/{MARKUP}.py", git_branch="tax", **texts)
    await expect(panel(tab, "latest")).to_contain_text(f"ann edited src/{MARKUP}.py")
    await expect(panel(tab, "team")).to_contain_text(re.compile("ann.*add tax.*branch tax", re.S))
    await expect(first_steps).to_be_hidden()

    # What the viewer has opened and focused stays so while the board changes around it.
    await tab.get_by_text("The change").press("Enter")
    await shop.edit("bob", f"src/{MARKUP}.py")
    await expect(panel(tab, "contested")).to_contain_text("2 edits")
    await expect(tab.get_by_text("The change")).to_be_focused()
    await expect(tab.locator("ins")).to_be_visible()
    assert await tab.locator("main img").count() == 0
    assert await tab.locator("#latest li").count() == 2


async def test_a_full_board_and_resolving_a_collision(api, as_alice, shop, clock):
    proposal = await hosted_work(api)
    await an_hour_of_work(shop, clock.now)
    tab = await live_board(as_alice, shop)
    await expect(tab.locator(".contest .path")).to_have_text(
        ["src/cart/totals.py", "src/api/checkout.py"]
    )
    await expect(panel(tab, "holds").locator("li")).to_have_text(
        [
            re.compile(r"indexer.*exclusive lease.*2[45] min left.*src/search", re.S),
            re.compile(r"carol.*1 h 3[45] min left.*payment gateway.*src/pay", re.S),
        ]
    )
    await expect(tab.link("Index product names for search")).to_have_attribute(
        "href", f"/repos/acme/shop/proposals/{proposal}"
    )
    await expect(tab.locator("li.lane")).to_contain_text(["24 edits"] * 3)
    await tab.check("board")
    clock.advance(minutes=25)
    await expect(panel(tab, "latest")).to_contain_text("indexer had a lease lapse on src/search")
    await expect(panel(tab, "holds").locator("li")).to_have_count(1)

    await tab.follow(tab.link("Resolve src/cart/totals.py"))
    await tab.shows("Let coupons stack with sale prices")
    await tab.check("collision")
    await tab.submit("Mark resolved", {"Note": "We talked"})
    await tab.shows("The collision is resolved.")
    await expect(tab.locator(".contest").last).to_contain_text("resolved by alice")
    still = [found["file_path"] for found in (await shop.read("/collisions"))["collisions"]]
    assert still == ["src/api/checkout.py"]

    await shop.edit("bob")
    await tab.goto("/")
    await tab.shows("1 person at work")
    await tab.shows("The storefront and its checkout")
    await tab.check("home")


async def test_a_claim_that_lapses_leaves_and_says_why(as_alice, shop, clock):
    await shop.claim("bob", "src/pay", ttl_minutes=5)
    tab = await live_board(as_alice, shop)
    await expect(panel(tab, "holds")).to_contain_text("min left")
    clock.advance(minutes=5)
    await expect(panel(tab, "latest")).to_contain_text("bob had a claim that lapsed")
    await expect(panel(tab, "holds")).to_contain_text("Nothing is claimed")


async def test_a_board_says_that_it_is_cut_off_and_catches_up(api, as_alice, shop):
    as_alice.allow("ERR_INTERNET_DISCONNECTED")
    tab = await live_board(as_alice, shop)
    warning = tab.get_by_text("The connection is lost")
    await as_alice.context.set_offline(True)
    await expect(warning).to_be_visible()
    await shop.edit("bob", "src/missed.py")
    await as_alice.context.set_offline(False)
    await expect(panel(tab, "latest")).to_contain_text("bob edited src/missed.py")
    await expect(warning).to_be_hidden()

    [reader] = api.services.rooms.live.channel(1).readers
    reader.close(CloseCode.RESTARTING)
    await shop.edit("bob", "src/restart.py")
    await expect(tab.locator("#latest .path")).to_have_text(["src/restart.py", "src/missed.py"])
    await expect(tab.locator("#connection")).to_have_text("Live")


@pytest.mark.settings(limits={"streams_per_credential": 10})
async def test_a_sixth_tab_says_so_and_polls(api, as_alice, shop):
    """Even where the budget allows it a stream, which would be the browser's last connection."""
    budget = api.services.feed.budget
    tabs = [await live_board(as_alice, shop) for _ in range(5)]
    sixth = await live_board(as_alice, shop, "Polling")
    await expect(sixth.get_by_text("No live stream is free")).to_be_visible()
    assert budget.in_use == 5
    await shop.edit("bob")
    await expect(panel(sixth, "latest")).to_contain_text("bob edited src/cart.py")
    await tabs[0].goto("/keys")
    await eventually(lambda: budget.in_use == 4)
    await live_board(as_alice, shop)


@pytest.mark.settings(limits={"streams_per_server": 1})
async def test_a_board_polls_when_the_budget_is_spent(api, as_alice, shop):
    await live_board(as_alice, shop)
    await live_board(as_alice, shop, "Polling")
    assert api.services.feed.budget.in_use == 1


@pytest.mark.parametrize("ending", ["role", "room"])
async def test_a_board_stops_when_its_access_ends(api, window, shop, ending):
    await add_person(api, "bob", "writer")
    await window.sign_in(api, "bob")
    tab = await live_board(window, shop)
    assert await tab.link("Settings").count() == 0
    if ending == "role":
        await as_admin(api, "DELETE", "/v1/roles", subject="user:bob", role="writer", repo="*")
    else:
        await as_admin(api, "DELETE", "/rooms", room=shop)
    await expect(tab.get_by_role("alert")).to_contain_text("this room is closed to you")
    assert api.services.feed.budget.in_use == 0


async def test_a_crowded_board_folds_what_does_not_fit(api, shop):
    for number in range(60):
        for name in ("bob", f"person-{number % 15}"):
            await shop.edit(name, f"src/{number}.py", session_id=f"session-{number}")
    await add_person(api, "alice", "writer")
    browser = Browser(api)
    await browser.sign_in("alice")
    drawn = (await browser.request("GET", f"/r/{shop.ref}/panels?minutes=480")).text
    folds = re.findall(r"<summary>(.*?)</summary>", drawn)
    assert (folds[:2], folds[-1]) == (["54 more", "58 more sessions"], "4 more")
    assert (drawn.count("/collision?"), "lists the other 6." in drawn) == (54, True)
