"""Each field of each fleet operation, at its extremes, in a request that is otherwise good."""

from contextlib import suppress

from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json, wire_name
from edge.common.agwp.methods import METHODS
from edge.common.signing import Signer
from tests.support.agwp import REPO, Failed

NUMBERS = [-(2**63), -1, 2**32 - 1, 2**63 - 1, 2**64 - 1]
TEXTS = ["a\0b", "\x1b[2J\n\u202e'\"{[%#|", "é" * 5000]
DEEP = []
for _ in range(252):
    DEEP = [DEEP]


def odd_values(field, usual):
    if field.name.endswith("_json"):
        return [DEEP, {"a": DEEP[0][0][0][0]}, 10**30, "\0"]
    if field.message_type and field.is_repeated:
        return [{text: text} for text in TEXTS]
    if field.message_type:
        return list(variants(field.message_type, usual or {}))
    values = {field.TYPE_STRING: TEXTS, field.TYPE_BOOL: []}.get(field.type, NUMBERS)
    return [[value] for value in values] if field.is_repeated else values


def variants(message, good):
    for field in message.fields:
        if (name := wire_name(field)) != "repo":
            yield from (good | {name: odd} for odd in odd_values(field, good.get(name)))


async def test_no_odd_value_is_a_fault_in_the_server(
    admin, bot, propose, require_checks, runner, clock
):
    await require_checks()
    agent, proposal, key = await bot("bot"), await propose({"a.txt": "x"}), Signer()
    task, other = [(await admin("Agent.CreateTask", title=name))["id"] for name in "ab"]
    record = pb.ProvenanceRecord(changeset=propose.base, agent="agent:bot")
    good = {
        "name": "other",
        "agent": "bot",
        "public_key": key.public_key,
        "run_id": agent.run_id,
        "status": "failed",
        "title": "A task",
        "id": task,
        "task": task,
        "ttl_ms": 1000,
        "lease_id": (await agent.lease("db"))["id"],
        "changeset": "main",
        "proposal": proposal,
        "check": "tests",
        "stream": "main",
        "subject": "service:ci",
        "dry_run": True,
        "keep_waiting": True,
    }
    particular = {
        "Agent.AcquireLease": {"scope": "src"},
        "Agent.AddDependency": {"depends_on": other},
        "Agent.FinishTask": {"state": "done"},
        "Agent.SubmitProvenance": {"record": to_json(record), "signature": agent.key.vouch(record)},
        "Admin.ExchangeServiceKey": to_json(key.prove(clock.now)),
        "Admin.RevokeServiceKey": {"key_id": "key_0"},
    }
    await admin("Admin.EnrolServiceKey", subject="service:ci", public_key=key.public_key)
    parts = "Agent.", "Execution.", "ServiceKey", "Queue", "Enqueue", "Recheck", "RequestValid"

    async def claimed():
        await admin("Integration.RequestValidation", proposal=proposal)
        with suppress(Failed):
            await admin("Integration.Recheck", proposal=proposal, check="tests")
        return await runner.claim(repo=REPO, lease_ms=10**6)

    job = await claimed()
    for name in sorted(METHODS, key=lambda name: name == "Agent.Complete"):
        if not any(part in name for part in parts):
            continue
        caller = {"Execution": runner.client, "Agent": agent}.get(name.split(".")[0], admin)
        caller = admin if name in ("Agent.ReapRuns", "Agent.Register") else caller
        fields = METHODS[name].request.DESCRIPTOR
        known = {wire_name(field) for field in fields.fields}
        for number in range(len(list(variants(fields, {})))):
            sent = good | runner.about(job, attestation=runner.verdict(job), retry_after_ms=1)
            sent = {k: v for k, v in (sent | particular.get(name, {})).items() if k in known}
            sent = list(variants(fields, sent))[number]
            if sent.get("wait_ms", 0) > 0:
                sent["headers"] = {"Request-Timeout": "20"}
            try:
                await caller(name, **sent)
            except Failed as failed:
                if failed.code == "internal":
                    raise
                continue
            if name in ("Execution.CompleteJob", "Execution.FailJob"):
                await admin("Execution.GetJob", job_id=job["id"])
                await admin("Execution.ListJobs")
                clock.now += 1
                job = await claimed()
