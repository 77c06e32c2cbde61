import pytest


@pytest.fixture
def task(admin):
    async def task(*depends_on, **fields):
        fields = {"title": "A task", "depends_on": list(depends_on)} | fields
        return (await admin("Agent.CreateTask", **fields))["id"]

    return task


async def listed(client, **filters):
    return [task["id"] for task in (await client("Agent.ListTasks", **filters))["tasks"]]


async def test_a_task_is_ready_once_all_it_waits_for_is_done(admin, task, clock):
    first, second = await task(), await task()
    last = await task(second, first, second, description="Why", scope=[" src\\pay "])
    assert await admin("Agent.GetTask", id=last) == {
        "id": last,
        "title": "A task",
        "description": "Why",
        "owner": "",
        "state": "open",
        "scope": ["src/pay"],
        "created_by": "user:bootstrap-admin",
        "created_at_ms": clock.now,
        "updated_at_ms": clock.now,
        "depends_on": [second, first],
        "ready": False,
    }
    assert await listed(admin, ready_only=True) == [first, second]
    await admin("Agent.FinishTask", id=first, state="done")
    assert await listed(admin, ready_only=True) == [second]
    await admin("Agent.FinishTask", id=second, state="done")
    assert await listed(admin, ready_only=True) == [last]
    assert await listed(admin, state="done") == [first, second]
    assert await listed(admin, state="done", ready_only=True) == []


async def test_a_cancelled_dependency_is_not_done(admin, task, bot):
    needed = await task()
    waiting, fixer = await task(needed), await bot("fixer")
    await admin("Agent.FinishTask", id=needed, state="cancelled")
    failure = await fixer.failure("Agent.StartRun", agent="fixer", task_id=waiting)
    assert (failure.code, needed in failure.message) == ("failed_precondition", True)


async def test_tasks_come_in_pages_if_asked(admin, task):
    made = [await task() for _ in range(3)]
    page = await admin("Agent.ListTasks", page_size=2)
    assert [one["id"] for one in page["tasks"]] == made[:2]
    assert await listed(admin, page_token=page["next_page_token"]) == made[2:]


async def test_dependencies_never_make_a_cycle(admin, task):
    a = await task()
    b = await task(a)
    c = await task(b)
    for needed in (a, b, c):
        assert await admin.code("Agent.AddDependency", task=a, depends_on=needed) == (
            "failed_precondition"
        )
    for _ in range(2):
        assert (await admin("Agent.AddDependency", task=c, depends_on=a))["depends_on"] == [b, a]


async def test_bad_tasks_are_refused_and_nothing_is_kept(admin, task):
    await admin("Repository.Create", name="acme/other")
    foreign = await task(repo="acme/other")
    for code, fields in [
        ("invalid_argument", {"title": " "}),
        ("invalid_argument", {"title": "x" * 301}),
        ("invalid_argument", {"scope": ["src/[a"]}),
        ("invalid_argument", {"depends_on": [f"task_{n}" for n in range(1001)]}),
        ("not_found", {"depends_on": ["task_0"]}),
        ("not_found", {"depends_on": [foreign]}),
    ]:
        assert await admin.code("Agent.CreateTask", **{"title": "x"} | fields) == code
    assert await admin.code("Agent.ListTasks", state="nearly") == "invalid_argument"
    assert await admin.code("Agent.GetTask", id=foreign) == "not_found"
    assert await listed(admin) == []


async def test_a_run_takes_a_task_and_its_agent_keeps_it(admin, task, bot):
    wanted, first, second = await task(), await bot("first"), await bot("second")
    run = await first.start(task_id=wanted)
    taken = await admin("Agent.GetTask", id=wanted)
    assert (taken["state"], taken["owner"]) == ("in_progress", "agent:first")

    async def refusal(who, **fields):
        failure = await who.client.failure(
            "Agent.StartRun", agent=who.name, task_id=wanted, **fields
        )
        return failure.code, failure.message.removeprefix(f"{wanted} ")

    assert await refusal(first) == (
        "failed_precondition",
        f"has a running run, {run} of agent:first.",
    )
    await first("Agent.Complete", run_id=run, status="failed")
    assert await admin("Agent.GetTask", id=wanted) == taken
    assert await refusal(second) == ("failed_precondition", "belongs to agent:first.")
    assert (await refusal(second, take_over=True))[0] == "permission_denied"
    await admin("Agent.StartRun", agent="second", task_id=wanted, take_over=True)
    await second("Agent.FinishTask", id=wanted, state="done")
    assert await refusal(first) == ("failed_precondition", "is already done.")


async def test_a_task_is_finished_by_its_owner_or_an_operator(admin, task, bot, acting_as):
    owned, loose = await task(), await task()
    owner, ann = await bot("owner"), await acting_as("user:ann", "writer")
    await owner.start(task_id=owned)
    assert await ann.code("Agent.FinishTask", id=owned, state="done") == "failed_precondition"
    assert await ann.code("Agent.FinishTask", id=loose, state="open") == "invalid_argument"
    assert (await ann("Agent.FinishTask", id=loose, state="cancelled"))["state"] == "cancelled"
    boss = await acting_as("service:boss", "delegator")
    done = await boss("Agent.FinishTask", id=owned, state="done")
    assert await owner("Agent.FinishTask", id=owned, state="done") == done
    assert (
        await owner.code("Agent.FinishTask", id=owned, state="cancelled") == "failed_precondition"
    )
    assert await ann.code("Agent.AddDependency", task=owned, depends_on=loose) == (
        "failed_precondition"
    )


async def test_a_run_may_give_its_task_back(admin, task, bot):
    wanted, fixer = await task(), await bot("fixer")
    await fixer.start(task_id=wanted)
    await fixer("Agent.Complete", run_id=fixer.run_id, status="failed", give_back_task=True)
    assert await listed(admin, ready_only=True) == [wanted]
