import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.common.agwp import agwp_pb2 as pb
from edge.common.signing import Signer
from tests.support.proposing import codes


def signed(bot, changeset, key=None, **fields):
    record = {"changeset": changeset, "agent": f"agent:{bot.name}", "created_at_ms": 1} | fields
    return {"record": record, "signature": (key or bot.key).vouch(pb.ProvenanceRecord(**record))}


async def test_a_record_is_signed_over_exactly_these_bytes(admin, bot, propose, clock):
    fixer, key = await bot("fixer"), Ed25519PrivateKey.generate()
    public_key = key.public_key().public_bytes_raw().hex()
    await admin("Agent.Register", name="fixer", public_key=public_key, replace=True)
    payload = (
        f'{{"agent":"agent:fixer","changeset":"{propose.base}","checks_run":["z","a"],'
        '"created_at":1700000000000,"inputs":[],"model":"m-1",'
        '"parameters":{"Z":"1","a":"","é":"2"},"prompt_digest":null,'
        r'"rationale":"é \"q\" \\ / \n\u0001' + '\x7f\u2028😀",'
        f'"run_id":"{fixer.run_id}","schema":"agentgit.provenance.v1","task_id":null}}'
    )
    signature = key.sign(b"agentgit.sig.v1\0\x0dprovenance.v1" + payload.encode()).hex()
    record = {
        "changeset": propose.base,
        "agent": "agent:fixer",
        "run_id": fixer.run_id,
        "task_id": "",
        "model": "m-1",
        "prompt_digest": "",
        "parameters": {"é": "2", "a": "", "Z": "1"},
        "checks_run": ["z", "a"],
        "inputs": [],
        "rationale": 'é "q" \\ / \n\x01\x7f\u2028😀',
        "created_at_ms": 1_700_000_000_000,
    }
    entry = await fixer("Agent.SubmitProvenance", record=record, signature=signature)
    assert entry == {
        "id": entry["id"],
        "record": record,
        "public_key": public_key,
        "signature": signature,
        "verified": True,
        "created_at_ms": clock.now,
    }
    assert await fixer("Agent.SubmitProvenance", record=record, signature=signature) == entry
    assert await admin("Agent.ListProvenance", changeset="main") == {"entries": [entry]}


async def test_only_an_agents_own_true_record_is_kept(admin, bot, propose):
    fixer, other, base = await bot("fixer"), await bot("other"), propose.base
    altered = signed(fixer, base)
    altered["record"]["model"] = "another"
    padded = signed(fixer, base)
    padded["signature"] += "  "
    for who, sent, code in [
        (other, signed(fixer, base), "permission_denied"),
        (admin, signed(fixer, base), "permission_denied"),
        (fixer, signed(fixer, base, key=other.key), "invalid_argument"),
        (fixer, altered, "invalid_argument"),
        (fixer, signed(fixer, base) | {"signature": "no"}, "invalid_argument"),
        (fixer, padded, "invalid_argument"),
        (fixer, signed(fixer, base, run_id=other.run_id), "invalid_argument"),
        (fixer, signed(fixer, base, rationale="x" * 70_000), "invalid_argument"),
        (fixer, signed(fixer, "main"), "invalid_argument"),
        (fixer, signed(fixer, "0" * 40), "not_found"),
    ]:
        assert await who.code("Agent.SubmitProvenance", **sent) == code
    assert await admin("Agent.ListProvenance", changeset=base) == {"entries": []}


@pytest.mark.parametrize("spelling", ["fixer", "agent:fixer#{run}"])
async def test_a_policy_wants_the_authors_record_of_the_head(admin, bot, propose, spelling):
    await propose.policy(require_provenance_for_agents=True, approvals={"min_for_agents": 0})
    fixer, other = await bot("fixer"), await bot("other")
    proposal = await propose({"a.txt": "x"}, by=fixer)
    head = (await propose.get(proposal))["head"]
    await other("Agent.SubmitProvenance", **signed(other, head))
    await fixer("Agent.SubmitProvenance", **signed(fixer, propose.base))
    assert codes(await propose.land(proposal)) == ["missing_provenance"]

    agent = spelling.format(run=fixer.run_id)
    await fixer("Agent.SubmitProvenance", **signed(fixer, head, agent=agent))
    assert codes(await admin("Integration.Prepare", proposal=proposal)) == []

    fixer.key = Signer()
    await admin("Agent.Register", name="fixer", public_key=fixer.key.public_key, replace=True)
    entries = (await admin("Agent.ListProvenance", changeset=head))["entries"]
    assert [entry["verified"] for entry in entries] == [True, False]
    assert codes(await propose.land(proposal)) == ["missing_provenance"]
