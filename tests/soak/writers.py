"""Agents at work in rooms, and those who land changes."""

import base64
from contextlib import suppress
from itertools import count

import trio

from edge.common.agwp.methods import METHODS, PLACEHOLDER, REPO_PLACEHOLDER
from tests.soak.target import Unanswered

REPO = "acme/soak"
_EDIT_SECONDS, _LANDING_SECONDS, _GC_SECONDS = 10, 4, 60  # on average
_FILES = 60


async def agent(target, room, name, chance, speed):
    async with target.client(room.headers) as http:

        async def write(path, mark, **fields):
            """Repeats it until it is answered, as an idempotency key allows."""
            who = {"developer": name, "session_id": name, **fields}
            while True:
                with suppress(Unanswered):
                    answer = await target.call(http, "POST", path, {"Idempotency-Key": mark}, **who)
                    room.acknowledged[mark] = answer["id"] if path.endswith("events") else None
                    target.counts["room writes"] += 1
                    return answer
                await trio.sleep(0.5)

        for step in count():
            await trio.sleep(chance.uniform(0, 2 * _EDIT_SECONDS / speed))
            path, task = f"src/part{chance.randrange(_FILES)}.py", f"step {step} of {name}"
            with suppress(Unanswered):
                await target.call(http, "GET", "/api/v1/check", developer=name, file_path=path)
            claim = None
            if chance.random() < 0.1:
                claim = await write("/api/v1/claims", f"claim {task}", task=task, paths=[path])
            edit = {"event_type": "edit", "file_path": path, "git_branch": name}
            await write("/api/v1/events", task, change_summary=task, symbols=["total"], **edit)
            if claim:
                release = {"claim_id": claim["claim"]["id"]}
                await write("/api/v1/claims/release", f"claim_released {task}", **release)


async def lander(target, repo, heads, name, chance, speed):
    """A kill makes it start a new change."""
    async with target.client(repo.headers) as http:
        for step in count():
            await trio.sleep(chance.uniform(0, 2 * _LANDING_SECONDS / speed))
            file = f"{name}/{step % _FILES}", chance.randbytes(500)
            with suppress(Unanswered):
                await land(target, http, repo, heads, f"{name}-{step}", *file)


async def land(target, http, repo, heads, space, path, content):
    """Adds the head that it is told it made to `heads`."""
    changes = [{"path": path, "content": base64.b64encode(content).decode()}]
    await target.call(http, *route("Workspace.Create"), name=space, stream="main")
    await target.call(http, *route("Workspace.Modify", space), changes=changes)
    fields = {"stream": "main", "head": f"@{space}", "title": space}
    proposal = (await target.call(http, *route("Proposal.Create"), **fields))["id"]
    repo.acknowledged[f"proposal.create {proposal}"] = None
    outcome = (await target.call(http, *route("Integration.Integrate", proposal)))["outcome"]
    if outcome["status"] == "integrated":
        heads.append(outcome["new_head"])
        target.counts["landings"] += 1
    else:
        target.faults.note("a good change did not land", outcome)
    await target.call(http, *route("Workspace.Delete", space))


async def collector(target, repo, speed):
    async with target.client(repo.headers) as http:
        while True:
            await trio.sleep(_GC_SECONDS / speed)
            with suppress(Unanswered):
                await target.call(http, *route("Admin.Gc"), grace_ms=0)
                target.counts["collections"] += 1


def route(operation, name=""):
    method = METHODS[operation]
    return method.verb, PLACEHOLDER.sub(name, method.path.replace(REPO_PLACEHOLDER, REPO))
