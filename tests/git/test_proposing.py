"""Pushes to refs/for/<stream>."""

import pytest


async def heads(admin):
    return {one["id"]: one["head"] for one in (await admin("Proposal.List"))["proposals"]}


async def test_a_push_opens_a_proposal_named_for_its_first_commit(admin, writer):
    await writer.commit({"a": "1"}, "Add a\n\nBecause.")
    head = await writer.commit({"b": "1"}, "Add b")
    verb, proposal = await writer.propose()
    opened = (await admin("Proposal.Get", id=proposal))["proposal"]
    shown = [opened[field] for field in ("title", "description", "author", "stream", "head")]
    assert (verb, shown) == ("Opened", ["Add a", "Because.", "agent:bot", "main", head])
    assert await writer.propose() == await writer.propose("-o", "new") == ("Unchanged", proposal)


async def test_more_commits_an_amend_and_a_rebase_update_it(admin, owner, writer):
    await writer.commit({"a": "1"}, "Add a")
    _, proposal = await writer.propose()
    await writer.commit({"a": "2"}, "Reworded", "--amend")
    assert await writer.propose() == ("Updated", proposal)
    await writer.commit({"b": "1"})
    assert await writer.propose() == ("Updated", proposal)

    await owner.commit({"c": "1"})
    await owner.git("push", "origin", "main")
    await writer.git("pull", "--rebase")
    assert await writer.propose() == ("Updated", proposal)
    assert await heads(admin) == {proposal: await writer.head()}


async def test_other_work_gets_its_own_proposal_even_in_the_same_second(admin, writer):
    expected, when = {}, {"GIT_AUTHOR_DATE": "1700000000 +0000"}
    for name in "ab":
        await writer.git("checkout", "-b", name, "origin/main")
        head = await writer.commit({name: "1"}, f"Add {name}", **when)
        expected[(await writer.propose())[1]] = head
    assert await heads(admin) == expected
    assert len(expected) == 2


async def test_options_choose_the_words_and_the_proposal(admin, writer):
    await writer.commit({"a": "1"})
    _, lower = await writer.propose("-o", "title=A = b", "-o", "description=Why")
    shown = (await admin("Proposal.Get", id=lower))["proposal"]
    assert (shown["title"], shown["description"]) == ("A = b", "Why")
    await writer.commit({"b": "1"}, "The upper one")
    verb, upper = await writer.propose("-o", "new")
    assert (await admin("Proposal.Get", id=upper))["proposal"]["title"] == "The upper one"
    await writer.commit({"b": "2"})
    assert (verb, await writer.propose()) == ("Opened", ("Updated", upper))

    await writer.git("reset", "--hard", "origin/main")
    await writer.commit({"z": "1"}, "Start again")
    assert await writer.propose("-o", f"proposal={lower}") == ("Updated", lower)


async def test_two_changes_on_a_teammates_proposal_do_not_replace_each_other(admin, owner, writer):
    below = await owner.commit({"lib": "1"}, "Add a library")
    expected = {(await owner.propose())[1]: (below, "Add a library")}
    await writer.git("fetch", "origin", below)
    for name in "ab":
        await writer.git("checkout", below)
        await writer.commit({name: "1"}, f"Use it in {name}")
        _, proposal = await writer.propose()
        head = await writer.commit({name: "2"}, "Reworded", "--amend")
        assert await writer.propose() == ("Updated", proposal)
        expected[proposal] = head, f"Use it in {name}"
    listed = (await admin("Proposal.List"))["proposals"]
    assert {one["id"]: (one["head"], one["title"]) for one in listed} == expected
    assert len(listed) == 3


async def test_only_its_author_updates_a_proposal(admin, writer, clone_as):
    head = await writer.commit({"a": "1"})
    _, proposal = await writer.propose()
    other = await clone_as("agent:other", "writer")
    await other.git("pull", "origin", f"refs/proposals/{proposal}")
    await other.commit({"a": "2"})
    named = ("push", "-o", f"proposal={proposal}", "origin", "HEAD:refs/for/main")
    assert "Only its author, agent:bot" in await other.refused(*named)
    assert (await other.propose())[0] == "Opened"
    assert (await heads(admin))[proposal] == head


async def test_a_subject_reaches_the_terminal_as_text(admin, writer):
    start = await writer.git("cat-file", "commit", "HEAD")
    tree, people = start.splitlines()[0], start.splitlines()[1:3]
    header = "\n".join([tree, f"parent {await writer.head()}", *people]).encode()
    head = await writer.write("commit", header + b"\n\n\x1b[2Jcaf\xe9 " + "é".encode() * 200)
    pushed = await writer.run("push", "origin", f"{head}:refs/for/main")
    assert (b"Opened proposal" in pushed.stderr, b"\x1b" in pushed.stderr) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["HEAD~:refs/for/main"], "main already has that commit"),
        (["HEAD:refs/for/mian"], "There is no branch mian"),
        ([":refs/for/main"], "signalbox proposal close"),
        (["HEAD:refs/for/main", "-o", "titel=x"], "The push options are title=TEXT"),
        (["HEAD:refs/for/main", "-o", "proposal=prop_0"], "no such proposal"),
    ],
)
async def test_a_mistake_is_named(admin, writer, arguments, advice):
    await writer.commit({"a": "1"})
    assert advice in await writer.refused("push", "origin", *arguments)
    assert await heads(admin) == {}
