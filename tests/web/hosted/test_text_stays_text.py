"""Whatever people and agents write is shown, and never becomes markup or an address."""

import html
import re
from urllib.parse import quote

import pytest

from tests.support.agwp import REPO
from tests.support.attesting import TRUSTED_CI
from tests.web.hosted.shop import HOME, words_of

ODD = "<x-odd a='1'>\"&lt;#?%41{{7}}"
LINK = re.compile(rf'(?:href|src|data-refresh)="({HOME}[^"#]*)')


async def test_every_page_that_links_lead_to_keeps_odd_text_as_text(shop):
    stream, path = "b<x-odd>\"&'#%41/y", f"{ODD}/{ODD}.py"
    await shop.admin("Repository.Configure", description=ODD)
    await shop.propose.policy(
        trusted_issuers=[TRUSTED_CI],
        required_validations=[{"check": ODD, "run": {"argv": ["echo", ODD], "image": ODD}}],
        protected_paths=[{"glob": "<x-odd>/**"}],
    )
    await shop.admin("Stream.Create", name=stream, from_rev="main")
    await shop.push({'"a\\nb\\377"': ODD, "link": ("120000", ODD), "README.md": ODD}, ODD)
    bot = await shop.bot()
    first = (await shop.admin("Agent.CreateTask", title=ODD, description=ODD))["id"]
    await shop.admin("Agent.CreateTask", title=ODD, depends_on=[first], scope=["<x-odd>"])
    await bot.start(task_id=first)
    await bot.lease("<x-odd>/**")
    files = {path: f"{ODD}\n", "<x-odd>/b.png": b"\0"}
    head = await shop.history.commit(files, shop.propose.base, message=f"{ODD}\n\n{ODD}")
    texts = {"title": ODD, "description": ODD, "task_id": first}
    proposal = (await bot("Proposal.Create", stream="main", head=head, **texts))["id"]
    await shop.vouch(bot, head, model=ODD, rationale=ODD, inputs=[ODD], parameters={ODD: ODD})
    await shop.admin("Proposal.Review", id=proposal, decision="approve", body=ODD)
    await shop.admin("Integration.Enqueue", proposal=proposal)
    await shop.admin("Integration.RunQueue", stream="main", keep_waiting=True)
    await shop.finish_job("fail", output=ODD, reason=ODD)
    await bot("Agent.Complete", run_id=bot.run_id, status="failed", summary=ODD)
    await shop.propose({"README.md": "conflict"}, stream="main")

    alice = await shop.viewer("alice", "admin")
    waiting, seen, showing = [HOME], {HOME}, set()
    while waiting:
        address = waiting.pop()
        answer = await alice.request("GET", address + "&seq=0" * ("/standing" in address))
        # A menu offers a path on each stream, whether it is there or not.
        is_elsewhere = "path=" in address and re.search("rev=(main|b%3C)", address)
        assert answer.status_code in ((200, 404) if is_elsewhere else (200,)), address
        if "/raw" not in address:
            assert "<x-odd" not in answer.text, address
            assert not re.search(r"<(script|style)>| style=| on\w+=", answer.text), address
            found = set(map(html.unescape, LINK.findall(answer.text))) - seen
            waiting, seen = [*waiting, *found], seen | found
            if ODD in words_of(answer):
                showing.add(re.match(r"/?(\w*)", address.removeprefix(HOME))[1])
    every = {"", "history", "commits", "blame", "proposals", "queue", "tasks", "runs", "jobs"}
    assert showing >= every | {"policy", "audit"}
    assert f"{HOME}?rev=main&path=a%0Ab%5Cxff" in seen


@pytest.mark.parametrize("name", ["page.html", "logo.svg", 'a"; b=é.js'])
async def test_a_hosted_file_is_only_ever_a_download(shop, name):
    await shop.push({name: "<script>alert(1)</script>"})
    sent = await (await shop.viewer("dana", "reader")).get(f"/raw?path={quote(name)}")
    assert sent.text == "<script>alert(1)</script>"
    assert sent.headers["Content-Type"] == "application/octet-stream"
    assert sent.headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{quote(name)}"
    assert sent.headers["Content-Security-Policy"] == "sandbox"
    assert sent.headers["X-Content-Type-Options"] == "nosniff"


async def test_text_that_reorders_itself_is_spelled_out_wherever_a_reviewer_reads(shop):
    proposal = await shop.propose({"a\u202eyp.txt": "ok = '\u202e'\n"}, title="Fix\u202e")
    shown = await (await shop.viewer("dana", "reader")).read(f"/proposals/{proposal}")
    assert "\u202e" not in shown.partition("Signalbox")[2]
    for spelled in ("Fix\\u202e", "a\\u202eyp.txt", "ok = '\\u202e'"):
        assert spelled in shown


async def test_it_is_spelled_out_on_the_board_and_the_home_page_too(shop):
    await shop.admin("Repository.Configure", description="Shop\u202e")
    await shop.propose({"a\u202eyp.txt": ""})
    dana = await shop.viewer("dana", "writer")
    home = await dana.request("GET", "/")
    board = await dana.request("GET", re.search(r"/r/\w+", home.text)[0])
    assert "Shop\\u202e" in words_of(home)
    assert ("a\\u202eyp.txt" in words_of(board), "\u202e" in words_of(board)) == (True, False)


async def test_a_command_to_copy_quotes_what_others_named(shop):
    await shop.admin("Stream.Create", name="a;b$(c)")
    shown = await (await shop.viewer("dana", "reader")).read(f"?rev={quote('a;b$(c)')}")
    assert "git push signalbox 'HEAD:refs/heads/a;b$(c)'" in shown
    assert f"/git/{REPO}.git" in shown
