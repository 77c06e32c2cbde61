import trio

from tests.support.time import eventually


async def test_a_stop_answers_long_polls_at_once(api, admin):
    repos, answers = api.services.repos, {}

    async def poll(name, **fields):
        answers[name] = await admin(name, wait_ms=30_000, **fields)

    with trio.fail_after(20):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(poll, "Execution.ClaimJob")
            nursery.start_soon(lambda: poll("Stream.ReadHead", stream="main", wait_version_gt=9))
            await eventually(lambda: repos.job_queued.statistics().tasks_waiting)
            repos.end_long_polls()
    assert (answers["Execution.ClaimJob"], answers["Stream.ReadHead"]["version"]) == ({}, 0)
