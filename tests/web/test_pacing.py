import itertools

import trio

from edge.web.board import pacing


async def test_askers_share_work_that_began_after_they_asked(autojump_clock, monkeypatch):
    monkeypatch.setattr(pacing.time, "perf_counter", trio.current_time)
    pacer, numbers, answers = pacing.Pacer(), itertools.count(1), []

    async def work():
        number = next(numbers)
        await trio.sleep(0.25)
        return number

    async def ask(at):
        await trio.sleep_until(at)
        answers.append((at, await pacer.fresh(work), trio.current_time()))

    async with trio.open_nursery() as nursery:
        for at in (0, 0.125, 1, 2, 2.625, 60):
            nursery.start_soon(ask, at)
    assert answers == [
        (0, 1, 0.25),
        (0.125, 2, 2.75),
        (1, 2, 2.75),
        (2, 2, 2.75),
        (2.625, 3, 5.25),
        (60, 4, 60.25),
    ]
