"""Files, history, records and the policy."""

import html
import re
import shlex

import click
import pytest

from edge.cli.main import signalbox
from tests.support.people import alert_in
from tests.web.hosted.shop import words_of


@pytest.fixture
async def dana(empty_shop):
    return await empty_shop.viewer("dana", "admin")


def link_named(label, response):
    return html.unescape(re.search(rf'href="/repos/acme/shop([^"]*)">{label}<', response.text)[1])


def parse_command(words, command=signalbox):
    """Raises if the command line would refuse these words."""
    context = click.Context(command)
    if isinstance(command, click.Group):
        return parse_command(words[1:], command.get_command(context, words[0]))
    return command.parse_args(context, words)


@pytest.mark.parametrize(
    "page", ["", "history", "proposals", "queue", "tasks", "runs", "leases", "jobs", "policy"]
)
async def test_an_empty_page_shows_a_real_command_that_fills_it(dana, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.json").write_text("{}")
    shown = (await dana.get(page and f"/{page}")).text
    commands = re.search(r'class="empty".*?<code>(.*?)</code>', shown, re.DOTALL)[1]
    for program, *words in map(shlex.split, html.unescape(commands).split("\n")):
        assert program == "git" or parse_command(words) == []


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("?path=nowhere", 404, "nothing at that path"),
        ("?path=../a", 400, "component"),
        ("?rev=nowhere", 404, "has that name"),
        ("?line=0", 400, "line:"),
        ("?after=x", 400, "not from this listing"),
        ("/blame?path=src", 400, "not a file"),
        ("/blame?path=a.bin", 400, "binary"),
        ("/raw?path=src", 400, "not a file"),
        ("/commits/a%00b", 400, "expected a changeset"),
        ("/jobs/a%00b", 404, "no such job"),
        ("/tasks/x", 404, "no such task"),
        ("/proposals/x", 404, "no such proposal"),
        ("/compare?old=main", 400, "new:"),
        ("/compare/gap?rev=main&path=a.bin&first=1&last=2&shift=0", 413, "text file"),
        ("/queue?stream=x", 404, "stream"),
        ("/jobs?state=x", 400, "state:"),
        ("/policy?version=9", 404, "no such version"),
        (f"/audit?before={2**64}", 400, "before:"),
    ],
)
async def test_a_bad_address_names_its_fault(shop, dana, address, status, said):
    await shop.push({"a.bin": b"\0"})
    refused = await dana.get(address)
    assert refused.status_code == status
    assert said in alert_in(refused)


async def test_files_of_every_kind_are_shown_for_what_they_are(shop, dana):
    files = {
        "empty": ("", "This file is empty"),
        "binary": (b"a\0b", "binary"),
        "huge": ("x" * (4 * 2**20 + 1), "too large"),
        "latin-1": (b"caf\xe9\n", "caf\\xe9"),
        "windows": ("one\r\ntwo", "1one 2two"),
        "link": (("120000", "/etc/passwd"), "Symbolic link"),
    }
    await shop.push({path: content for path, (content, _) in files.items()})
    for path, (_, said) in files.items():
        assert said in await dana.read(f"?path={path}")


@pytest.mark.parametrize("view", ["", "/blame"])
async def test_a_long_file_is_read_in_pages(shop, dana, view):
    await shop.push({"long": "".join(f"{n}\n" for n in range(1, 5003))})
    first = await dana.get(f"{view}?path=long")
    rest = await dana.get(link_named("Later lines", first))
    rows = re.findall(r'id="L(\d+)".*"code">(\d+)<', first.text + rest.text)
    assert rows == [(str(n), str(n)) for n in range(1, 5003)]
    assert "Later lines" not in rest.text


async def test_history_and_the_audit_log_go_back_to_their_start(shop, dana):
    for number in range(50):
        await shop.admin("Agent.CreateTask", title="a")
        await shop.push({"a": str(number)})
    for page, oldest in (("/history", "Start the shop"), ("/audit", "repo.init")):
        newest = await dana.get(page)
        assert oldest not in newest.text
        assert oldest in await dana.read(link_named("Older", newest))
    assert "stream.cas" not in await dana.read("/audit?contains=TASK.create")


async def test_an_altered_audit_log_is_found_out(shop, dana):
    await dana.post("/audit/verify")
    assert "The chain of hashes holds" in await dana.read("/audit")
    forgery = "UPDATE repo_audit SET actor = 'user:eve' WHERE seq = 2"
    await shop.api.services.database.write(lambda txn: txn.db.execute(forgery).fetchall())
    assert "Entry 2 does not match" in alert_in(await dana.post("/audit/verify"))


@pytest.mark.parametrize("step", ["preview", "save"])
@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ('\n{"approvals": {"min": 1},}', "line 2, column 2"),
        ('{"aprovals": {}} ', "did you mean approvals"),
        ("</textarea><b>", "not JSON"),
        ("", "required"),
    ],
)
async def test_a_refused_policy_keeps_what_was_typed(dana, step, typed, said):
    refused = await dana.post("/policy/edit", document=typed, based_on=0, step=step)
    assert refused.status_code == 400
    assert said in alert_in(refused)
    assert html.unescape(re.search(r"<textarea.*>\n([^<]*)</textarea>", refused.text)[1]) == typed


async def test_two_admins_do_not_overwrite_each_other_unawares(shop, dana):
    await shop.propose.policy(max_changed_files=7)
    draft = {"document": '{"admins": ["user:erin"]}', "based_on": 0}
    refused = await dana.post("/policy/edit", **draft, step="save")
    assert "changed meanwhile" in alert_in(refused)
    previewed = words_of(await dana.post("/policy/edit", **draft, step="preview"))
    for said in ("while you were editing", '"max_changed_files": 7', "cannot change it back"):
        assert said in previewed
    assert "user:erin" in words_of(await dana.post("/policy/edit", **draft, step="edit"))
    assert (await shop.rules())["max_changed_files"] == 7


async def test_an_earlier_policy_is_shown_and_can_be_restored(shop, dana):
    for most in (7, 9):
        await shop.propose.policy(max_changed_files=most)
    earlier = await dana.get(link_named("Version 1", await dana.get("/policy")))
    assert "At most 7 files in one landing" in words_of(earlier)
    editor = await dana.get(link_named("Restore this version", earlier))
    document = html.unescape(re.search(r"<textarea.*>([^<]*)", editor.text)[1])
    await dana.post("/policy/edit", document=document, based_on=2, step="save")
    assert "The policy is now version 3." in await dana.read("/policy")
    assert (await shop.rules())["max_changed_files"] == 7
