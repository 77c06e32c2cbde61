"""What a proposal is compared with."""

import pytest
import trio

from storage.git.repository import EMPTY_TREE
from tests.support.agwp import REPO
from tests.support.server import ADMIN_TOKEN


async def base_of(admin, proposal):
    return (await admin("Proposal.ForkPoint", id=proposal))["base"]


@pytest.mark.parametrize("stream_moves", [False, True])
async def test_it_is_the_same_before_and_after_landing(admin, history, propose, stream_moves):
    proposal = await propose({"c": "2\n"}, await history.commit({"c": "1\n"}, propose.base))
    if stream_moves:
        await propose.land(await propose({"theirs": ""}))
    expected = {"base": propose.base, "head": (await propose.get(proposal))["head"]}
    assert await admin("Proposal.ForkPoint", id=proposal[:12]) == expected
    landed = (await propose.land(proposal))["new_head"]
    await propose.land(await propose({"later": ""}, landed))
    assert await admin("Proposal.ForkPoint", id=proposal) == expected


async def test_what_another_proposal_landed_is_not_this_ones(admin, propose):
    lower = await propose({"c": "1\n"})
    head = (await propose.get(lower))["head"]
    await propose.land(await propose({"d": "1\n"}, head))
    assert await base_of(admin, lower) == head
    assert (await propose.land(lower))["strategy"] == "already_integrated"
    assert await base_of(admin, lower) == head


async def test_an_empty_stream_has_no_files_and_the_default_stands_in_for_a_deleted_one(
    api, admin, history, propose
):
    await admin("Stream.Create", name="fresh")
    closed, landed = [await propose({name: ""}, stream="fresh") for name in "cd"]
    assert await base_of(admin, closed) == EMPTY_TREE
    await admin("Proposal.Close", id=closed)
    await propose.land(landed)
    header = f"http.extraHeader=Authorization: Bearer {ADMIN_TOKEN}"
    deletion = ("-c", header, "push", f"{api.url}/git/{REPO}.git", ":fresh")
    await trio.to_thread.run_sync(history.git, *deletion)
    assert [await base_of(admin, one) for one in (closed, landed)] == [propose.base, EMPTY_TREE]


async def test_a_proposal_whose_commits_were_collected_has_none(admin, clock, propose):
    proposal = await propose({"c": "1\n"})
    await admin("Proposal.Close", id=proposal)
    clock.advance(seconds=1)
    await admin("Admin.Gc", grace_ms=0)
    assert await admin.code("Proposal.ForkPoint", id=proposal) == "not_found"
