"""`make soak`: agents, streams and landings on loopback, with `kill -9` in the second half."""

import argparse
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path

import trio

from tests.soak.ledger import MB, judge_growth
from tests.soak.run import Plan, soak
from tests.soak.target import Target


def main():
    usual = Plan()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=usual.seconds / 60)
    for name in ("agents", "streams", "speed", "seed"):
        parser.add_argument(f"--{name}", type=int, default=getattr(usual, name))
    chosen = vars(parser.parse_args())
    plan = Plan(chosen.pop("minutes") * 60, **chosen)

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    target, before = Target(Path(tempfile.mkdtemp(prefix="signalbox-soak-"))), os.times()
    print(f"The server's log and data are in {target.home}, and stay there if anything fails.")
    levels = judge_growth(trio.run(soak, target, plan), target.faults)

    after = os.times()
    user, system, children_user, children_system, elapsed = map(float.__sub__, after, before)
    print(f"\n{plan.agents} agents and up to {target.most_streams} streams, for {elapsed:.0f} s")
    print(", ".join(f"{number} {kind}" for kind, number in sorted(target.counts.items())))
    server, load = (children_user + children_system) / elapsed, (user + system) / elapsed
    print(f"Cores used: {server:.2f} by the server, {load:.2f} by the load")
    for name, thirds in levels.items():
        shown = (f"{n:.0f}" if name == "descriptors" else f"{n / MB:.1f} MB" for n in thirds)
        print(f"By thirds of the first half, {name}: {', '.join(shown)}")
    for kind, times in target.faults.items():
        print(f"FAILED: {kind} ({times} times), first {target.faults.examples[kind]}")
    if target.faults:
        sys.exit(1)
    shutil.rmtree(target.home)
    print("Passed: nothing lost, no gap or repeat, no 5xx, and no growth.")


if __name__ == "__main__":
    main()
