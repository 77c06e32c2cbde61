import pytest

from tests.support.agwp import REPO
from tests.support.attesting import CI, TRUSTED_CI, attestation


class Runner:
    def __init__(self, client):
        self.client = client

    async def claim(self, **fields):
        return (await self.client("Execution.ClaimJob", **{"worker": "w"} | fields)).get("job")

    def about(self, job, **fields):
        return {"job_id": job["id"], "worker": "w", "fencing_token": job["attempts"]} | fields

    def verdict(self, job, result="pass", **fields):
        asked = {name: job["validation"][name] for name in ("tree_id", "check", "policy_version")}
        return attestation(
            **asked | {"id": f"{job['id']}.{job['attempts']}"} | fields, result=result
        )

    async def finish(self, job, result="pass", /, **fields):
        fields = {"attestation": self.verdict(job, result)} | fields
        return await self.client("Execution.CompleteJob", **self.about(job, **fields))

    async def run_next(self, result="pass"):
        return await self.finish(await self.claim(repo=REPO), result)


@pytest.fixture
def require_checks(propose):
    async def require_checks(*others, tests=None, **document):
        checks = [{"check": "tests", "run": {"argv": ["make", "test"]}} | (tests or {}), *others]
        await propose.policy(trusted_issuers=[TRUSTED_CI], required_validations=checks, **document)

    return require_checks


@pytest.fixture
async def runner(acting_as):
    return Runner(await acting_as(CI, "runner"))
