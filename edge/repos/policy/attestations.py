"""Signed results of checks. Any runner may submit its own; a policy decides which count."""

import re

from edge.common import signing
from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import principal_of
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.limits import invalid
from edge.repos.policy.document import checked_label
from storage import attestations
from storage.attestations import Attestation, for_tree

_MOST_PER_ISSUER = 64  # on one tree


def checked(sent: pb.Attestation, caller: str) -> Attestation:
    """Well formed, signed by the key that it names, and the caller's own."""
    for field in ("id", "check", "issuer", "environment_digest"):
        try:
            if not checked_label(getattr(sent, field)) and field != "environment_digest":
                raise ValueError("required")
        except ValueError as error:
            raise invalid(f"attestation.{field}: {error}.") from None
    if sent.result not in signing.RESULTS:
        raise invalid("attestation.result: expected pass or fail.")
    if sent.policy_version >= 2**63:
        raise invalid("attestation.policy_version: no policy has so high a version.")
    fields = {name: getattr(sent, name) for name in Attestation._fields}
    for field, digits in (("tree_id", 40), ("public_key", 64), ("signature", 128)):
        fields[field] = checked_hex(fields[field], digits, f"attestation.{field}")
    if sent.issuer not in (caller, principal_of(caller)):
        raise Refusal(Code.forbidden, f"attestation.issuer: must be the caller, {caller}.")
    if not signing.is_signed(sent):
        raise invalid("attestation.signature: not public_key's signature of these fields.")
    return Attestation(**fields)._replace(voided_by="")


def record(edit: Edit, new: Attestation) -> None:
    """Recording the same one again changes nothing."""
    known = for_tree(edit.db, edit.repo.id, new.tree_id)
    if new in (old._replace(voided_by="") for old in known):
        return
    if any((old.issuer, old.id) == (new.issuer, new.id) for old in known):
        message = "attestation.id: this issuer has used that id for another report on this tree."
        raise Refusal(Code.already_exists, message)
    # Counted for each issuer, so that one who is not trusted cannot crowd out one who is.
    issuer = principal_of(new.issuer)
    if sum(principal_of(old.issuer) == issuer for old in known) >= _MOST_PER_ISSUER:
        message = f"This issuer has {_MOST_PER_ISSUER} attestations of that tree, the most it may."
        raise Refusal(Code.failed_precondition, message)
    attestations.add(edit.db, edit.repo.id, new)
    edit.audit(
        "attestation.submit",
        new.tree_id,
        id=new.id,
        check=new.check,
        result=new.result,
        policy_version=new.policy_version,
    )


@operation("Integration.SubmitAttestation")
async def submit(
    ctx: RepoContext, request: pb.SubmitAttestationRequest
) -> pb.SubmitAttestationResponse:
    if not request.HasField("attestation"):
        raise invalid("attestation: required.")
    attestation = checked(request.attestation, ctx.actor)
    await ctx.write(lambda edit: record(edit, attestation))
    return pb.SubmitAttestationResponse(accepted=True)


@operation("Integration.ListAttestations")
async def list_attestations(
    ctx: RepoContext, request: pb.ListAttestationsRequest
) -> pb.ListAttestationsResponse:
    found = for_tree(ctx.db, ctx.repo.id, checked_hex(request.tree_id, 40, "tree_id"))
    return pb.ListAttestationsResponse(attestations=(one._asdict() for one in found))


def checked_hex(text: str, digits: int, field: str) -> str:
    if not re.fullmatch(rf"[0-9a-fA-F]{{{digits}}}", text):
        raise invalid(f"{field}: expected {digits} hex digits.")
    return text.lower()
