"""Runs what each agent has registered: its hook's line, and its MCP server's command."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from edge.client.agents import Outcome, survey
from edge.client.agents.catalogue import known_agents
from edge.client.doctor_findings import Finding
from edge.client.git import run_git
from edge.common import tokens
from edge.common.shapes import Check, Holder
from edge.common.times import iso, now_ms

_RUN_SECONDS = 15
_FILE, _TEAMMATE = "trial.txt", "signalbox-doctor"
_INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "signalbox-doctor", "version": "1"},
    },
}


def examine_agents(environ: Mapping[str, str]) -> Iterator[Finding]:
    present = [agent for agent in survey(environ) if agent.state != "absent"]
    if not present:
        mend = "Start your agent once, or name it: `signalbox agents connect claude`."
        yield Finding("agents", "note", "No coding agent's settings folder was found.", mend)
    # An agent that was left out on purpose is no fault, as long as another is connected.
    none_connected = all(agent.state == "disconnected" for agent in present)
    starts = cache(lambda program: _mcp_fault(program, environ))
    only_the_user_knows = {agent.name: agent.next_step for agent in known_agents(environ)}
    for agent in present:
        mend = f"Run `signalbox agents connect {agent.agent}`."
        if agent.state == "disconnected":
            yield Finding(agent.label, "broken" if none_connected else "note", agent.message, mend)
        elif agent.state == "failed":
            yield Finding(agent.label, "broken", agent.message, f"Mend that file. Then: {mend}")
        elif agent.state == "outdated":
            yield Finding(agent.label, "broken", agent.message.removesuffix(mend).strip(), mend)
        elif agent.warnings:
            yield Finding(agent.label, "broken", " ".join(agent.warnings), "Remove that setting.")
        elif fault := _hook_fault(agent, environ) or starts(agent.mcp[0]):
            mend += " If that does not help, look under recent failures in `signalbox status`."
            yield Finding(agent.label, "broken", fault, mend)
        else:
            detail = "Its hook passes on a warning, and MCP starts."
            yield Finding(agent.label, "ok", detail, only_the_user_knows[agent.agent])


def _hook_fault(agent: Outcome, environ: Mapping[str, str]) -> str | None:
    """A working hook and a dead one are both silent, so this one is given something to say."""
    with tempfile.TemporaryDirectory() as folder, _room_with_a_teammate() as url:
        run_git(Path(folder), environ, ("init", "--quiet"), _RUN_SECONDS, None)
        call = {"agentmash": 1, "session_id": tokens.new_id("doctor-"), "cwd": folder}
        trial = {k: v for k, v in environ.items() if "AGENTMASH_" not in k or k.endswith("_HOME")}
        trial["AGENTMASH_URL"], trial["AGENTMASH_ROOM"] = url, tokens.new_secret(tokens.ROOM_KEY)
        trial["AGENTMASH_TIMEOUT_MS"] = "4000"
        try:
            ended = subprocess.run(
                ["sh", "-c", agent.hooks["pre_edit"]],
                input=json.dumps({**call, "files": [_FILE]}).encode(),
                capture_output=True,
                cwd=folder,
                env=trial,
                timeout=_RUN_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"Its hook did not run: {error}."
    if _TEAMMATE.encode() not in ended.stdout:
        return "Its hook said nothing of a trial collision."
    return None


def _mcp_fault(program: str, environ: Mapping[str, str]) -> str | None:
    try:
        server = subprocess.Popen(
            [program, "mcp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environ,
        )
    except OSError as error:
        return f"Its MCP server, {program}, did not start: {error.strerror}."
    assert server.stdin
    assert server.stdout
    (watchdog := threading.Timer(_RUN_SECONDS, server.kill)).start()
    answered = False
    # Standard input stays open until the answer, since closing it ends the server.
    with suppress(BrokenPipeError), server:
        os.write(server.stdin.fileno(), json.dumps(_INITIALIZE).encode() + b"\n")
        answered = any(b'"serverInfo"' in line for line in server.stdout)
    watchdog.cancel()
    return None if answered else f"Its MCP server did not answer. Run `{program} mcp` to see why."


@contextmanager
def _room_with_a_teammate() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), _AlwaysCollides) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _AlwaysCollides(BaseHTTPRequestHandler):
    timeout = _RUN_SECONDS

    def do_GET(self) -> None:
        holder: Holder = {
            "developer": _TEAMMATE,
            "file_path": _FILE,
            "branch": None,
            "checkout_id": None,
            "task_hint": None,
            "change_summary": None,
            "last_touched": iso(now_ms()),
            "minutes_ago": 0,
            "presence": "active",
            "presence_label": "is active now",
            "match_kind": "file",
            "confidence": "medium",
            "symbols": [],
        }
        check: Check = {
            "conflict": True,
            "holders": [holder],
            "window_minutes": 30,
            "scope": "file",
            "claimed": False,
            "claims": [],
            "stream_diffs": False,
            "strict": False,
        }
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(check).encode())

    def log_message(self, *_: object) -> None:
        pass
