"""WorkspaceService: editing without a file system, a changeset for each batch."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import principal_of
from edge.core.errors import Code, Refusal
from edge.repos import revisions
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit, existing_stream
from edge.repos.footprints import Footprint, footprint
from edge.repos.limits import MAX_MESSAGE_BYTES, bounded_text, invalid
from edge.repos.workspaces_changes import Author, Batch, Made
from edge.repos.workspaces_sync import synced
from storage import repos, streams, workspaces
from storage.git.changes import TooManyChanges
from storage.git.repository import Git
from storage.git.trees import path_text
from storage.workspaces import Workspace

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@operation("Workspace.Create")
async def create(ctx: RepoContext, request: pb.CreateWorkspaceRequest) -> pb.Workspace:
    if not _NAME.fullmatch(name := request.name):
        raise invalid("name: 1 to 64 letters, digits, `_` or `-`.")
    async with ctx.keeping_objects():
        stream = ctx.stream(request.stream)
        head = stream.head
        if request.from_rev:
            head = await revisions.resolve_or_empty(ctx, request.from_rev, "from_rev")

        def add(edit: Edit) -> Workspace:
            if workspaces.by_name(edit.db, edit.repo.id, name):
                message = "There is already a workspace with that name."
                raise Refusal(Code.already_exists, message, workspace=name)
            workspace = Workspace(name, stream.name, head, head, edit.actor, edit.now, edit.now)
            workspaces.add(edit.db, edit.repo.id, workspace)
            edit.audit("workspace.create", name, stream=stream.name, head=head)
            return workspace

        return _message(await ctx.write(add))


@operation("Workspace.List")
async def list_workspaces(ctx: RepoContext, _request: pb.RepoRequest) -> pb.ListWorkspacesResponse:
    found = await ctx.read(lambda db: workspaces.every(db, ctx.repo.id))
    return pb.ListWorkspacesResponse(workspaces=map(_message, found))


@operation("Workspace.Get")
async def get(ctx: RepoContext, request: pb.WorkspaceRequest) -> pb.Workspace:
    return _message(_existing(ctx, request.name))


@operation("Workspace.Delete")
async def delete(ctx: RepoContext, request: pb.WorkspaceRequest) -> pb.Empty:
    async with _changing(ctx, request.name) as workspace:

        def remove(edit: Edit) -> None:
            workspaces.remove(edit.db, edit.repo.id, workspace.name)
            edit.audit("workspace.remove", workspace.name, head=workspace.head)
            edit.ledger.workspace_deleted(workspace.name)

        await ctx.write(remove)
    return pb.Empty()


@operation("Workspace.Modify")
async def modify(ctx: RepoContext, request: pb.ModifyWorkspaceRequest) -> pb.Workspace:
    if not request.changes:
        raise invalid("changes: required.")
    message = bounded_text(request.message, "message", MAX_MESSAGE_BYTES)
    if not message.strip():
        message = f"Edit workspace {request.name}"
    async with _changing(ctx, request.name) as workspace:
        head = workspace.head
        if request.expected_head not in ("", head):
            problem = "The workspace is not at expected_head. Read it again."
            raise Refusal(Code.failed_precondition, problem, head=head)
        repo, author = repos.by_id(ctx.db, ctx.repo.id), _author(ctx)
        stream = streams.by_name(ctx.db, repo.id, workspace.stream)  # it may have been deleted
        paths: list[str] = []

        def commit(git: Git) -> tuple[Made, Footprint] | None:
            batch, before = Batch(git, repo, "changes"), git.tree_of(head)
            batch.take(request.changes, {})
            paths.extend(map(path_text, batch.changes))
            if (after := batch.applied_to(before)) == before:
                return None
            made = batch.commit(after, [head] if head else [], author, message)
            return made, footprint(git, stream.head if stream else workspace.base, made.changeset)

        if done := await ctx.git(commit):
            moved = workspace._replace(head=done[0].changeset)
            workspace = await ctx.write(lambda edit: _move(edit, moved, "modify", *done, head))
    answer = _message(workspace)
    answer.advice.extend(await ctx.repos.room_side.advice(ctx, workspace, paths))
    return answer


@operation("Workspace.Sync")
async def sync(ctx: RepoContext, request: pb.SyncWorkspaceRequest) -> pb.SyncWorkspaceResponse:
    async with _changing(ctx, request.name) as workspace:
        repo, author = repos.by_id(ctx.db, ctx.repo.id), _author(ctx)
        theirs = existing_stream(ctx.db, repo, workspace.stream).head
        try:
            status, head, conflicts, made = await ctx.git(
                lambda git: synced(git, repo, workspace, theirs, request.resolutions, author)
            )
        except TooManyChanges as excess:
            advice = "Make the changes again in a new workspace."
            raise Refusal(Code.too_large, f"{excess} {advice}") from None
        if conflicts and workspace.conflicted_with != theirs:
            noted = workspace._replace(conflicted_with=theirs)
            await ctx.write(lambda edit: workspaces.update(edit.db, repo.id, noted))
        elif not conflicts and (workspace.base, workspace.head) != (theirs, head):
            moved = workspace._replace(base=theirs, head=head, conflicted_with="")
            changes = await ctx.git(lambda git: footprint(git, theirs, head))
            await ctx.write(lambda edit: _move(edit, moved, "sync", made, changes, workspace.head))
        return pb.SyncWorkspaceResponse(status=status, head=head, conflicts=conflicts)


@asynccontextmanager
async def _changing(ctx: RepoContext, name: str) -> AsyncIterator[Workspace]:
    """Calls that change one workspace wait their turn."""
    async with ctx.keeping_objects(), ctx.repos.turn("workspace", ctx.repo.id, name):
        workspace = _existing(ctx, name)
        ctx.require_own_run(workspace.owner, "workspace")
        is_owner = principal_of(workspace.owner) == principal_of(ctx.actor)
        if not (is_owner or ctx.can("repo.configure")):
            message = f"Only {workspace.owner}, or a holder of repo.configure, may change it."
            raise Refusal(Code.forbidden, message, workspace=name)
        yield workspace


def _move(
    edit: Edit, moved: Workspace, action: str, made: Made | None, changes: Footprint, old_head: str
) -> Workspace:
    if made:
        edit.charge(made.added_bytes)
        repos.add_changesets(edit.db, edit.repo.id, [(made.changeset, made.parents)])
    moved = moved._replace(updated_ts=edit.now)
    workspaces.update(edit.db, edit.repo.id, moved)
    details = {"stream": moved.stream, "old_head": old_head, "new_head": moved.head}
    edit.audit(f"workspace.{action}", moved.name, **details)
    edit.ledger.workspace_moved(moved, changes, synced=action == "sync")
    return moved


def _existing(ctx: RepoContext, name: str) -> Workspace:
    if workspace := workspaces.by_name(ctx.db, ctx.repo.id, name):
        return workspace
    raise Refusal(Code.not_found, f"{ctx.repo.name} has no such workspace.", workspace=name[:64])


def _author(ctx: RepoContext) -> Author:
    return Author(ctx.actor, ctx.repos.clock())


def _message(workspace: Workspace) -> pb.Workspace:
    return pb.Workspace(
        name=workspace.name,
        stream=workspace.stream,
        base=workspace.base,
        head=workspace.head,
        owner=workspace.owner,
        created_at_ms=workspace.created_ts,
        updated_at_ms=workspace.updated_ts,
    )
