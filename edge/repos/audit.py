"""Reading a repository's audit log, and checking its hash chain."""

from itertools import islice

import orjson

from edge.common.agwp import agwp_pb2 as pb
from edge.repos.context import RepoContext, operation
from edge.repos.limits import bounded_text, page_size
from storage import repo_audit, streams
from storage.database import Db
from storage.repo_audit import Entry

_LONGEST_SEARCH = 1000


@operation("Admin.ListAudit")
async def list_audit(ctx: RepoContext, request: pb.ListAuditRequest) -> pb.ListAuditResponse:
    sought = bounded_text(request.contains, "contains", _LONGEST_SEARCH).casefold()
    in_json = orjson.dumps(sought).decode()[1:-1]

    def matches(entry: Entry) -> bool:
        text = f"{entry.actor}\0{entry.action}\0{entry.target}\0{entry.details}".casefold()
        return sought in text or in_json in text

    def search(db: Db) -> list[Entry]:
        entries = repo_audit.walk(db, ctx.repo.id, newest_first=True, before=request.before_seq)
        return list(islice(filter(matches, entries), page_size(request.limit)))

    return pb.ListAuditResponse(entries=map(_message, await ctx.read(search)))


@operation("Admin.VerifyAudit")
async def verify_audit(ctx: RepoContext, _request: pb.RepoRequest) -> pb.VerifyAuditResponse:
    sound, fault = await ctx.read(lambda db: check_chain(db, ctx.repo.id))
    return pb.VerifyAuditResponse(ok=not fault, entries=sound, detail=fault)


def check_chain(db: Db, repo_id: int) -> tuple[int, str]:
    """How many entries are sound, and what is wrong with the next, if anything."""
    sound, previous_hash = 0, ""
    for entry in repo_audit.walk(db, repo_id):
        if entry.seq != sound + 1:
            return sound, f"Entry {sound + 1} is missing."
        if entry.hash != repo_audit.chained_hash(previous_hash, entry):
            return sound, f"Entry {entry.seq} does not match its hash."
        sound, previous_hash = entry.seq, entry.hash
    # A chain cannot show that its end was cut off, but a stream's last move can.
    last_moves = (streams.reflog(db, repo_id, one.name, 1) for one in streams.every(db, repo_id))
    if sound < max((move.seq for moves in last_moves for move in moves), default=1):
        return sound, f"Entry {sound + 1} is missing."
    return sound, ""


def _message(entry: Entry) -> pb.AuditEntry:
    return pb.AuditEntry(
        seq=entry.seq,
        timestamp_ms=entry.ts,
        actor=entry.actor,
        action=entry.action,
        target=entry.target,
        details_json=entry.details,
        hash=entry.hash,
    )
