"""Claims jobs one at a time, and answers each with a signed verdict or with why there is none."""

import json
import logging
import os
import socket
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from edge.client.agwp import AgwpError, Client
from edge.client.agwp.outages import patiently
from edge.client.runner import disk
from edge.client.runner.checkouts import Checkouts
from edge.client.runner.claim import LEASE_MS, Claim
from edge.client.runner.errors import Abandoned, Fault, Unsuited
from edge.client.runner.sandbox import Result, Sandbox
from edge.client.runner.trust import distrust
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json
from edge.common.signing import Signer
from edge.common.times import now_ms
from edge.common.tokens import new_id

log = logging.getLogger("signalbox.runner")

WAIT_MS = 25_000
# Doubles with each attempt, so that a job's five last through a few minutes of trouble.
FIRST_RETRY_MS = 10_000
_FETCHING_SECONDS = 120


class _Stale(Exception):
    """A verdict on the job's tree would no longer count."""


class Worker:
    """Claims from `client.repo`, or from every repository that it may if that is ''."""

    def __init__(
        self,
        client: Client,
        signer: Signer,
        sandbox: Sandbox,
        checkouts: Checkouts,
        environment_digest: str = "",
    ) -> None:
        self._client, self._signer, self._digest = client, signer, environment_digest
        self._sandbox, self._checkouts = sandbox, checkouts
        self._name = f"{socket.gethostname()[:40]}-{os.getpid()}"
        self._identity: str = patiently(lambda: client.call("Protocol.Whoami"))["identity"]

    def run(self) -> None:
        """Until it is interrupted, or loses its access."""
        log.info("%s, with the key %s, waits for jobs", self._identity, self._signer.public_key)
        while True:
            self.take_one(WAIT_MS)

    def take_one(self, wait_ms: int) -> None:
        asked = {"kinds": ["validate"], "worker": self._name, "lease_ms": LEASE_MS}
        claim = partial(self._client.call, "Execution.ClaimJob", repo=self._client.repo, **asked)
        if job := patiently(lambda: claim(wait_ms=wait_ms)).get("job"):
            self._work_on(job)

    def _work_on(self, job: Mapping[str, Any]) -> None:
        claim = Claim(self._client, job, self._name)
        # Folders are removed last, since a large one takes longer than the answer.
        with ExitStack() as leftovers:
            try:
                with claim.kept():
                    self._answer(claim, leftovers)
            except KeyboardInterrupt:
                claim.hand_back()
                raise
        self._checkouts.forget_old()

    def _answer(self, claim: Claim, leftovers: ExitStack) -> None:
        job, asked = claim.job, claim.job["validation"]
        log.info("%s: %s for %s in %s", job["id"], asked["check"], asked["proposal"], job["repo"])
        try:
            result = self._checked(claim, leftovers)
            claim.complete(result=result._asdict(), attestation=self._signed(asked, result.verdict))
            log.info(
                "%s: %s in %d ms, %s", job["id"], result.verdict, result.duration_ms, result.reason
            )
        except _Stale:
            log.info("%s: stale, since the candidate or the policy has changed", job["id"])
            claim.complete(stale=True)
        except Abandoned:
            log.info("%s: stopped, since it was cancelled or the claim lapsed", job["id"])
        except (Fault, AgwpError, OSError) as fault:
            log.warning("%s: no verdict: %s", job["id"], fault)
            retry_after_ms = FIRST_RETRY_MS << job["attempts"] - 1
            claim.fail(str(fault), 0 if isinstance(fault, Unsuited) else retry_after_ms)

    def _checked(self, claim: Claim, leftovers: ExitStack) -> Result:
        asked = claim.job["validation"]
        if (required := asked["required_environment_digest"]) not in ("", self._digest):
            own = f"this runner's is {self._digest}" if self._digest else "this runner has none"
            raise Unsuited(
                f"the check needs the environment digest {required}, and {own}. "
                "See --environment-digest"
            )
        self._sandbox.layout.require_image(asked["run"]["image"])
        checkout = patiently(lambda: self._checked_out(claim), _FETCHING_SECONDS)
        leftovers.callback(disk.remove, checkout)
        scratch = Path(tempfile.mkdtemp(dir=self._checkouts.scratch))
        leftovers.callback(disk.remove, scratch)
        return self._sandbox.run(asked["run"], checkout, scratch, claim.lost)

    def _checked_out(self, claim: Claim) -> Path:
        repo, asked = claim.job["repo"], claim.job["validation"]
        policy = self._client.call("Admin.GetPolicy", repo=repo, stream=asked["stream"])
        if policy["version"] != asked["policy_version"]:
            raise _Stale
        # A verdict that does not count would use up a job that another runner could do.
        own = self._identity, self._signer.public_key
        if why := distrust(json.loads(policy["document"]), asked["check"], *own):
            raise Fault(f"the policy of {asked['stream']} {why}")
        try:
            self._client.call(
                "Execution.GetCandidate",
                repo=repo,
                proposal=asked["proposal"],
                expected_tree_id=asked["tree_id"],
                page_size=1,
            )
        except AgwpError as error:
            if error.code == "stale_candidate":
                raise _Stale from None
            raise
        fetch = partial(self._client.git_fetch, repo=repo)
        return self._checkouts.take(repo, asked["tree_id"], fetch, claim.lost)

    def _signed(self, asked: Mapping[str, Any], verdict: str) -> Mapping[str, Any]:
        statement = pb.Attestation(
            id=new_id("att"),
            tree_id=asked["tree_id"],
            check=asked["check"],
            result=verdict,
            policy_version=asked["policy_version"],
            environment_digest=self._digest,
            issuer=self._identity,
            issued_at_ms=now_ms(),
        )
        return to_json(self._signer.attest(statement))
