"""The soak passes a sound server, and fails one that is not."""

import shutil

import pytest

from tests.soak.ledger import MB, Faults, Feed, Sample, judge_growth
from tests.soak.run import Plan, soak
from tests.soak.target import Target

BRIEF = Plan(seconds=5, agents=5, streams=12, speed=30)


class Forgetful(Target):
    """Its last start goes back to the data that it had at its first kill."""

    async def start(self):
        if self.life == 1:
            shutil.copytree(self.process.data, self.home / "then")
        if self.life == 3:
            shutil.rmtree(self.process.data)
            (self.home / "then").rename(self.process.data)
            with (self.home / "server.log").open("a") as log:
                log.write('2027-01-01T00:00:00.000Z INFO route="GET /check" status=500\n')
        await super().start()


async def test_a_sound_server_passes(tmp_path):
    await soak(target := Target(tmp_path), BRIEF)
    assert target.faults.examples == {}
    assert target.counts["kills"] == 3


async def test_a_server_that_forgets_fails(tmp_path):
    await soak(target := Forgetful(tmp_path), BRIEF)
    lost = {f"an acknowledged {what} was lost" for what in ("write", "landing")}
    assert lost | {"a delivered frame was lost", "an answer was a 5xx"} <= set(target.faults)


def test_a_gap_a_repeat_a_reused_id_and_a_double_write_are_faults():
    feed = Feed("", {}, faults := Faults())
    feed.deliver(0, 1, "a")
    assert not faults
    feed.deliver(1, 3, "c")
    feed.deliver(3, 3, "c")
    feed.deliver(0, 1, "z")
    feed.acknowledged["c"] = 3
    feed.compare({1: "a", 2: "c", 3: "c"})
    assert list(faults) == [
        *("a stream had a gap", "a stream had a repeat"),
        *("an id was used twice", "a write was stored twice"),
    ]


@pytest.mark.parametrize(
    ("name", "step"), [("descriptors", 1), ("memory", MB / 4), ("wal", MB / 8)]
)
def test_steady_growth_is_a_fault_and_a_warm_up_is_not(name, step):
    def judged(growth):
        flat = Sample(200, 100 * MB, 8 * MB)
        samples = [flat._replace(**{name: getattr(flat, name) + step * n}) for n in growth]
        judge_growth(samples, faults := Faults())
        return list(faults)

    assert judged(range(90)) == [f"{name} grew"]
    assert judged(min(n, 30) for n in range(90)) == []
