"""The pages of a repository: a large proposal in Chromium, and large files and histories."""

import gc
import re
from pathlib import Path
from statistics import median, quantiles

import httpx
import trio

from tests.bench import servers
from tests.bench.landing import commit_script, git, path_of
from tests.bench.reading import Hosted, longest_wait
from tests.bench.report import Figure, interleaved_medians
from tests.support.browser import window_on
from tests.support.people import PASSWORD

ROUNDS = 5
FILES, COMMITS = 500, 20_000
# Real code of some length, which every machine that runs this has.
_SOURCES = sorted(Path(trio.__file__).parent.rglob("*.py"))
_PAINTED = """() => new Promise((done) => {
    document.querySelector(".diff .code.add").scrollIntoView();
    requestAnimationFrame(() => setTimeout(() => done(performance.now())));
})"""


def measure(folder):
    with servers.signalbox(folder / "server", SIGNALBOX_LIMITS__BURST=str(10**6)) as server:
        Hosted(server, folder, 1_000, COMMITS)
        long = f"/repos/acme/f1000-c{COMMITS}"
        proposal, small = _propose(server, folder)
        with _signed_in(server) as http:
            first, *later = trio.run(_first_diffs, server.url, http.cookies, proposal)
            yield Figure(f"First diff of {FILES} files, cold", "ms", first, None, "<", 1000)
            yield Figure("The same, warm", "ms", median(later), None, "<", 1000)

            def page(address, holds):
                def sample():
                    answer = http.get(address).raise_for_status()
                    assert holds in answer.text, address
                    return answer.elapsed.total_seconds() * 1000

                return sample

            coloured, code = '<span class="k">', "/repos/acme/review"
            head = re.search(r'data-new="(\w+)"', http.get(proposal).text)[1]
            more = f"{code}/compare/patches?old=main&new={head}&start=src/250.py"
            pages = [
                ("Its page, over HTTP", page(proposal, coloured), 500),
                ("Its next patches", page(more, coloured), 250),
                ("A proposal of 3 files", page(small, coloured), 150),
                ("A file of 5,000 lines", page(f"{code}?path=long.py", coloured), 1000),
                ("Its blame", page(f"{code}/blame?path=long.py", coloured), 1000),
                (
                    "A file of 4 MiB, last page",
                    page(f"{code}?path=huge.py&line=999999", "<tr"),
                    1000,
                ),
                (f"History of {COMMITS:,} commits", page(f"{long}/history", "Older"), 100),
                ("A file's history in it", page(f"{long}/history?path={path_of(0)}", "<li"), 1000),
                ("A file's blame in it", page(f"{long}/blame?path={path_of(0)}", "<tr"), 1000),
            ]
            gc.freeze()  # or this process's own pauses would count as the server's
            with longest_wait(server) as waits:
                for work, sample, target in pages:
                    yield Figure(
                        work, "ms", *interleaved_medians(ROUNDS, sample), None, "<", target
                    )
            slow = quantiles(waits, n=100)[98]
            yield Figure("A small call beside those, p99", "ms", slow, None, "<", 50)
            yield Figure("The longest of them", "ms", max(waits), None, "<", 100)


def _propose(server, folder):
    """Addresses of a large proposal and a small one. Each file has an edit in every 60 lines."""
    texts = [path.read_text().encode("ascii", "ignore").decode() for path in _SOURCES]
    texts = [text for text in texts if text.count("\n") > 60]
    files = [(f"src/{n:03}.py", texts[n % len(texts)]) for n in range(FILES)]
    every = "".join(texts)
    long = [("long.py", "".join(every.splitlines(True)[:5000])), ("huge.py", (every * 9)[: 2**22])]
    edited = [
        (path, re.sub(r"((?:.*\n){59}.*)\n", r"\1  # checked\n", text)) for path, text in files
    ]

    clone, main = folder / "review", "refs/heads/main"
    git(folder, "init", "--bare", clone)
    script = commit_script(main, files + long)
    script += commit_script("refs/heads/large", edited, main)
    script += commit_script("refs/heads/small", edited[-3:], main)
    git(clone, "fast-import", "--quiet", stdin=script)
    with httpx.Client(base_url=f"{server.url}/v1", headers=server.admin) as api:
        api.post("/repos", json={"name": "acme/review"}).raise_for_status()
        signed_in = f"http.extraHeader=Authorization: {server.admin['Authorization']}"
        git(clone, "-c", signed_in, "push", f"{server.url}/git/acme/review.git", "--all")
        fields = ({"stream": "main", "head": head, "title": head} for head in ("large", "small"))
        made = [api.post("/repos/acme/review/proposals", json=one).json()["id"] for one in fields]
    return [f"/repos/acme/review/proposals/{one}" for one in made]


def _signed_in(server):
    person = {"login": "alice", "password": PASSWORD}
    role = {"subject": "user:alice", "role": "admin"}
    for path, body in (("/users", person), ("/v1/roles", role)):
        httpx.post(server.url + path, json=body, headers=server.admin).raise_for_status()
    cookies = httpx.post(f"{server.url}/login", data=person).cookies
    return httpx.Client(base_url=server.url, cookies=cookies, timeout=60)


async def _first_diffs(url, cookies, address):
    """From the start of navigation to the frame after a changed line is in view.

    The first comes from the home page: the browser has started, but the highlighter has not, and
    the repository's templates and assets are not yet compiled or cached.
    """
    async with window_on(url) as window:
        jar = [{"name": name, "value": cookies[name], "url": url} for name in cookies]
        await window.context.add_cookies(jar)
        tab, times = await window.open("/"), []
        for _ in range(1 + ROUNDS):
            await tab.goto(address, wait_until="domcontentloaded")
            times.append(await tab.evaluate(_PAINTED))
            await tab.goto("/")
        return times
