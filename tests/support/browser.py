"""Chromium for tests that run on Trio, beside the server that they drive.

Playwright runs on asyncio, so it gets a thread of its own, and tests hold proxies of its objects.
Set SCREENSHOTS to a folder to have `Tab.check` save each page there.
"""

import asyncio
import atexit
import inspect
import os
import re
import shutil
import threading
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

import pytest
import trio
from playwright import async_api

from tests.support.npm import INSTALLED
from tests.support.people import PASSWORD, Browser

WIDE, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
_PATIENCE_MS = 15_000
_SERIOUS_FINDINGS = """async (options) => (await axe.run(options)).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .flatMap(({id, nodes}) => nodes.slice(0, 3).map((n) => `${id} ${n.html} ${n.failureSummary}`))
"""
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@cache
def _loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _submit(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


class Proxy:
    """Has the methods of a Playwright object, and runs them on Playwright's thread."""

    def __init__(self, target):
        self.target = target

    def __getattr__(self, name):
        return _proxied(getattr(self.target, name))

    def __call__(self, *arguments, **options):
        async def call():
            return self.target(*map(_real, arguments), **{k: _real(options[k]) for k in options})

        return _proxied(_submit(call()).result())


def _real(value):
    return value.target if isinstance(value, Proxy) else value


def _proxied(value):
    async def awaited():
        return _proxied(
            await trio.to_thread.run_sync(_submit(value).result, abandon_on_cancel=True)
        )

    if inspect.iscoroutine(value):
        return awaited()
    if isinstance(value, list):
        return list(map(_proxied, value))
    is_playwrights = callable(value) or type(value).__module__.startswith("playwright")
    return Proxy(value) if is_playwrights else value


async_api.expect.set_options(timeout=_PATIENCE_MS)
expect = Proxy(async_api.expect)


@cache
def _chromium():
    """One for each test process. It can resolve no name, so it reaches loopback alone."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.fail("Chromium is needed. On Debian: apt-get install chromium", pytrace=False)
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
    playwright = _submit(async_api.async_playwright().start()).result()
    browser = _submit(playwright.chromium.launch(executable_path=program, args=flags)).result()
    atexit.register(lambda: [_submit(end()).result(20) for end in (browser.close, playwright.stop)])
    return Proxy(browser)


@cache
def _axe():
    if not (script := INSTALLED / "node_modules/axe-core/axe.min.js").exists():
        pytest.fail("axe-core is not installed. `make test` installs it.", pytrace=False)
    return script.read_text()


class Tab(Proxy):
    """A Playwright page."""

    def button(self, name):
        return self.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.get_by_role("link", name=name, exact=True)

    async def shows(self, text):
        await expect(self.locator("main")).to_contain_text(text)

    async def submit(self, button, fields=None):
        """Fills in the button's form, by the start of each label, and waits for the answer."""
        form = self.locator("form").filter(has=self.button(button))
        for label, text in (fields or {}).items():
            await form.get_by_label(re.compile(f"^{re.escape(label)}")).fill(text)
        await self.follow(self.button(button))

    async def confirm(self, button, answer):
        """Presses a button that must ask first, and then the button that says yes."""
        await self.follow(self.button(button))
        await expect(self.locator("h1")).to_have_text(re.compile(r"\?$"))
        await self.follow(self.button(answer))

    async def follow(self, control):
        """Clicks it, and waits for the page that it leads to."""
        await self.evaluate("window.isOld = true")
        await control.click()
        await self.wait_for_function("() => !window.isOld && document.readyState === 'complete'")

    async def check(self, name):
        """Fails on a serious axe-core finding, light or dark, or if a phone scrolls sideways."""
        await self.evaluate(f"{_axe()}; null")
        assert await self.evaluate(_SERIOUS_FINDINGS, {"resultTypes": ["violations"]}) == []
        await self._save(f"{name}-light-wide")
        await self.emulate_media(color_scheme="dark")
        await self._save(f"{name}-dark-wide")
        await self.set_viewport_size(PHONE)
        only = {"runOnly": ["color-contrast", "scrollable-region-focusable", "link-name"]}
        assert await self.evaluate(_SERIOUS_FINDINGS, only) == []
        await self._save(f"{name}-dark-phone")
        await self.emulate_media(color_scheme="light")
        await self._save(f"{name}-light-phone")
        assert await self.evaluate(_OVERFLOW) == 0, f"{name} is wider than a phone"
        await self.set_viewport_size(WIDE)

    async def _save(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            await self.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


class Window:
    """A browser profile with its own cookies, which notes all that should not happen in it."""

    def __init__(self, url, context):
        self.url, self.context = url, context
        self._faults, self._allowed = [], []
        context.set_default_timeout(_PATIENCE_MS)
        context.on("console", self._note_message)
        context.on("weberror", lambda failure: self._faults.append(str(failure.error)))
        context.on("request", self._note_request)

    async def open(self, path):
        tab = Tab((await self.context.new_page()).target)
        await tab.goto(path)
        return tab

    async def sign_in(self, api, login, password=PASSWORD):
        """Without the form, which has its own tests."""
        client = Browser(api)
        assert (await client.sign_in(login, password)).status_code == 303
        jar = [{"name": name, "value": client.cookies[name]} for name in client.cookies]
        await self.context.add_cookies([cookie | {"url": self.url} for cookie in jar])

    def allow(self, text):
        """Chromium logs each refusal as an error, such as "status of 403"."""
        self._allowed.append(text)

    def faults(self):
        return [each for each in self._faults if not any(text in each for text in self._allowed)]

    def _note_message(self, message):
        if message.type == "error":
            self._faults.append(f"{message.text} ({message.location['url']})")

    def _note_request(self, request):
        if not request.url.startswith(f"{self.url}/"):
            self._faults.append(f"a request left the origin: {request.url}")


@asynccontextmanager
async def window_on(url):
    context = await _chromium().new_context(base_url=url, viewport=WIDE, locale="en-GB")
    try:
        window = Window(url, context)
        yield window
    finally:
        with trio.CancelScope(shield=True):
            await context.close()
    assert window.faults() == []
