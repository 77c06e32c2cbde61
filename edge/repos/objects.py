"""ObjectService: reading objects, and asking after them."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import closing, contextmanager

import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.git_ids import FULL_ID
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.limits import invalid
from storage.git import inventory, stored
from storage.git.repository import Git

_MOST_VERIFIED = 1000


def checked_id(text: str, field: str) -> str:
    if not FULL_ID.fullmatch(text):
        raise invalid(f"{field}: expected a Git id, which is 40 lower-case hex digits.")
    return text


@contextmanager
def refusing_damage(if_missing: Code = Code.object_missing) -> Iterator[None]:
    try:
        yield
    except stored.Missing as missing:
        raise Refusal(if_missing, f"Object {missing}.", object_id=missing.oid) from None
    except stored.Corrupt as corrupt:
        raise Refusal(Code.object_corrupt, f"Object {corrupt}.", object_id=corrupt.oid) from None


def adopt_blob(git: Git, oid: str) -> bool:
    """Whether that is a blob which a tree may now name. The caller holds `keeping_objects`."""
    with refusing_damage():
        if not (FULL_ID.fullmatch(oid) and stored.exists(git, oid)):
            return False
        if stored.header(git, oid).kind != "blob":
            return False
    git.adopt_staged(oid)
    return True


def blob_chunks(ctx: RepoContext, oid: str) -> AsyncGenerator[pb.ObjectChunk, None]:
    """A blob's bare content."""
    return _chunks(ctx, oid, with_header=False)


@operation("Object.Get")
def get(ctx: RepoContext, request: pb.GetObjectRequest) -> AsyncGenerator[pb.ObjectChunk, None]:
    return _chunks(ctx, request.object_id, with_header=True)


@operation("Object.Missing")
async def missing(ctx: RepoContext, request: pb.MissingRequest) -> pb.MissingResponse:
    oids = dict.fromkeys(_checked_ids(request.object_ids))
    may_upload = ctx.can("objects.write")

    def look(git: Git) -> list[str]:
        present = {oid for oid in oids if stored.exists(git, oid)}
        if may_upload:  # the caller will now leave these out, and count on them to stay
            inventory.freshen(git, present)
        return [oid for oid in oids if oid not in present]

    async with ctx.keeping_objects():
        return pb.MissingResponse(missing=await ctx.git(look))


@operation("Object.Verify")
async def verify(ctx: RepoContext, request: pb.VerifyRequest) -> pb.VerifyResponse:
    if len(request.object_ids) > _MOST_VERIFIED:
        raise invalid(f"object_ids: at most {_MOST_VERIFIED} at a time.")
    oids = _checked_ids(request.object_ids)
    statuses = await ctx.git(lambda git: {oid: _status(git, oid) for oid in set(oids)})
    return pb.VerifyResponse(objects=[statuses[oid] for oid in oids])


def _checked_ids(ids: Sequence[str]) -> list[str]:
    return [checked_id(oid, f"object_ids[{index}]") for index, oid in enumerate(ids)]


def _status(git: Git, oid: str) -> pb.ObjectStatus:
    try:
        return pb.ObjectStatus(object_id=oid, status="ok", size=stored.verify(git, oid).size)
    except stored.Missing:
        return pb.ObjectStatus(object_id=oid, status="missing")
    except stored.Corrupt as corrupt:
        return pb.ObjectStatus(object_id=oid, status="corrupt", detail=corrupt.cause)


async def _chunks(
    ctx: RepoContext, oid: str, *, with_header: bool
) -> AsyncGenerator[pb.ObjectChunk, None]:
    checked_id(oid, "object_id")

    def start(git: Git) -> tuple[stored.Header, bytes, stored.Pieces]:
        header, pieces = stored.envelope(git, oid)
        return header, next(pieces), pieces

    with refusing_damage(if_missing=Code.not_found):
        header, data, pieces = await ctx.git(start)
        with closing(pieces):
            if with_header:
                total = len(bytes(header)) + header.size
            else:
                total, data = header.size, data[len(bytes(header)) :]
            left = total - len(data)
            while left > 0:
                yield pb.ObjectChunk(object_id=oid, total_size=total, data=data)
                data = await trio.to_thread.run_sync(next, pieces)
                left -= len(data)
            yield pb.ObjectChunk(object_id=oid, total_size=total, data=data, last=True)
