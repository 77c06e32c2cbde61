"""The real flows, in Chromium. What needs no browser is in the other modules."""

from base64 import b64decode

from tests.support.browser import expect
from tests.support.people import PASSWORD
from tests.support.time import eventually
from tests.web.hosted.shop import CART, HOME, TAX_CHANGE, TESTS_REQUIRED

PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
FAILURE = (
    "tests/test_cart.py ..F\n\nE   KeyError: 'US'\n\x1b[31m1 failed\x1b[0m, 2 passed in 0.31s\n"
)


async def test_an_agents_change_is_checked_reviewed_and_landed(shop, alice):
    await shop.propose.policy(**TESTS_REQUIRED)
    bot, bob = await shop.bot(), await shop.client("user:bob", "reviewer")
    head = await shop.history.commit(TAX_CHANGE, shop.propose.base, message="Tax by country")
    about = {"title": "Charge tax by country", "description": "The rate was fixed at 19%."}
    proposal = (await bot("Proposal.Create", stream="main", head=head, **about))["id"]
    await shop.vouch(bot, head, model="model-1", rationale="French orders were undercharged.")
    await bob("Proposal.Review", id=proposal, decision="comment", body="What about the US?")
    wordy = await shop.bot("a-name-that-is-a-good-deal-wider-than-the-screen-of-any-phone")
    await shop.propose({"docs/returns.md": "Free.\n"}, by=wordy, title="Explain_returns_" * 6)

    tab = await alice.open(f"{HOME}/proposals")
    await tab.check("proposals")
    await tab.link("Charge tax by country").click()
    await tab.shows("Needs 1 approval")
    await tab.shows("French orders were undercharged.")
    await expect(tab.button("Land")).to_be_disabled()
    await tab.submit("Run the checks")
    await shop.finish_job("fail", exit_code=1, duration_ms=1234, output=FAILURE)
    await tab.reload()
    await expect(tab.locator("#checks")).to_contain_text("1 failed, 2 passed")
    await tab.check("proposal-failed")

    await tab.submit("Void and run again", {"Why": "The rates were not loaded"})
    await tab.shows("Run “tests” again?")
    await tab.submit("Void and run again")
    await tab.shows("1 earlier failure voided by user:alice")
    await shop.finish_job("pass", exit_code=0, output="3 passed\n")
    await tab.reload()

    await tab.locator(".file", has_text="src/tax.py").locator(".num.new").last.click()
    await tab.keyboard.type("Fine for now.")
    await tab.check("proposal-reviewing")
    await tab.button("Approve").press("Tab")
    await expect(tab.button("Approve")).to_be_hidden()
    await tab.locator(".review summary").press("Enter")
    await tab.submit("Approve")
    quoted = "src/tax.py:5\n> return RATES[country]\nFine for now."
    assert (await shop.reviews(proposal))[-1] == ("approve", head, quoted)
    await expect(tab.locator("textarea")).to_have_value("")
    await tab.shows("Ready to land")
    await tab.submit("Land")
    assert await shop.propose.head() == head
    await tab.shows("2 changed files")
    await tab.check("proposal-landed")


async def test_a_page_keeps_up_but_never_approves_a_head_that_it_did_not_show(shop, alice):
    await shop.propose.policy(approvals={"min": 1})
    proposal, bob = await shop.propose(TAX_CHANGE), await shop.client("user:bob", "reviewer")
    await alice.context.clock.install()
    tab = await alice.open(f"{HOME}/proposals/{proposal}")
    await tab.locator(".review summary").click()
    await tab.get_by_label("Your review").fill("Looks right.")
    await tab.link("See the policy").focus()
    await bob("Proposal.Review", id=proposal, decision="request_changes", body="Round it.")
    await alice.context.clock.fast_forward(4000)
    await tab.shows("user:bob asked for changes")
    await expect(tab.link("See the policy")).to_be_focused()

    alice.allow("ERR_INTERNET_DISCONNECTED")
    await alice.context.set_offline(True)
    await alice.context.clock.fast_forward(4000)
    await expect(tab.locator("#stale")).to_contain_text("The server cannot be reached.")
    await alice.context.set_offline(False)
    await alice.context.clock.fast_forward(4000)
    await expect(tab.locator("#stale")).to_be_hidden()

    await shop.push({"src/cart.py": CART.replace("1.19", "1.2")})
    await shop.update(proposal, {"src/backdoor.py": "import os\n"})
    await alice.context.clock.fast_forward(4000)
    await tab.shows("what you see is out of date")
    alice.allow("status of 412")
    await tab.submit("Approve")
    await tab.shows("nothing was done")
    assert len(await shop.reviews(proposal)) == 1
    await expect(tab.get_by_label("Your review")).to_have_value("Looks right.")
    await expect(tab.button("Approve")).to_be_hidden()
    await tab.shows("1 file conflicts with main")
    await tab.check("proposal-conflicted")
    await tab.link("See what is new").click()
    await expect(tab.locator(".file h3")).to_have_text(["src/backdoor.py"])


async def test_a_long_diff_loads_as_it_is_read(empty_shop, alice):
    shop, numbered = empty_shop, "".join(f"line_{n} = {n}\n" for n in range(1, 31))
    await shop.fill({"a.py": numbered, "old/name.py": CART + "moved = True\n"})
    files = {f"many/{n:02}.txt": f"file {n}\n" * 3 for n in range(45)} | {
        "a.py": numbered.replace("= 20\n", "= 2000\n"),
        "b.lock": "".join(f"{n}\n" for n in range(2001)),
        "c.png": PIXEL,
        "d/name.py": ("100755", CART + "moved = True\n"),
        "old/name.py": None,
    }
    proposal = await shop.propose(files)
    tab = await alice.open(f"{HOME}/proposals/{proposal}?view=split")
    first = tab.locator(".file").first
    await first.get_by_role("button", name="16 unchanged lines").click()
    await expect(first).to_contain_text("line_1 = 1")
    await tab.wait_for_function("() => document.querySelector('.pictures img').naturalWidth")
    await tab.get_by_role("link", name="44.txt").click()
    await expect(tab.locator(".file").last).to_contain_text("file 44")
    await tab.get_by_label("Filter files").fill(".p")
    await expect(tab.locator(".file:visible")).to_have_count(3)
    await tab.evaluate("scrollTo(0, 0)")
    await tab.check("proposal-split")

    await first.get_by_label("Viewed").check()
    await tab.goto(f"{HOME}/proposals/{proposal}")
    await expect(first.locator(".split")).to_be_hidden()
    await tab.shows("1 viewed")
    await tab.button("Load every file").click()
    await expect(tab.locator("[data-state=waiting]")).to_have_count(0)
    await tab.link("Show this large diff").click()
    await expect(tab.locator(".file").nth(1).locator(".code.add")).to_have_count(2001)
    await shop.update(proposal, {"a.py": "changed again\n"})
    await tab.reload()
    await expect(first.locator(".split")).to_be_visible()


async def test_files_are_browsed_and_never_run(empty_shop, alice):
    shop, script = empty_shop, "<script>localStorage.ran = 'yes'</script>"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg">{script}</svg>'
    await shop.fill({"page.html": script, "logo.svg": svg, "disguised.png": svg})
    await shop.push(TAX_CHANGE, "Charge tax by country\n\nThe rate was fixed at 19%.")
    tab = await alice.open(HOME)
    await tab.check("folder")
    await tab.link("src/").click()
    await tab.link("cart.py").click()
    await tab.locator("#L17 .num").click()
    await expect(tab.locator("tr:target")).to_contain_text("def total")
    await tab.check("file")
    await tab.link("Blame").click()
    await tab.check("blame")
    await tab.link("Charge tax by country").click()
    await tab.shows("The rate was fixed")
    await tab.check("commit")
    await tab.link("History").click()
    await tab.check("history")

    downloads = []
    tab.on("download", lambda download: downloads.append(download))
    for path in ("page.html", "logo.svg", "disguised.png"):
        await tab.goto(f"{HOME}?path={path}")
        await tab.shows(script)
        await tab.link("Download").click()
    await eventually(lambda: len(downloads) == 3)
    assert await tab.evaluate("localStorage.ran") is None


async def test_a_policy_is_mended_previewed_and_saved(shop, alice):
    await shop.propose.policy(**TESTS_REQUIRED, protected_paths=[{"glob": "db/**"}])
    tab = await alice.open(f"{HOME}/policy")
    await tab.link("Edit").click()
    editor = tab.get_by_label("The policy of")
    stored = await editor.input_value()
    broken = stored.replace('"min": 0', '"min": two')
    alice.allow("status of 400")
    await tab.submit("Preview the change", {"The policy of": broken})
    await tab.shows("not JSON at line")
    await expect(editor).to_have_value(broken)
    await tab.check("policy-edit")
    assert await editor.evaluate("e => e.value.substr(e.selectionStart, 3)") == "two"
    mended = broken.replace(": two", ": 2")
    await alice.context.clear_cookies()
    await tab.submit("Preview the change", {"The policy of": mended})
    await tab.submit("Sign in", {"Name": "alice", "Password": PASSWORD})
    await expect(editor).to_have_value(mended)
    await tab.button("Discard it").click()
    await expect(editor).to_have_value(stored)
    await tab.submit("Preview the change", {"The policy of": mended})
    await expect(tab.locator(".code.add")).to_have_text(['"min": 2,'])
    await tab.check("policy-preview")
    await tab.submit("Save the policy")
    await tab.shows("The policy is now version 2.")
    await tab.check("policy")
    assert (await shop.rules())["approvals"]["min"] == 2
    await tab.follow(tab.link("Edit"))
    await expect(tab.button("Discard it")).to_be_hidden()


async def test_a_fleet_at_work_is_shown(shop, alice):
    await shop.propose.policy(**TESTS_REQUIRED)
    bot, tasks = await shop.bot(), {}
    for title, after in {
        "List the rates": [],
        "Charge tax by country": ["List the rates"],
        "Show tax on invoices": ["List the rates"],
        "Tell customers about the new prices, by mail": ["Charge tax by country", "List the rates"],
        "Speed up the search": [],
    }.items():
        fields = {"title": title, "scope": ["src/**"], "depends_on": [tasks[t] for t in after]}
        tasks[title] = (await shop.admin("Agent.CreateTask", **fields))["id"]
    await shop.admin("Agent.FinishTask", id=tasks["List the rates"], state="done")
    await bot.start(task_id=tasks["Charge tax by country"])
    await bot.lease("db/**")
    for title in ("Explain returns", "Add a column", "Drop the cache"):
        proposal = await shop.propose({f"{title}.md": title}, title=title)
        await shop.admin("Integration.Enqueue", proposal=proposal)
    await shop.admin("Integration.RunQueue", stream="main", keep_waiting=True)
    job = await shop.finish_job("pass", exit_code=0, duration_ms=61_000, output="3 passed\n")

    tab = await alice.open(f"{HOME}/queue")
    await tab.submit("Land what is ready")
    await tab.shows("Landed 1 proposal, 2 still waiting.")
    await tab.check("queue")
    await tab.link("Tasks").click()
    await expect(tab.locator(".node")).to_have_count(4)
    await tab.check("tasks")
    await tab.locator(".node.waiting").click()
    await tab.shows("Depends on")
    await tab.check("task")
    for path, text in {
        "runs": "Charge tax by country",
        "leases": "db/**",
        "jobs": "Waiting for a runner",
        f"jobs/{job}": "1 min 1 s",
        "audit": "stream.integrate",
        "streams": "Version 1",
    }.items():
        await tab.goto(f"{HOME}/{path}")
        await tab.shows(text)
        await tab.check(path.replace(f"s/{job}", "").replace("audit", "repo-audit"))


async def test_a_new_repository_says_how_to_fill_it(empty_shop, alice):
    tab = await alice.open(HOME)
    for name in ("Files", "Proposals", "Policy"):
        await tab.link(name).click()
        await expect(tab.locator(".empty .command")).to_be_visible()
        await tab.check(f"empty-{name.lower()}")
