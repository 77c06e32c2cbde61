"""Keys that an admin enrols, with which a service gets short tokens for as long as it runs."""

from edge.access import narrowing
from edge.access.acts import Act
from edge.access.permissions import Scope
from edge.access.principal import Principal
from edge.access.roles import MANAGE, checked_identity
from edge.access.scoped_tokens import clean_description
from edge.common import signing, tokens
from edge.common.agwp import agwp_pb2 as pb
from edge.common.times import MINUTE, iso
from edge.core.errors import Code, Refusal
from storage import credentials, service_keys
from storage.credentials import Credential
from storage.database import Db
from storage.service_keys import ServiceKey

TOKEN_MS = 15 * MINUTE
_CLOCK_SKEW = 5 * MINUTE
_NONCE_LENGTHS = range(16, 129)


def checked_public_key(text: str) -> str:
    if problem := signing.problem_with_key(text):
        raise Refusal(Code.invalid_request, f"public_key: {problem}.")
    return text.lower()


def enrol(act: Act, subject: str, public_key: str, description: str, wanted: Scope) -> ServiceKey:
    """The key does not end with its enroller, so it takes what granting a role takes too."""
    if not subject.startswith("service:") or wanted.run_id:
        raise Refusal(Code.invalid_request, "subject: expected service:NAME, with no run.")
    scope = narrowing.narrowed_scope(act.by, checked_identity(subject), wanted)
    if not _manages(act.by, scope):
        message = f"Enrolling a key needs {narrowing.MINT} and {MANAGE} on all of its scope."
        raise Refusal(Code.forbidden, message)
    key = ServiceKey(
        id=tokens.new_id("key_"),
        subject=subject,
        public_key=checked_public_key(public_key),
        description=clean_description(description),
        scope=scope.to_json(),
        created_by=act.by.identity,
        created_at_ms=act.now,
    )
    if known := service_keys.live(act.db, key.public_key):
        if (known.subject, known.scope) == (subject, key.scope):
            return known
        message = "That key is enrolled with another subject or scope. Revoke it, or make another."
        raise Refusal(Code.already_exists, message)
    service_keys.add(act.db, key)
    details = {"subject": subject, "public_key": key.public_key, "scope": scope._asdict()}
    act.note("service_key.enrol", None, id=key.id, **details)
    return key


def listed(db: Db, caller: Principal, include_revoked: bool) -> list[ServiceKey]:
    if not caller.authority.can_somewhere(MANAGE):
        raise Refusal(Code.forbidden, f"Listing service keys needs {MANAGE}.")
    return [
        key
        for key in service_keys.every(db)
        if (include_revoked or not key.revoked_at_ms)
        and _manages(caller, Scope.from_json(key.scope))
    ]


def revoke(act: Act, key_id: str) -> ServiceKey:
    """Its tokens end with it."""
    key = service_keys.by_id(act.db, key_id)
    if not (key and _manages(act.by, Scope.from_json(key.scope))):
        raise Refusal(Code.not_found, "There is no such service key that you may revoke.")
    if not key.revoked_at_ms:
        key = key._replace(revoked_at_ms=act.now)
        service_keys.update(act.db, key)
        count = credentials.revoke(act.db, [key.id], act.now)
        act.record("service_key.revoke", id=key.id, subject=key.subject, count=count)
    return key


def check_proof(db: Db, proof: pb.KeyProof, now: int) -> None:
    if len(proof.nonce) not in _NONCE_LENGTHS:
        raise Refusal(Code.invalid_request, "nonce: expected 16 to 128 random characters.")
    key, payload = _enrolled(db, proof), signing.key_proof_payload(proof)
    if not signing.verifies(key.public_key, proof.signature, signing.KEY_PROOF, payload):
        raise Refusal(Code.invalid_token, "The proof is not signed by that key.")
    if abs(now - proof.issued_at_ms) > _CLOCK_SKEW:
        message = f"The proof is dated over 5 minutes from the server's clock, {iso(now)}."
        raise Refusal(Code.invalid_token, message)
    if credentials.by_id(db, _credential_id(proof)):
        raise _used()


def exchange(act: Act, proof: pb.KeyProof) -> tuple[Credential, str]:
    """For a proof that `check_proof` has passed."""
    key = _enrolled(act.db, proof)
    if credentials.by_id(act.db, credential_id := _credential_id(proof)):
        raise _used()
    credential = Credential(
        id=credential_id,
        kind="scoped",
        subject=key.subject,
        name=f"from {key.id}",
        created_by=key.subject,
        created_ts=act.now,
        expires_ts=act.now + TOKEN_MS,
        scope=key.scope,
        parent_id=key.id,
    )
    service_keys.update(act.db, key._replace(last_used_ms=act.now))
    # A token outlasts its proof, so forgetting it then lets no proof be used twice.
    service_keys.forget_expired_tokens(act.db, key.id, act.now)
    return credential, act.issue(credential)


def _credential_id(proof: pb.KeyProof) -> str:
    """A token is named for its proof, so that a copy of the request gets nothing."""
    return "cred_" + tokens.digest(f"{proof.public_key.lower()} {proof.nonce}").hex()[:16]


def _used() -> Refusal:
    return Refusal(Code.invalid_token, "That proof has been used. Sign one with a new nonce.")


def _enrolled(db: Db, proof: pb.KeyProof) -> ServiceKey:
    if key := service_keys.live(db, proof.public_key[:128].lower()):
        return key
    raise Refusal(Code.invalid_token, "That key is not enrolled, or has been revoked.")


def _manages(caller: Principal, scope: Scope) -> bool:
    return all(narrowing.holds_on_all(caller, need, scope) for need in (narrowing.MINT, MANAGE))
