"""Fleets: a job's way to a runner, a lease among ended ones, and a checkout against `git clone`."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from edge.client.agwp import Client
from edge.client.runner import disk
from edge.client.runner.checkouts import Checkouts
from edge.client.runner.layout import Layout
from edge.client.runner.sandbox import Sandbox
from tests.bench.clone import git, history, pushed
from tests.bench.report import Figure, interleaved_medians
from tests.bench.servers import signalbox
from tests.support.checking import enrolled, require_check
from tests.support.hosting import land, propose

_ENDED_LEASES = 10_000
_UNLIMITED = {f"SIGNALBOX_LIMITS__{name}": str(10**6) for name in ("REQUESTS_PER_SECOND", "BURST")}


def timed_ms(work):
    started = time.perf_counter()
    made = work()
    return (time.perf_counter() - started) * 1000, made


def job_delivery(admin, folder):
    """From before the check is asked for until the waiting runner has its job."""
    land(admin, {"a": b"a"})
    signer = enrolled(admin, folder, "runner")
    require_check(admin, signer, "true")
    taken = []
    with Client(admin.url, key=signer) as runner, ThreadPoolExecutor() as pool:

        def claim():
            assert runner.call("Execution.ClaimJob", wait_ms=10_000)["job"]
            return time.perf_counter()

        for number in range(40):
            proposal, waiting = propose(admin, {"a": b"%d" % number}), pool.submit(claim)
            time.sleep(0.05)
            asked = time.perf_counter()
            admin.call("Integration.RequestValidation", proposal=proposal)
            taken.append((waiting.result() - asked) * 1000)
    return Figure("a job reaches a waiting runner", "ms", median(taken), None, "<", 50)


def acquiring(crowded, fresh):
    def end_one(number):
        crowded.call("Agent.AcquireLease", scope=f"src/{number}/**", exclusive=True, ttl_ms=1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(end_one, range(_ENDED_LEASES)))

    def sample(client):
        acquire = partial(client.call, "Agent.AcquireLease", scope="src/**", ttl_ms=60_000)
        ms, made = timed_ms(partial(acquire, exclusive=True))
        client.call("Agent.ReleaseLease", lease_id=made["lease"]["id"])
        return ms

    among, alone = interleaved_medians(100, partial(sample, crowded), partial(sample, fresh))
    return Figure(f"a lease, {_ENDED_LEASES:,} ended or none", "ms", among, alone, "<=", 1.2)


def checking_out(server, admin, folder, files):
    """The baseline is the quickest clone, `--depth 1`. A warm job's tree has one new file."""
    url = pushed(server, folder, f"r{files}", "".join(history(files, 20)).encode())
    admin.repo, numbers, owner = f"bench/r{files}", itertools.count(), Sandbox(Layout()).owner

    def job_ms(checkouts):
        proposal = propose(admin, {"src/new.txt": b"%d" % next(numbers)})
        tree = admin.call("Integration.Prepare", proposal=proposal)["candidate_tree"]
        ms, _ = timed_ms(lambda: checkouts.take("", tree, admin.git_fetch, threading.Event()))
        checkouts.settle("")  # as during a check
        return ms

    def cold():
        with closing(Checkouts(Path(mkdtemp(dir=folder)), owner)) as checkouts:
            return job_ms(checkouts)

    def clone():
        ms, _ = timed_ms(lambda: git(folder, "clone", "--quiet", "--depth=1", url, "copy"))
        disk.remove(folder / "copy")
        return ms

    with closing(Checkouts(Path(mkdtemp(dir=folder)), owner)) as kept:
        first, later, cloned = interleaved_medians(5, cold, partial(job_ms, kept), clone)
    yield Figure(f"checkout, {files:,} files, cold", "ms", first, cloned, "<=", 1.2)
    yield Figure(f"checkout, {files:,} files, warm", "ms", later, cloned, "<=", 0.5)


def admin_of(server):
    client = Client(server.url, server.admin["Authorization"].split()[1], repo="bench/fleet")
    client.call("Repository.Create", name=client.repo)
    return client


def measure(folder):
    with (
        signalbox(folder / "data", **_UNLIMITED) as server,
        signalbox(folder / "fresh", **_UNLIMITED) as other,
        admin_of(server) as admin,
        admin_of(other) as fresh,
    ):
        yield job_delivery(admin, folder)
        yield acquiring(admin, fresh)
        for files in (100, 10_000):
            yield from checking_out(server, admin, folder, files)
