"""Tasks: what is to be done, what it waits for, and who has taken it."""

import orjson

from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import principal_of
from edge.common.tokens import new_id
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.fleet.agents import OPERATE, answers_for
from edge.repos.fleet.once import create_once
from edge.repos.limits import (
    MAX_BATCH,
    MAX_MESSAGE_BYTES,
    MAX_TITLE_BYTES,
    Listing,
    bounded_text,
    invalid,
)
from edge.repos.policy.scopes import checked_scope
from storage import queue, runs, tasks
from storage.database import Db
from storage.sql import json_list
from storage.tasks import Task

_STATES = ("open", "in_progress", "done", "cancelled")
_FINISHED = ("done", "cancelled")
_NAMED = 3
_MOST_GLOBS, _MOST_DEPENDENCIES = 256, 1000


def existing_task(db: Db, repo_id: int, task_id: str) -> Task:
    if task := tasks.by_id(db, repo_id, task_id):
        return task
    raise Refusal(Code.not_found, "There is no such task.", task=task_id[:255])


def take(edit: Edit, task_id: str, owner: str, take_over: bool) -> None:
    """For a run that is starting."""
    task = _unfinished(existing_task(edit.db, edit.repo.id, task_id))
    if not task.ready:
        needed = (
            existing_task(edit.db, edit.repo.id, id_) for id_ in orjson.loads(task.depends_on)
        )
        undone = [f"{one.id} ({one.state})" for one in needed if one.state != "done"]
        more = f" and {len(undone) - _NAMED} more" if undone[_NAMED:] else ""
        raise _cannot(task, f"is not ready: it waits for {', '.join(undone[:_NAMED])}{more}")
    if running := runs.working_on(edit.db, edit.repo.id, task.id):
        raise _cannot(task, f"has a running run, {running.run_id} of {task.owner}")
    if task.owner not in ("", owner) and not take_over:
        raise _cannot(task, f"belongs to {task.owner}")
    _save(edit, task._replace(state="in_progress", owner=owner))


def give_back(edit: Edit, task_id: str) -> bool:
    """Opens it for another agent, unless it is finished or its work waits in the queue."""
    task = existing_task(edit.db, edit.repo.id, task_id)
    if is_held := task.state == "in_progress" and not queue.will_finish(edit.db, task.id):
        _save(edit, task._replace(state="open", owner=""))
    return is_held


def left_to_the_queue(ctx: RepoContext, edit: Edit, task_id: str, author: str) -> str:
    """Refuses unless the caller could finish it now."""
    if not task_id:
        raise Refusal(Code.failed_precondition, "finishes_task: the proposal names no task.")
    _unfinished(_task_to_finish(ctx, edit, task_id))
    keep_for(edit, task_id, author)
    return task_id


def keep_for(edit: Edit, task_id: str, author: str) -> bool:
    """Nobody is to start a task whose work is queued. False if it is finished, or another's."""
    task, owner = existing_task(edit.db, edit.repo.id, task_id), principal_of(author)
    if task.state == "open":
        task = _save(edit, task._replace(state="in_progress", owner=owner))
    return (task.state, task.owner) == ("in_progress", owner)


def settle_from_queue(edit: Edit, task_id: str, *, has_landed: bool) -> None:
    task = existing_task(edit.db, edit.repo.id, task_id)
    if has_landed and task.state not in _FINISHED:
        _finish(edit, task, "done")
    elif not runs.working_on(edit.db, edit.repo.id, task.id) and give_back(edit, task.id):
        edit.audit("task.reopen", task.id)


@operation("Agent.CreateTask")
async def create(ctx: RepoContext, request: pb.CreateTaskRequest) -> pb.Task:
    title = bounded_text(request.title, "title", MAX_TITLE_BYTES, required=True)
    description = bounded_text(request.description, "description", MAX_MESSAGE_BYTES)
    if len(request.scope) > _MOST_GLOBS:
        raise invalid(f"scope: at most {_MOST_GLOBS} globs.")
    scope = json_list(checked_scope(glob, f"scope[{at}]") for at, glob in enumerate(request.scope))
    depends_on = list(dict.fromkeys(request.depends_on))
    _refuse_many_dependencies(len(depends_on))

    def add(edit: Edit) -> pb.Task:
        for needed in depends_on:
            existing_task(edit.db, edit.repo.id, needed)
        made = edit.actor, edit.now, edit.now
        task = Task(new_id("task_"), "open", "", *made, title, scope, description)
        tasks.add(edit.db, edit.repo.id, task)
        for needed in depends_on:
            tasks.add_dependency(edit.db, task.id, needed)
        edit.audit("task.create", task.id, title=title, depends_on=depends_on)
        return _message(existing_task(edit.db, edit.repo.id, task.id))

    return await create_once(ctx, request, pb.Task, add)


@operation("Agent.ListTasks")
async def list_tasks(ctx: RepoContext, request: pb.ListTasksRequest) -> pb.ListTasksResponse:
    state, ready_only = request.state, request.ready_only
    if state not in ("", *_STATES):
        raise invalid(f"state: expected one of {', '.join(_STATES)}.")
    if ready_only and state not in ("", "open"):
        return pb.ListTasksResponse()
    state = "open" if ready_only else state
    # AGWP does not page this listing, so a client that asks for no size may never turn a page.
    size = min(request.page_size or MAX_BATCH, MAX_BATCH)
    listing = Listing("tasks", ctx.repo.id, state, ready_only)
    (after,) = listing.position(request.page_token, int) or [0]

    def page(db: Db) -> pb.ListTasksResponse:
        found = tasks.page(db, ctx.repo.id, state, ready_only, after, size + 1)
        token = listing.token(found[size - 1].seq) if found[size:] else ""
        return pb.ListTasksResponse(tasks=map(_message, found[:size]), next_page_token=token)

    return await ctx.read(page)


@operation("Agent.GetTask")
async def get(ctx: RepoContext, request: pb.TaskRequest) -> pb.Task:
    return _message(existing_task(ctx.db, ctx.repo.id, request.id))


@operation("Agent.AddDependency")
async def add_dependency(ctx: RepoContext, request: pb.AddDependencyRequest) -> pb.Task:
    if not request.depends_on:
        raise invalid("depends_on: required.")

    def add(edit: Edit) -> pb.Task:
        task = _unfinished(existing_task(edit.db, edit.repo.id, request.task))
        needed = existing_task(edit.db, edit.repo.id, request.depends_on)
        if tasks.waits_for(edit.db, needed.id, task.id):
            raise _cannot(task, f"cannot depend on {needed.id}: that would make a cycle")
        if tasks.add_dependency(edit.db, task.id, needed.id):
            _refuse_many_dependencies(len(orjson.loads(task.depends_on)) + 1)
            edit.audit("task.depend", task.id, depends_on=needed.id)
            _save(edit, task)
        return _message(existing_task(edit.db, edit.repo.id, task.id))

    return await ctx.write(add)


@operation("Agent.FinishTask")
async def finish(ctx: RepoContext, request: pb.FinishTaskRequest) -> pb.Task:
    if request.state not in _FINISHED:
        raise invalid("state: expected done or cancelled.")

    def record(edit: Edit) -> Task:
        task = _task_to_finish(ctx, edit, request.id)
        is_repeat = task.state == request.state
        return task if is_repeat else _finish(edit, _unfinished(task), request.state)

    return _message(await ctx.write(record))


def _task_to_finish(ctx: RepoContext, edit: Edit, task_id: str) -> Task:
    task = existing_task(edit.db, edit.repo.id, task_id)
    bound_to = runs.by_id(edit.db, ctx.bound_run)
    if bound_to and bound_to.task_id != task.id:
        raise Refusal(Code.forbidden, "This credential's run did not take that task.")
    if task.owner and not answers_for(ctx, task.owner):
        raise _cannot(task, f"belongs to {task.owner}. Finishing it needs {OPERATE}")
    return task


def _finish(edit: Edit, task: Task, state: str) -> Task:
    edit.audit("task.finish", task.id, state=state)
    return _save(edit, task._replace(state=state))


def _unfinished(task: Task) -> Task:
    if task.state in _FINISHED:
        raise _cannot(task, f"is already {task.state}")
    return task


def _cannot(task: Task, why: str) -> Refusal:
    return Refusal(Code.failed_precondition, f"{task.id} {why}.", task=task.id, state=task.state)


def _refuse_many_dependencies(count: int) -> None:
    if count > _MOST_DEPENDENCIES:
        raise invalid(f"depends_on: a task may wait for at most {_MOST_DEPENDENCIES} others.")


def _save(edit: Edit, task: Task) -> Task:
    task = task._replace(updated_at_ms=edit.now)
    tasks.update(edit.db, task)
    return task


def _message(task: Task) -> pb.Task:
    fields = task._asdict()
    del fields["seq"]
    fields |= {name: orjson.loads(fields[name]) for name in ("scope", "depends_on")}
    fields["ready"] = bool(task.ready)
    return pb.Task(**fields)
