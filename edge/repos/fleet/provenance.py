"""Provenance: an agent's signed word on how it made a changeset."""

from edge.common import signing
from edge.common.agwp import agwp_pb2 as pb
from edge.common.git_ids import FULL_ID
from edge.common.identities import AGENT, principal_of, run_of
from edge.core.errors import Code, Refusal
from edge.repos import revisions
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.fleet.agents import existing_agent
from edge.repos.limits import MAX_MESSAGE_BYTES, invalid
from edge.repos.policy.attestations import checked_hex
from storage import provenance, repos, runs
from storage.database import Db
from storage.provenance import Entry

_MOST_PER_AGENT = 64  # on one changeset


@operation("Agent.SubmitProvenance")
async def submit(ctx: RepoContext, request: pb.SubmitProvenanceRequest) -> pb.ProvenanceEntry:
    record, signature = request.record, checked_hex(request.signature, 128, "signature")
    name = _checked_agent(ctx, record)
    payload = signing.provenance_payload(record)

    def attach(edit: Edit) -> pb.ProvenanceEntry:
        key = existing_agent(edit.db, edit.repo.id, name).public_key
        if not signing.verifies(key, signature, signing.PROVENANCE, payload):
            raise invalid(
                f"signature: not this record's, by the key that {name} is registered with."
            )
        if not repos.generation(edit.db, edit.repo.id, record.changeset):
            raise Refusal(Code.not_found, "record.changeset: no published changeset has that id.")
        known = provenance.of_changeset(edit.db, edit.repo.id, record.changeset)
        own = {entry.signature: entry for entry in known if entry.agent == name}
        if not (entry := own.get(signature)):
            if len(own) >= _MOST_PER_AGENT:
                message = f"{name} has {len(own)} records of that changeset, the most it may."
                raise Refusal(Code.failed_precondition, message)
            seq = edit.audit("provenance.attach", record.changeset, agent=name)
            stored = record.SerializeToString()
            entry = Entry(record.changeset, seq, name, key, signature, edit.now, stored)
            provenance.add(edit.db, edit.repo.id, entry)
        return _message(edit.db, edit.repo.id, entry)

    return await ctx.write(attach)


@operation("Agent.ListProvenance")
async def list_provenance(
    ctx: RepoContext, request: pb.ListProvenanceRequest
) -> pb.ListProvenanceResponse:
    changeset = await revisions.resolve(ctx, request.changeset, "changeset")

    def read(db: Db) -> pb.ListProvenanceResponse:
        found = provenance.of_changeset(db, ctx.repo.id, changeset)
        return pb.ListProvenanceResponse(entries=(_message(db, ctx.repo.id, e) for e in found))

    return await ctx.read(read)


def _checked_agent(ctx: RepoContext, record: pb.ProvenanceRecord) -> str:
    """The name of the record's agent, which must be the caller."""
    if record.ByteSize() > MAX_MESSAGE_BYTES:
        raise invalid(f"record: at most {MAX_MESSAGE_BYTES} bytes.")
    if not FULL_ID.fullmatch(record.changeset):
        raise invalid("record.changeset: expected a whole id, as 40 lowercase hex digits.")
    if not (name := principal_of(record.agent).removeprefix(AGENT)):
        raise invalid("record.agent: required.")
    if ctx.principal.identity != AGENT + name:
        raise Refusal(Code.forbidden, "Only the agent that a record names may submit it.")
    for run_id in filter(None, (record.run_id, run_of(record.agent))):
        ctx.require_own_run(f"#{run_id}", "record")
        if (run := runs.by_id(ctx.db, run_id)) and run.agent != name:
            raise invalid("record.run_id: that is another agent's run.")
    return name


def _message(db: Db, repo_id: int, entry: Entry) -> pb.ProvenanceEntry:
    """It is verified afresh, against the key that the agent has now."""
    record = pb.ProvenanceRecord.FromString(entry.record)
    key = existing_agent(db, repo_id, entry.agent).public_key
    payload = signing.provenance_payload(record)
    return pb.ProvenanceEntry(
        id=entry.id,
        record=record,
        public_key=entry.public_key,
        signature=entry.signature,
        verified=signing.verifies(key, entry.signature, signing.PROVENANCE, payload),
        created_at_ms=entry.created_at_ms,
    )
