"""The policy in force on a stream, and the operations that read and replace it."""

from functools import lru_cache

import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.tokens import digest
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.policy.document import Policy
from edge.repos.policy.judge import is_admin
from edge.repos.policy.reading import canonical, parse
from storage import policies
from storage.database import Db
from storage.policies import Version

_DEFAULTS = canonical(Policy())
_BUILT_IN = Version(0, _DEFAULTS, digest(_DEFAULTS).hex(), "", 0)


def current(db: Db, repo_id: int, stream: str) -> tuple[Policy, int]:
    """The built-in policy is version 0."""
    stored = _in_force(db, repo_id, stream)
    return _loaded(stored.document), stored.version


@operation("Admin.GetPolicy")
async def get_policy(ctx: RepoContext, request: pb.StreamRequest) -> pb.PolicyVersion:
    stream = _stream_named(ctx, request.stream)
    return _message(stream, _in_force(ctx.db, ctx.repo.id, stream))


@operation("Admin.SetPolicy")
async def set_policy(ctx: RepoContext, request: pb.SetPolicyRequest) -> pb.PolicyVersion:
    stream = _stream_named(ctx, request.stream)
    document = await trio.to_thread.run_sync(_checked, request.document)

    def replace(edit: Edit) -> Version:
        edit.stream(stream)
        old = _in_force(edit.db, edit.repo.id, stream)
        if not is_admin(_loaded(old.document), edit.actor):
            message = f"{edit.actor} is not one of the admins of this stream's current policy."
            raise Refusal(Code.failed_precondition, message, stream=stream)
        if request.HasField("expected_version") and request.expected_version != old.version:
            message = f"The policy has changed meanwhile, and is now at version {old.version}."
            raise Refusal(Code.failed_precondition, message, stream=stream, version=old.version)
        # Storing the built-in policy still counts, since a stored one stops writers' pushes.
        if old.version and document == old.document:
            return old
        new = Version(old.version + 1, document, digest(document).hex(), edit.actor, edit.now)
        policies.add(edit.db, edit.repo.id, stream, new)
        edit.audit("policy.set", stream, version=new.version, doc_hash=new.doc_hash)
        return new

    return _message(stream, await ctx.write(replace))


@operation("Admin.PolicyHistory")
async def history(ctx: RepoContext, request: pb.StreamRequest) -> pb.PolicyHistoryResponse:
    stream = _stream_named(ctx, request.stream)
    versions = await ctx.read(lambda db: policies.history(db, ctx.repo.id, stream))
    return pb.PolicyHistoryResponse(versions=(_message(stream, found) for found in versions))


def _stream_named(ctx: RepoContext, name: str) -> str:
    return ctx.stream(name or ctx.repo.default_stream).name


def _in_force(db: Db, repo_id: int, stream: str) -> Version:
    return policies.latest(db, repo_id, stream) or _BUILT_IN


def _checked(text: str) -> str:
    document = canonical(parse(text))
    _loaded(document)  # so that the writer finds it ready
    return document


@lru_cache(maxsize=256)
def _loaded(document: str) -> Policy:
    return Policy.model_validate_json(document)


def _message(stream: str, stored: Version) -> pb.PolicyVersion:
    return pb.PolicyVersion(
        stream=stream,
        version=stored.version,
        document=stored.document,
        doc_hash=stored.doc_hash,
        created_at_ms=stored.created_ts,
        created_by=stored.created_by,
    )
