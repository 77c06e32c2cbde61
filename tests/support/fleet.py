"""Registered agents, with their keys and runs."""

from edge.common.signing import Signer
from tests.support.agwp import REPO


class Bot:
    """Calls as `agent:NAME`, and as its run once it has started one."""

    def __init__(self, client, name):
        self.client, self.name, self.key, self.run_id = client, name, Signer(), ""

    async def __call__(self, name, /, **fields):
        return await self.client(name, headers={"ag-run": self.run_id}, **fields)

    async def failure(self, name, /, **fields):
        return await self.client.failure(name, headers={"ag-run": self.run_id}, **fields)

    async def code(self, name, /, **fields):
        return (await self.failure(name, **fields)).code

    async def start(self, **fields):
        self.run_id = (await self.client("Agent.StartRun", agent=self.name, **fields))["run_id"]
        return self.run_id

    async def lease(self, scope, **fields):
        terms = {"scope": scope, "exclusive": True, "ttl_ms": 3_600_000} | fields
        return (await self("Agent.AcquireLease", **terms))["lease"]

    async def bound(self, minter):
        """A client whose credential ends with this run."""
        scope = {"repos": [REPO], "run_id": self.run_id}
        minted = await minter("Admin.MintCredential", subject=f"agent:{self.name}", scope=scope)
        return self.client.using(minted["token"])


async def next_topic(next_event):
    while (event := await next_event())["topic"] == "heartbeat":
        pass
    return event
