"""Each client trusts a CA that is in the system's store, and needs no variable for it.

They run where that store is replaced, in a mount namespace of their own.
"""

import json
import ssl
import subprocess
from types import SimpleNamespace

import pytest
from mcp import Client, StdioServerParameters

from edge.client.hook.command import stop_warm_process
from tests.support.checkouts import Developer
from tests.support.hooks import RegisteredAgent
from tests.support.process import SIGNALBOX
from tests.support.server import answer_of, bearer
from tests.support.tls import tls_server

EDIT = {"developer": "bob", "session_id": "s", "event_type": "edit", "file_path": "README.md"}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    home = tmp_path_factory.mktemp("private-ca")
    with tls_server(home) as server, server.issued.client(server.url, server.admin) as http:
        made = answer_of(http.post("/rooms", json={"label": "shop"}))
        answer_of(http.post("/events", json=EDIT, headers=bearer(made["room"])))
        repo = Developer(home).new_repo().join(server.url, made)
        system = ssl.get_default_verify_paths()
        (store := home / "store").mkdir()
        (store / "ca.pem").write_bytes(server.issued.ca.read_bytes())
        subprocess.run(["openssl", "rehash", store], check=True)
        mounting = 'mount --bind "$0" "$1" && shift && exec "$@"'
        yield SimpleNamespace(
            repo=repo,
            trusting=["unshare", "-Urm", "sh", "-c", mounting, str(store), system.openssl_capath],
            here={"cwd": repo.root, "env": repo.environ, "text": True},
            admin={
                "SIGNALBOX_URL": server.url,
                "SIGNALBOX_TOKEN": server.admin["Authorization"][7:],
            },
        )
        stop_warm_process(repo.environ)


def as_admin(team, *command):
    here = team.here | {"env": team.repo.environ | team.admin}
    return subprocess.run(command, capture_output=True, **here)


@pytest.mark.parametrize("line", ["user list", "repo list", "status"])
def test_commands_and_the_agwp_client(team, line):
    ran = as_admin(team, *team.trusting, SIGNALBOX, *line.split(), "--json")
    assert (ran.returncode, ran.stderr) == (0, "")


def test_without_the_ca_a_command_says_where_to_put_it(team):
    refused = as_admin(team, SIGNALBOX, "user", "list")
    assert (refused.returncode, "Add the server's CA" in refused.stderr) == (1, True)


def test_the_hook_in_place_and_in_its_warm_process(team):
    agent = RegisteredAgent(team.repo)
    for session in ("first", "second"):
        asked = agent.payload(session_id=session, files=[{"path": "README.md"}])
        line = [*team.trusting, "sh", "-c", agent.line("pre_edit")]
        assert "bob" in subprocess.check_output(line, input=json.dumps(asked), **team.here)


def test_watch_over_a_websocket(team):
    command = [*team.trusting, SIGNALBOX, "watch"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, **team.here) as watch:
        _heading, state = watch.stderr.readline(), watch.stderr.readline()
        watch.kill()
    assert state == "Live.\n"


async def test_mcp(team):
    program, *arguments = [*team.trusting, SIGNALBOX, "mcp"]
    started = StdioServerParameters(
        command=program, args=arguments, env=team.repo.environ, cwd=team.repo.root
    )
    async with Client(started) as client:
        claimed = await client.call_tool("claim_work", {"task": "tax", "paths": ["src"]})
    assert not claimed.is_error
    assert "Claimed" in claimed.content[0].text
