"""An agent's signed word on how it made a commit."""

from typing import Any

from edge.client.agwp import Client
from edge.client.agwp.errors import unsendable
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json
from edge.common.identities import AGENT, principal_of, run_of
from edge.common.signing import Signer
from edge.common.times import now_ms


def submit_provenance(
    client: Client, key: Signer, identity: str, changeset: str, **fields: Any
) -> dict[str, Any]:
    """`identity` is the caller's, with its run if it has one. `fields` are the record's others."""
    try:
        record = pb.ProvenanceRecord(
            changeset=changeset,
            agent=principal_of(identity).removeprefix(AGENT),
            run_id=run_of(identity),
            created_at_ms=now_ms(),
            **fields,
        )
    except UnicodeError:
        raise unsendable("record: is not UTF-8") from None
    return client.call(
        "Agent.SubmitProvenance", record=to_json(record), signature=key.vouch(record)
    )
