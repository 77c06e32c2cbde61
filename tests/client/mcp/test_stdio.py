"""`signalbox mcp` as a process, as agents start and end it."""

import json
import signal
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from tests.support.process import SIGNALBOX


async def test_ordinary_claims_end_with_the_session_and_until_merge_ones_do_not(repo, room):
    repo.git("switch", "-c", "tax")
    room.claim("alice@example.com", "theirs")
    started = StdioServerParameters(
        command=SIGNALBOX, args=["mcp", "--client", "claude"], env=repo.environ, cwd=repo.root
    )
    async with Client(started) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools if not tool.annotations.read_only_hint} == {
            "claim_work",
            "release_claim",
            "mark_resolved",
            "take_task",
            "lease_paths",
            "release_leases",
            "propose",
            "enqueue_proposal",
            "finish_task",
        }
        assert len(tools) == 17
        await client.call_tool("claim_work", {"task": "tax", "paths": ["kept"]})
        await client.call_tool("claim_work", {"task": "tax", "paths": ["x"], "until_merged": False})
        assert room.claimed() == ["kept", "theirs", "x"]
    assert room.claimed() == ["kept", "theirs"]


@pytest.mark.parametrize(
    ("version", "ending"),
    [("2025-06-18", signal.SIGTERM), ("2025-03-26", signal.SIGINT), ("2024-11-05", signal.SIGHUP)],
)
def test_older_clients_are_served_and_a_signal_releases_claims(repo, room, version, ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([SIGNALBOX, "mcp"], cwd=repo.root, env=repo.environ, **pipes) as server:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin)
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"] if "id" in fields else None

        client = {"capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
        hello = send("initialize", id=1, params={"protocolVersion": version, **client})
        assert (hello["protocolVersion"], hello["serverInfo"]["name"]) == (version, "agentmash")
        send("notifications/initialized")
        claim = {"name": "claim_work", "arguments": {"task": "tax", "paths": ["src"]}}
        send("tools/call", id=2, params=claim)
        assert room.claimed() == ["src"]
        server.send_signal(ending)
        assert server.wait(10) == 0
    assert room.claimed() == []
