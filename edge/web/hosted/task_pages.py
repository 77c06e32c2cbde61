"""The task graph, and one task."""

from typing import Literal

import trio
from pydantic import BaseModel
from quart import Response

from edge.access.admission import Need
from edge.api.routes import Call
from edge.common.agwp import agwp_pb2 as pb
from edge.web.hosted import task_layout
from edge.web.hosted.visit import REPO, Visit
from edge.web.pages import Pages

_TASKS_A_PAGE = 200
_MOST_DRAWN = 150

ROUTES = pages = Pages()


class Filters(BaseModel):
    state: Literal["", "in_progress", "open", "done", "cancelled"] = ""
    after: str = ""


@pages.view(f"{REPO}/tasks", Need.IDENTITY, Filters)
async def list_tasks(call: Call) -> Response:
    """With no state: what is unfinished, and its graph."""
    visit, asked = Visit(call), call.input
    tasks: list[pb.Task] = []
    more = {}
    for state in [asked.state] if asked.state else ["in_progress", "open"]:
        listed = await visit(
            "Agent.ListTasks", state=state, page_size=_TASKS_A_PAGE, page_token=asked.after
        )
        tasks += listed.tasks
        if listed.next_page_token:
            more[state] = listed.next_page_token
    drawn, is_partial = ({}, False) if asked.state else await _joined(visit, tasks)
    needs = {task.id: list(task.depends_on) for task in drawn.values()}
    return await visit.page(
        "tasks",
        state=asked.state,
        tasks=tasks,
        more=more,
        drawn=drawn,
        is_partial=is_partial,
        layout=await trio.to_thread.run_sync(task_layout.lay_out, needs),
        box=(task_layout.WIDTH, task_layout.HEIGHT),
    )


@pages.view(f"{REPO}/tasks/<id>", Need.IDENTITY)
async def show_task(call: Call) -> Response:
    visit = Visit(call)
    task = await visit("Agent.GetTask", id=call.path_values["id"])
    needed = [await visit("Agent.GetTask", id=one) for one in task.depends_on[:_TASKS_A_PAGE]]
    return await visit.page("task", task=task, needed=needed)


async def _joined(visit: Visit, tasks: list[pb.Task]) -> tuple[dict[str, pb.Task], bool]:
    """Those that depend on others, with those others, oldest first. Also whether more were left."""
    known = {task.id: task for task in tasks}
    ids = dict.fromkeys(
        one for task in tasks if task.depends_on for one in (task.id, *task.depends_on)
    )
    drawn = [
        known.get(one) or await visit("Agent.GetTask", id=one) for one in list(ids)[:_MOST_DRAWN]
    ]
    drawn.sort(key=lambda task: task.created_at_ms)
    return {task.id: task for task in drawn}, len(ids) > _MOST_DRAWN
