"""RepositoryService: creating, listing and configuring repositories."""

import re
from itertools import islice, takewhile

from edge.access.acts import Act
from edge.common.agwp import agwp_pb2 as pb
from edge.core import idempotency
from edge.core.errors import Code, Refusal
from edge.repos.context import Context, RepoContext, operation, require_git
from edge.repos.edit import Edit
from edge.repos.limits import Listing, bounded_text, invalid, page_size
from edge.repos.streams import add_stream, checked_ref_name
from storage import repos, streams
from storage.database import Db
from storage.git import repository
from storage.repos import Repo
from storage.writer import StorageUnavailable, Transaction

_NAME = re.compile(r"(?=.{1,128}\Z)[a-z0-9][a-z0-9._-]*/[a-z0-9][a-z0-9._-]*(?<!\.git)")
_LONGEST_DESCRIPTION = 4096
_QUOTA = [field.name for field in pb.Quota.DESCRIPTOR.fields]


@operation("Repository.Create")
async def create(ctx: Context, request: pb.CreateRepoRequest) -> pb.Repo:
    name, actor = request.name, ctx.principal.identity
    if not _NAME.fullmatch(name):
        raise invalid(
            "name: expected owner/name with no .git at its end, in at most 128 lower-case letters, "
            "digits, '.', '_' and '-'."
        )
    ctx.principal.require("repo.create", name)
    require_git()
    stream = checked_ref_name(request.default_stream or "main", "default_stream")
    description = bounded_text(request.description, "description", _LONGEST_DESCRIPTION)
    quota = {field: getattr(ctx.repos.settings, field) for field in _QUOTA}
    attempt = None
    if key := request.idempotency_key:
        attempt = idempotency.attempt(key, actor, "repos", "create", [name, stream, description])

    def add(txn: Transaction) -> idempotency.Outcome:
        if repos.by_name(txn.db, name):
            raise Refusal(Code.already_exists, f"{name} already exists.")
        repo = repos.add(txn.db, Repo(0, name, stream, description, actor, txn.now, **quota))
        try:  # in the write, since the folder is named for the id
            repository.create(ctx.repos.store.path(repo.id), stream)
        except OSError as error:
            raise StorageUnavailable(f"the repository cannot be made: {error.strerror}") from error
        edit = Edit(txn, repo, actor, ctx.repos)
        edit.audit("repo.init", name, default_stream=stream)
        add_stream(edit, stream, "")
        ctx.repos.room_side.give_a_room(edit, Act(txn, ctx.principal, ctx.access.changed))
        txn.after_commit(lambda: ctx.repos.ids.update({name: repo.id}))
        txn.after_commit(ctx.access.changed)  # GitHub's word no longer opens its room
        return idempotency.Outcome(200, _message(txn.db, repo).SerializeToString())

    made = await ctx.repos.database.write(
        lambda txn: idempotency.once(txn, attempt, lambda: add(txn))
    )
    return pb.Repo.FromString(made.body)


@operation("Repository.List")
async def list_repos(ctx: Context, request: pb.ListReposRequest) -> pb.ListReposResponse:
    prefix, size = request.prefix, page_size(request.page_size)
    listing = Listing("repos", prefix)
    [after] = listing.position(request.page_token, str) or [""]

    def page(db: Db) -> list[pb.Repo]:
        named = takewhile(lambda repo: repo.name[: len(prefix)] <= prefix, repos.after(db, after))
        readable = (
            repo
            for repo in named
            if repo.name.startswith(prefix) and ctx.principal.authority.can("repo.read", repo.name)
        )
        return [_message(db, repo) for repo in islice(readable, size + 1)]

    found = await ctx.read(page)
    token = listing.token(found[size - 1].name) if len(found) > size else ""
    return pb.ListReposResponse(repos=found[:size], next_page_token=token)


@operation("Repository.Describe")
async def describe(ctx: RepoContext, _request: pb.RepoRequest) -> pb.Repo:
    return _message(ctx.db, ctx.repo)


@operation("Repository.Configure")
async def configure(ctx: RepoContext, request: pb.ConfigureRepoRequest) -> pb.Repo:
    changes: dict[str, object] = {}
    if request.HasField("quota"):
        changes = {field: min(getattr(request.quota, field), 2**53) for field in _QUOTA}
    if request.HasField("description"):
        changes["description"] = bounded_text(
            request.description, "description", _LONGEST_DESCRIPTION
        )

    def change(edit: Edit) -> pb.Repo:
        if changes:
            edit.audit("repo.configure", edit.repo.name, **changes)
        return _message(edit.db, repos.update(edit.db, edit.repo.id, **changes))

    return await ctx.write(change)


def _message(db: Db, repo: Repo) -> pb.Repo:
    return pb.Repo(
        name=repo.name,
        namespace=repo.name,
        default_stream=repo.default_stream,
        description=repo.description,
        created_at_ms=repo.created_ts,
        created_by=repo.created_by,
        meta_backend="sqlite",
        object_backend="git",
        durability="fsync",
        stream_count=streams.count(db, repo.id),
        changeset_count=repo.changeset_count,
        quota=pb.Quota(**{field: getattr(repo, field) for field in _QUOTA}),
    )
