"""What a change is judged on, as plain values, and the form that an objection takes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import orjson

from edge.common.agwp import agwp_pb2 as pb
from storage.attestations import Attestation
from storage.jobs import Job
from storage.leases import Lease


class Review(NamedTuple):
    reviewer: str
    decision: str
    head: str


@dataclass(frozen=True, slots=True)
class Facts:
    actor: str
    author: str
    head: str
    candidate_tree: str
    changed_paths: Collection[str]
    policy_version: int
    reviews: Sequence[Review]  # oldest first
    attestations: Sequence[Attestation]
    _: KW_ONLY
    now: int
    leases: Sequence[Lease] = ()
    fencing_tokens: Collection[int] = ()
    jobs: Mapping[str, Job] = field(default_factory=dict)  # for this candidate, by check
    has_provenance: bool = False
    waiting_since: int = 0  # when the proposal got this head, for a missing check's message


def blocker(code: str, message: str, **detail: object) -> pb.Blocker:
    if code != "lease":
        detail = {"kind": code, **detail}
    return pb.Blocker(code=code, message=message, detail_json=orjson.dumps(detail).decode())
