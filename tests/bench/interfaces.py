"""The same work through each interface: gRPC and MCP against HTTP, commands against `--help`."""

import json
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx
import trio

from edge.common.agwp.methods import METHODS
from tests.bench import servers
from tests.bench.landing import _NO_RATE_LIMIT
from tests.bench.report import Figure, interleaved_medians
from tests.support.checkouts import Developer
from tests.support.grpc_calls import channel_to, stub
from tests.support.hooks import Room
from tests.support.people import PASSWORD
from tests.support.process import SIGNALBOX

ROUNDS, COMMAND_ROUNDS = 30, 7
# Real code, which every machine that runs this has: some 250 lines, and some 3,000.
_SOURCES = {"small": "_core/_asyncgens.py", "large": "_core/_run.py"}
_TASKS_AND_SESSIONS = {"small": 3, "large": 500}
_serial = count()


def measure(folder):
    with servers.signalbox(folder / "server", **_NO_RATE_LIMIT) as server:
        for size in _SOURCES:
            team = Team(server, folder, size)
            with channel_to(server.port) as channel, mcp_session(team.clone) as tool:
                for work, ways in team.work(channel, tool).items():
                    yield from compared(f"{work}, {size}", team, **ways)


def compared(work, team, http, command, grpc=None, mcp=None):
    for name, call, target in (("gRPC", grpc, 2), ("MCP", mcp, 10)):
        if call:
            times = interleaved_medians(ROUNDS, timing(call), timing(http))
            yield Figure(f"{work}: {name}", "ms", *times, "<=", target)
    times = interleaved_medians(COMMAND_ROUNDS, timing(command), timing(lambda: team.run("--help")))
    yield Figure(f"{work}: command", "ms", *times, "<=", 3)


def timing(call):
    def sample():
        started = time.perf_counter()
        call()
        return (time.perf_counter() - started) * 1000

    return sample


class Team:
    """A hosted repository with tasks, its room with teammates at work, and one signed-in clone."""

    def __init__(self, server, folder, size):
        self.name, self.admin = f"acme/{size}", server.admin
        self.api = httpx.Client(base_url=f"{server.url}/v1/repos", headers=server.admin)
        self.api.post(f"{server.url}/v1/repos", json={"name": self.name}).raise_for_status()
        self.room = Room(server)
        code = (Path(trio.__file__).parent / _SOURCES[size]).read_text()
        self.clone = Developer(folder, size).new_repo(files={"run.py": code})
        self.clone.git("remote", "add", "origin", f"{server.url}/git/{self.name}.git")
        self.room.join(self.clone)
        self._sign_in(server, size)
        for number in range(_TASKS_AND_SESSIONS[size]):
            self._add_task()
            path = f"part{number}.py" if number % 50 else "run.py"
            self.room.edit_by(f"dev{number % 40}", path, session_id=f"s{number}", task_hint="tax")

    def work(self, channel, tool):
        def grpc(name, **fields):
            method, metadata = METHODS[name], [("authorization", self.admin["Authorization"])]
            call = stub(channel, method)
            return lambda: call(method.request(repo=self.name, **fields), metadata=metadata)

        def get(client, path, **query):
            return lambda: client.get(path, params=query).raise_for_status().json()

        room = self.room.http
        return {
            "Check": {
                "http": get(room, "/check", file_path="run.py", developer="me", memory=1, hosted=1),
                "mcp": lambda: tool("check_before_edit", "run.py", path="run.py"),
                "command": lambda: self.run("check", "run.py"),
            },
            "Who is at work": {
                "http": get(room, "/activity", minutes=60),
                "mcp": lambda: tool("who_is_working_on_what", "dev"),
                "command": lambda: self.run("status"),
            },
            "List tasks": {
                "http": get(self.api, f"/{self.name}/tasks", page_size=100),
                "grpc": grpc("Agent.ListTasks", page_size=100),
                "mcp": lambda: tool("list_tasks", "Round the totals"),
                "command": lambda: self.run("task", "list"),
            },
            "Add a task": {
                "http": self._add_task,
                "grpc": grpc("Agent.CreateTask", title="Round the totals"),
                "command": lambda: self.run("task", "create", "Round the totals"),
            },
        }

    def run(self, *arguments, stdin=b""):
        place = {"cwd": self.clone.root, "env": self.clone.environ, "input": stdin}
        ended = subprocess.run([SIGNALBOX, *arguments], **place, capture_output=True)
        assert ended.returncode == 0, ended.stderr

    def _add_task(self):
        self.api.post(f"/{self.name}/tasks", json={"title": "Round the totals"}).raise_for_status()

    def _sign_in(self, server, login):
        person = {"login": login, "password": PASSWORD}
        role = {"subject": f"user:{login}", "role": "admin"}
        for path, body in (("/users", person), ("/v1/roles", role)):
            self.api.post(server.url + path, json=body).raise_for_status()
        flags = "--server", server.url, "--user", login, "--password-stdin", "--no-connect"
        self.run("login", *flags, stdin=PASSWORD.encode())


@contextmanager
def mcp_session(clone):
    """Gives a function that calls a tool, and checks that its answer holds a text."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([SIGNALBOX, "mcp"], cwd=clone.root, env=clone.environ, **pipes) as mcp:

        def send(method, **fields):
            message = json.dumps({"jsonrpc": "2.0", "method": method, **fields})
            print(message, file=mcp.stdin, flush=True)
            return json.loads(mcp.stdout.readline())["result"] if "id" in fields else None

        def tool(name, holds, **arguments):
            answer = send(
                "tools/call", id=next(_serial), params={"name": name, "arguments": arguments}
            )
            assert not answer.get("isError"), answer
            assert holds in answer["content"][0]["text"], answer

        client = {"capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        send("initialize", id=next(_serial), params={"protocolVersion": "2025-06-18", **client})
        send("notifications/initialized")
        yield tool
