import hashlib
import json

import pytest
import trio
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.common.signing import Signer
from tests.support.attesting import CI, CI_KEY, attestation

TREE = "ab" * 20


def document(**fields):
    return json.dumps(fields)


def audited(api, action):
    sql = "SELECT details FROM repo_audit WHERE action = ? ORDER BY seq"
    return [json.loads(row[0]) for row in api.services.database.inline.execute(sql, [action])]


async def test_only_a_different_policy_adds_a_version(api, admin):
    built_in = await admin("Admin.GetPolicy")
    assert (built_in["stream"], built_in["version"]) == ("main", 0)

    first = await admin("Admin.SetPolicy", document=document(approvals={"min": 1}))
    assert (first["version"], first["created_by"]) == (1, "user:bootstrap-admin")
    assert first["doc_hash"] == hashlib.sha256(first["document"].encode()).hexdigest()
    for equal in (first["document"], document(admins=[], approvals={"min": 1})):
        assert await admin("Admin.SetPolicy", document=equal) == first
    failure = await admin.failure("Admin.SetPolicy", document=document(aprovals={}))
    assert (failure.code, "did you mean approvals?" in failure.message) == (
        "invalid_argument",
        True,
    )

    second = await admin("Admin.SetPolicy", stream="main", document="{}")
    assert (second["version"], second["doc_hash"]) == (2, built_in["doc_hash"])
    assert (await admin("Admin.PolicyHistory"))["versions"] == [first, second]
    assert (await admin("Stream.ReadHead", stream="main"))["policy_version"] == 2
    assert [details["version"] for details in audited(api, "policy.set")] == [1, 2]


async def test_a_policy_belongs_to_one_stream_within_the_credentials_scope(admin, acting_as):
    await admin("Stream.Create", name="dev")
    ann = await acting_as("user:ann", "admin", streams=["dev"])
    await ann("Admin.SetPolicy", stream="dev", document=document(max_changed_files=1))
    assert (await admin("Admin.GetPolicy"))["version"] == 0
    for name in ("Admin.GetPolicy", "Admin.PolicyHistory"):
        assert await ann.code(name) == "permission_denied"
        assert await admin.code(name, stream="nowhere") == "not_found"
    assert await ann.code("Admin.SetPolicy", document="{}") == "permission_denied"


async def test_the_current_policy_says_who_may_replace_it(admin, acting_as):
    ann, service = await acting_as("user:ann", "admin"), await acting_as(CI, "admin")
    takeover = document(admins=[CI])
    assert await service.code("Admin.SetPolicy", document=takeover) == "failed_precondition"
    await admin("Admin.SetPolicy", document=document(admins=["user:ann"]))
    assert await admin.code("Admin.SetPolicy", document="{}") == "failed_precondition"
    assert (await ann("Admin.SetPolicy", document=takeover))["version"] == 2


async def test_racing_policies_each_get_their_own_version(admin):
    async def limit(most):
        await admin("Admin.SetPolicy", document=document(max_changed_files=most))

    async with trio.open_nursery() as nursery:
        for most in range(1, 6):
            nursery.start_soon(limit, most)
    versions = (await admin("Admin.PolicyHistory"))["versions"]
    assert [found["version"] for found in versions] == [1, 2, 3, 4, 5]


@pytest.fixture
async def runner(acting_as):
    return await acting_as(CI, "runner")


async def listed(client, tree=TREE):
    return (await client("Integration.ListAttestations", tree_id=tree))["attestations"]


async def test_an_attestation_is_signed_over_exactly_these_bytes(runner):
    message = b"".join(
        [
            b"agentgit.sig.v1\x00\x0eattestation.v1",
            b"\x03a\xc3\xa9",
            b"\xab" * 20,
            b"\x05tests",
            b"\x02",
            b"\xac\x02",
            b"\x80\x01" + b"e" * 128,
            b"\x0aservice:ci",
            b"\xff\xff\xff\xff\xff\xff\xff\xfe",
        ]
    )
    fields = {
        "id": "aé",
        "check": "tests",
        "result": "fail",
        "policy_version": 300,
        "environment_digest": "e" * 128,
        "issuer": CI,
        "issued_at_ms": -2,
    }
    signature = Ed25519PrivateKey.from_private_bytes(bytes(range(32))).sign(message).hex()
    sent = {**fields, "tree_id": TREE, "public_key": CI_KEY.public_key, "signature": signature}
    sent["voided_by"] = ""
    assert attestation(TREE, **fields) == sent
    assert await runner("Integration.SubmitAttestation", attestation=sent) == {"accepted": True}
    assert await listed(runner) == await listed(runner, TREE.upper()) == [sent]
    assert await listed(runner, "0" * 40) == []


async def test_an_altered_or_malformed_attestation_is_refused_with_its_cause(runner):
    altered = {
        "id": "att_2",
        "tree_id": "cd" * 20,
        "check": "lint",
        "result": "fail",
        "policy_version": 2,
        "environment_digest": "x",
        "issued_at_ms": 1,
        "public_key": Signer().public_key,
        "signature": "0" * 128,
    }
    malformed = {
        "id": "",
        "tree_id": "ab" * 32,
        "check": "a\n",
        "result": "passed",
        "policy_version": 2**63,
        "environment_digest": "x" * 257,
        "public_key": "zz" * 32,
        "signature": "",
    }
    for changes in (altered, malformed):
        for field, value in changes.items():
            sent = attestation(TREE) | {field: value}
            failure = await runner.failure("Integration.SubmitAttestation", attestation=sent)
            assert failure.code == "invalid_argument"
            blamed = "signature" if changes is altered else field
            assert failure.message.startswith(f"attestation.{blamed}:")
    assert await runner.code("Integration.SubmitAttestation") == "invalid_argument"
    assert await runner.code("Integration.ListAttestations") == "invalid_argument"
    theirs = attestation(TREE, issuer="service:other")
    code = await runner.code("Integration.SubmitAttestation", attestation=theirs)
    assert (code, await listed(runner)) == ("permission_denied", [])


async def test_a_tree_keeps_64_of_an_issuers_and_a_repeat_is_not_another(api, runner, acting_as):
    async def submit(call=runner, tree=TREE, **fields):
        return await call("Integration.SubmitAttestation", attestation=attestation(tree, **fields))

    for number in [*range(64), 0]:
        await submit(id=str(number))
    assert await submit(runner.code, id="0", result="fail") == "already_exists"
    assert await submit(runner.code, id="64") == "failed_precondition"
    assert [found["id"] for found in await listed(runner)] == list(map(str, range(64)))
    await submit(tree="cd" * 20, id="0")
    assert len(audited(api, "attestation.submit")) == 65
    await submit(await acting_as("service:other", "runner"), issuer="service:other")
    assert len(await listed(runner)) == 65


async def test_storing_the_built_in_policy_makes_it_a_stored_one(admin):
    assert [(await admin("Admin.SetPolicy", document="{}"))["version"] for _ in range(2)] == [1, 1]
