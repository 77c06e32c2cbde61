"""The bytes that AGWP signs with Ed25519, and the signing and checking of them."""

import json
import re
import secrets

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from edge.common.agwp import agwp_pb2 as pb

ATTESTATION = "attestation.v1"
PROVENANCE = "provenance.v1"
KEY_PROOF = "signalbox.key-proof.v1"
RESULTS = {"pass": b"\x01", "fail": b"\x02"}


class Signer:
    """Holds a private key: the one with that 32-byte seed, or else a new one."""

    def __init__(self, seed: bytes | None = None) -> None:
        self._key = (
            Ed25519PrivateKey.generate()
            if seed is None
            else Ed25519PrivateKey.from_private_bytes(seed)
        )
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, domain: str, payload: bytes) -> str:
        return self._key.sign(signed_message(domain, payload)).hex()

    def attest(self, statement: pb.Attestation) -> pb.Attestation:
        """A copy, with its `public_key` and `signature` filled in."""
        signed = pb.Attestation()
        signed.CopyFrom(statement)
        signed.public_key = self.public_key
        signed.signature = self.sign(ATTESTATION, attestation_payload(statement))
        return signed

    def vouch(self, record: pb.ProvenanceRecord) -> str:
        """The signature that goes with the record."""
        return self.sign(PROVENANCE, provenance_payload(record))

    def prove(self, now_ms: int) -> pb.KeyProof:
        """What an enrolled key is exchanged for a token with."""
        nonce = secrets.token_hex(16)
        proof = pb.KeyProof(public_key=self.public_key, issued_at_ms=now_ms, nonce=nonce)
        proof.signature = self.sign(KEY_PROOF, key_proof_payload(proof))
        return proof


def problem_with_key(public_key: str) -> str:
    is_key = re.fullmatch(r"[0-9a-fA-F]{64}", public_key)
    return "" if is_key else "expected an Ed25519 public key as 64 hex digits"


def signed_message(domain: str, payload: bytes) -> bytes:
    return b"agentgit.sig.v1\0" + bytes([len(domain)]) + domain.encode() + payload


def verifies(public_key: str, signature: str, domain: str, payload: bytes) -> bool:
    """The key and the signature are hex."""
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(bytes.fromhex(signature), signed_message(domain, payload))
    except (InvalidSignature, ValueError):
        return False
    return True


def attestation_payload(statement: pb.Attestation) -> bytes:
    return b"".join(
        (
            _text(statement.id),
            bytes.fromhex(statement.tree_id),
            _text(statement.check),
            RESULTS[statement.result],
            _varint(statement.policy_version),
            _text(statement.environment_digest),
            _text(statement.issuer),
            statement.issued_at_ms.to_bytes(8, "big", signed=True),
        )
    )


def is_signed(attestation: pb.Attestation) -> bool:
    payload = attestation_payload(attestation)
    return verifies(attestation.public_key, attestation.signature, ATTESTATION, payload)


def provenance_payload(record: pb.ProvenanceRecord) -> bytes:
    optional = ("run_id", "task_id", "model", "prompt_digest", "rationale")
    fields = {
        "schema": "agentgit.provenance.v1",
        "agent": record.agent,
        "changeset": record.changeset,
        "created_at": record.created_at_ms,
        "checks_run": list(record.checks_run),
        "inputs": list(record.inputs),
        "parameters": dict(record.parameters),
        **{name: getattr(record, name) or None for name in optional},
    }
    return json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def key_proof_payload(proof: pb.KeyProof) -> bytes:
    return proof.issued_at_ms.to_bytes(8, "big", signed=True) + _text(proof.nonce)


def _text(text: str) -> bytes:
    encoded = text.encode()
    return _varint(len(encoded)) + encoded


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])
