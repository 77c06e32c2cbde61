"""Gives each ready task to an agent, and clears up after those that fail. It is a delegator."""

import json
import queue
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edge.client.agwp import AgwpError, Client
from edge.client.keys import create_key
from tests.demo import shop
from tests.demo.stage import REPO

AGENTS = ("wren", "finch", "heron", "swift", "crane", "raven", "stork", "egret")
_GUIDE = Path(__file__).parents[2] / "docs/writing-an-agent.md"
_PATIENCE_SECONDS = 180


class Worker(NamedTuple):
    agent: str
    task: str  # its name in the shop
    run: dict
    token: str
    process: subprocess.Popen


class Orchestrator:
    def __init__(self, stage, say, narrate):
        self._stage, self._say, self._narrate = stage, say, narrate
        self.client = Client(stage.url, stage.orchestrator_token, repo=REPO)
        self.task_ids, self.public_keys, self.workers = {}, {}, []
        self.killed, self.waited, self.last_words = None, [], {}
        self._idle, self._busy, self._held_back = list(AGENTS), {}, []
        self._seen = 0
        self._inbox = queue.SimpleQueue()  # of calls, which the main thread makes

    def run(self):
        events = self.client.events()
        self._prepare()
        threading.Thread(target=self._follow, args=(events,), daemon=True).start()
        self._hand_out()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._busy or self._seen < self.client.call("Event.Replay", limit=1)["latest_seq"]:
            self._stage.require_services()
            assert time.monotonic() < deadline, f"still at work: {list(self._busy)}"
            with suppress(queue.Empty):
                self._inbox.get(timeout=1)()

    def _prepare(self):
        folder = self._stage.folder
        example = re.search(r"```python\n(.*?)```", _GUIDE.read_text(), re.DOTALL)[1]
        (folder / "agent.py").write_text(example)
        shutil.copy(Path(__file__).with_name("model.py"), folder)
        for agent in AGENTS:
            key = self.public_keys[agent] = create_key(folder / f"{agent}.key").public_key
            self.client.call("Agent.Register", name=agent, public_key=key)
        for name, task in shop.TASKS.items():
            self.task_ids[name] = self.client.call(
                "Agent.CreateTask",
                title=task.title,
                description=json.dumps(added := shop.additions(name)),
                scope=list(added),
                depends_on=[self.task_ids[earlier] for earlier in task.after],
            )["id"]
        self._say("orchestrator", f"registered {len(AGENTS)} agents and {len(shop.TASKS)} tasks")

    def _hand_out(self):
        ready = {task["id"] for task in self.client.each("Agent.ListTasks", ready_only=True)}
        # A refused task opens as its run ends, a moment before its agent's exit is seen.
        in_hand = {worker.task for worker in self._busy.values()}
        for name, task_id in self.task_ids.items():
            if task_id in ready and name not in in_hand and self._idle:
                self._start(self._idle.pop(0), name)

    def _start(self, agent, task):
        run = self.client.call("Agent.StartRun", agent=agent, task_id=self.task_ids[task])
        scope = {"repos": [REPO], "run_id": run["run_id"]}
        token = self.client.call("Admin.MintCredential", subject=f"agent:{agent}", scope=scope)
        folder = self._stage.folder
        process = self._stage.start(
            [sys.executable, folder / "agent.py", REPO],
            {"SIGNALBOX_TOKEN": token["token"], "SIGNALBOX_KEY_FILE": str(folder / f"{agent}.key")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
        )
        worker = self._busy[run["identity"]] = Worker(agent, task, run, token["token"], process)
        self.workers.append(worker)
        threading.Thread(target=self._listen, args=(worker,), daemon=True).start()

    def _follow(self, events):
        with suppress(AgwpError, RuntimeError):  # the client is closed at the end
            for event in events:
                self._inbox.put(partial(self._on_event, event))

    def _listen(self, worker):
        with suppress(ValueError):  # likewise the pipe
            for line in worker.process.stdout:
                self._inbox.put(partial(self._on_line, worker, line.strip()))
        self._inbox.put(partial(self._on_exit, worker, worker.process.wait()))

    def _on_event(self, event):
        self._narrate(event)
        self._seen = event["seq"]
        holder = self._busy.get(event["payload"]["details"].get("holder"))
        if event["topic"] == "lease.expire" and holder and self._is_dead_and_holds_nothing(holder):
            ending = {"status": "failed", "summary": "Its process died.", "give_back_task": True}
            self.client.call("Agent.Complete", run_id=holder.run["run_id"], **ending)
            self._say("orchestrator", f"ended the run of {holder.agent}, and reopened its task")
            del self._busy[holder.run["identity"]]
        if event["topic"] in ("task.finish", "lease.expire"):
            self._hand_out()

    def _is_dead_and_holds_nothing(self, worker):
        holders = {one["holder"] for one in self.client.each("Agent.ListLeases", active_only=True)}
        return worker.process.poll() is not None and worker.run["identity"] not in holders

    def _on_exit(self, worker, status):
        if worker is self.killed:
            return  # nobody is told, so that its leases have to end by themselves
        if status:
            why = self.last_words.get(worker.task, "")
            assert why.startswith("denied"), f"{worker.agent} ended with {status}: {why}"
            self.client.call("Agent.FinishTask", id=worker.run["task_id"], state="cancelled")
        del self._busy[worker.run["identity"]]
        self._idle.append(worker.agent)
        self._hand_out()

    def _on_line(self, worker, line):
        """Directs the two scenes that would otherwise depend on luck."""
        self.last_words[worker.task] = line
        if line.startswith("waiting: "):
            self.waited.append((worker, line))
            holder = re.search(r"agent:(\w+)", line)[1]
            self._say(
                worker.agent, f"wants {shop.TASKS[worker.task].path} too, and waits for {holder}"
            )
        elif line != "thinking":
            return
        elif worker.task == shop.INTERRUPTED and not self.killed:
            self.killed = worker
            worker.process.kill()
            self._say(worker.agent, "is KILLED, with its leases held", "red")
        else:
            self._held_back.append(worker)
        for one in [w for w in self._held_back if self.waited or w.task not in shop.SHARING_A_FILE]:
            self._held_back.remove(one)
            print(file=one.process.stdin)
