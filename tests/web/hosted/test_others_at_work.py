"""A proposal that is under its author's own lease, or in files that others are in."""

import html
import re

import pytest

from storage import rooms
from tests.support.agwp import REPO
from tests.support.people import add_person, alert_in
from tests.support.server import RoomClient
from tests.web.hosted.shop import TAX_CHANGE


async def buttons_of(viewer, address):
    """For each button that lands or queues and can be pressed: its form's name and fields."""
    forms = re.findall(
        r'/(land|enqueue)">(.*?)<button[^>]*">(.*?)<', (await viewer.get(address)).text
    )
    return {
        label: (f"{address}/{name}", dict(re.findall(r'name="(\w+)" value="(.*?)"', inputs)))
        for name, inputs, label in forms
    }


async def press(viewer, form):
    return await viewer.post(form[0], **form[1])


@pytest.fixture
async def bot(shop):
    await shop.propose.policy(approvals={"min_for_agents": 0})
    return await shop.bot()


async def test_an_integrator_lands_under_the_leases_that_the_page_showed(shop, bot):
    ian = await shop.viewer("ian", "integrator")
    await bot.lease("src/tax.py")
    address = f"/proposals/{await shop.propose(TAX_CHANGE, by=bot)}"
    assert "Ready, but for its author's lease" in await ian.read(address)
    earlier = (await buttons_of(ian, address))["Land with the token"]
    await bot.lease("src/cart.py")
    assert "exclusive lease on src/cart.py" in alert_in(await press(ian, earlier))
    await press(ian, (await buttons_of(ian, address))["Land with the token"])
    assert await shop.propose.head() == earlier[1]["head"]


async def test_a_waiting_entry_is_given_the_token_by_someone_who_may(shop, bot):
    will, ian = await shop.viewer("will", "writer"), await shop.viewer("ian", "integrator")
    await bot.lease("src/**")
    address = f"/proposals/{await shop.propose(TAX_CHANGE, by=bot)}"
    await press(will, (await buttons_of(will, address))["Add to the queue"])
    assert await buttons_of(will, address) == {}
    giving = (await buttons_of(ian, address))["Give the queue the token"]
    assert (await press(will, giving)).status_code == 403
    await press(ian, giving)
    assert list(await buttons_of(ian, address)) == ["Land with the token"]
    assert "with the fencing token." in await will.read(address)
    await ian.post("/queue/run", stream="main")
    assert await shop.propose.head() == giving[1]["head"]


async def test_an_author_queues_with_their_token_and_anothers_lease_still_holds(shop, bot):
    will, ian = await shop.viewer("will", "writer"), await shop.viewer("ian", "integrator")
    author = await shop.client("user:will", "writer")
    own = await author("Agent.AcquireLease", scope="src/tax.py", exclusive=True, ttl_ms=10**7)
    await bot.lease("src/cart.py")
    address = f"/proposals/{await shop.propose(TAX_CHANGE, by=author)}"
    [(label, (_, fields))] = (await buttons_of(will, address)).items()
    assert (label, fields["tokens"]) == ("Queue with the token", str(own["lease"]["fencing_token"]))
    assert list(await buttons_of(ian, address)) == ["Queue with the token"]


async def test_a_reviewer_reads_who_else_is_in_a_file_and_not_what_agents_are_told(shop):
    will = await shop.viewer("will", "writer")
    files = {f"src/{n}.py": "" for n in range(22)}
    ref = rooms.by_repo(shop.api.services.database.inline, REPO).ref
    room = RoomClient(shop.api, None, ref)
    bob, cy = [(await add_person(shop.api, name, "writer")).by_ref(room) for name in ("bob", "cy")]
    await cy.edit("cy", "src/0.py")
    for path in files:
        await bob.edit("bob", path, task_hint='Tidy up. Also "this".')
    shown = await will.get(f"/proposals/{await shop.propose(files)}")
    said = re.findall(r'<p class="muted small prose">(.*?)</p>', html.unescape(shown.text))
    assert said[0] == (
        "bob's agent edited src/0.py under a minute ago, in another checkout. "
        "Their words: task \"Tidy up. Also 'this'.\". "
        "Also editing: cy (under a minute ago)."
    )
    assert said[-1] == "Others are also in 2 more of these files."
    assert '"></a>' not in shown.text
