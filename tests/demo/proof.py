"""What must be true once the fleet has finished. Each check gives a sentence about what it saw."""

import signal
import subprocess

import pytest

from edge.client.agwp import AgwpError, Client
from edge.common import signing
from edge.common.agwp import agwp_pb2 as pb
from tests.demo import shop
from tests.demo.orchestrator import AGENTS
from tests.demo.stage import REPO, SUITE

_NEVER_READY = [name for name, task in shop.TASKS.items() if shop.BREAKING in task.after]
_GOOD = [name for name in shop.TASKS if name not in (shop.BREAKING, *_NEVER_READY)]


class Proof:
    def __init__(self, stage, fleet):
        self._stage, self._fleet, self._client = stage, fleet, fleet.client
        names = {task_id: name for name, task_id in fleet.task_ids.items()}
        self._tasks = {names[task["id"]]: task for task in self._client.each("Agent.ListTasks")}
        proposals = list(self._client.each("Proposal.List"))
        self._proposals = {names[proposal["task_id"]]: proposal for proposal in proposals}
        assert len(self._proposals) == len(proposals)
        self._leases = list(self._client.each("Agent.ListLeases"))
        self._events = list(self._client.replay())
        # A closed proposal has no ref to fetch.
        self._client.call(
            "Stream.Create", name="bad", from_rev=self._proposals[shop.BREAKING]["head"]
        )
        stage.clone.git("fetch", "origin", "+refs/*:refs/server/*")
        self.checks = (
            self.a_delegator_started_eight_agents,
            self.tasks_were_done_in_order,
            self.two_took_turns_in_one_file,
            self.the_killed_agents_lease_lapsed,
            self.good_work_landed_with_verified_provenance,
            self.bad_work_was_refused_with_its_reason,
            self.main_always_passed,
        )

    def a_delegator_started_eight_agents(self):
        assert self._client.call("Protocol.Whoami")["roles"] == [f"{REPO}:delegator"]
        assert {one["actor"] for one in self._happened("run.start")} == {"service:orchestrator"}
        runs = list(self._client.each("Agent.ListRuns"))
        assert len({run["agent"] for run in runs}) == len(AGENTS) == 8
        assert sorted(run["status"] for run in runs) == ["completed"] * 7 + ["failed"] * 2
        for worker in self._fleet.workers:
            with (
                Client(self._stage.url, worker.token) as ended,
                pytest.raises(AgwpError) as refusal,
            ):
                ended.call("Protocol.Whoami")
            assert refusal.value.code == "unauthenticated"
        return f"8 agents made {len(runs)} runs, and each run's credential ended with it"

    def tasks_were_done_in_order(self):
        states = {name: task["state"] for name, task in self._tasks.items()}
        undone = {shop.BREAKING: "cancelled"} | dict.fromkeys(_NEVER_READY, "open")
        assert states == dict.fromkeys(_GOOD, "done") | undone
        started = {one["details"]["task_id"]: one["seq"] for one in self._happened("run.start")}
        landed = {
            one["details"]["proposal"]: one["seq"] for one in self._happened("stream.integrate")
        }
        pairs = [(earlier, name) for name in _GOOD for earlier in shop.TASKS[name].after]
        for earlier, name in pairs:
            assert landed[self._proposals[earlier]["id"]] < started[self._tasks[name]["id"]]
        assert not any(self._tasks[name]["id"] in started for name in _NEVER_READY)
        return f"all {len(pairs)} dependencies had landed before the work that needed them began"

    def two_took_turns_in_one_file(self):
        [path] = {shop.TASKS[name].path for name in shop.SHARING_A_FILE}
        first, second = self._leases_on(path)
        waiter, heard = self._fleet.waited[0]
        assert waiter.run["identity"] == second["holder"]
        assert f"{first['holder']} holds an exclusive lease on {path}" in heard
        assert 0 < first["released_at_ms"] <= second["acquired_at_ms"]
        text = self._stage.clone.git("show", f"server/heads/main:{path}")
        assert all(shop.TASKS[name].code.strip() in text for name in shop.SHARING_A_FILE)
        assert not self._happened("integrate.conflict")
        return f"two agents took turns in {path}, and main has both changes with no conflict"

    def the_killed_agents_lease_lapsed(self):
        killed, path = self._fleet.killed, shop.TASKS[shop.INTERRUPTED].path
        assert killed.process.returncode == -signal.SIGKILL
        lapsed, next_one = self._leases_on(path)
        assert (lapsed["holder"], lapsed["end_reason"]) == (killed.run["identity"], "expired")
        assert lapsed["id"] in [one["target"] for one in self._happened("lease.expire")]
        assert next_one["acquired_at_ms"] >= lapsed["expires_at_ms"]
        assert next_one["holder"] == self._proposals[shop.INTERRUPTED]["author"]
        assert all(lease["end_reason"] for lease in self._leases)
        return f"the lease of {killed.agent} lapsed by itself, and another agent did its task"

    def good_work_landed_with_verified_provenance(self):
        for name in _GOOD:
            proposal = self._proposals[name]
            assert proposal["state"] == "integrated"
            self._stage.clone.git(
                "merge-base", "--is-ancestor", proposal["head"], "server/heads/main"
            )
            [entry] = self._client.each("Agent.ListProvenance", changeset=proposal["head"])
            record = pb.ProvenanceRecord(**entry["record"])
            assert entry["verified"]
            assert (record.changeset, record.task_id) == (proposal["head"], proposal["task_id"])
            assert f"agent:{record.agent}#{record.run_id}" == proposal["author"]
            key, payload = self._fleet.public_keys[record.agent], signing.provenance_payload(record)
            assert signing.verifies(key, entry["signature"], signing.PROVENANCE, payload)
        for landing in self._happened("stream.integrate"):
            assert landing["actor"] == "service:queue"
            tree = landing["details"]["tree"]
            verdicts = self._client.each("Integration.ListAttestations", tree_id=tree)
            assert {(one["issuer"], one["result"]) for one in verdicts} == {("service:ci", "pass")}
        return f"{len(_GOOD)} changes landed, each signed by its agent and passed by the runner"

    def bad_work_was_refused_with_its_reason(self):
        bad = self._proposals[shop.BREAKING]
        entries = self._client.each("Integration.ListQueue", stream="main")
        [entry] = (one for one in entries if one["state"] != "done")
        assert (entry["proposal"], entry["state"]) == (bad["id"], "rejected")
        assert "The check tests failed" in entry["outcome"]
        assert self._fleet.last_words[shop.BREAKING] == entry["outcome"]
        assert bad["head"] not in self._stage.clone.git("rev-list", "server/heads/main")
        jobs = self._client.each("Execution.ListJobs", proposal=bad["id"], state="succeeded")
        failure = "AssertionError: 2000 != 2148"
        assert failure in next(jobs)["result"]["output"]
        assert failure in self._suite_at(bad["head"]).stderr
        return f'"{bad["title"]}" was refused, and its job kept the reason: {failure}'

    def main_always_passed(self):
        heads = [move["new_head"] for move in self._client.each("Stream.Reflog", stream="main")]
        assert len(set(heads)) == 1 + len(_GOOD)
        assert heads[0] == self._stage.clone.git("rev-parse", "server/heads/main")
        for count, head in enumerate(reversed(heads), 1):
            ended = self._suite_at(head)
            assert ended.returncode == 0, ended.stderr
            assert f"Ran {count} test" in ended.stderr
        return f"each of the {len(heads)} commits that main has pointed to passes the suite"

    def _suite_at(self, commit):
        clone = self._stage.clone
        clone.git("switch", "--detach", commit)
        return subprocess.run(SUITE, cwd=clone.root, env={}, capture_output=True, text=True)

    def _happened(self, topic):
        return [e["payload"] | {"seq": e["seq"]} for e in self._events if e["topic"] == topic]

    def _leases_on(self, path):
        found = (lease for lease in self._leases if lease["scope"] == path)
        return sorted(found, key=lambda lease: lease["fencing_token"])
