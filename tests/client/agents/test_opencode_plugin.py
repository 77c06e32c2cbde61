"""The plugin under Node, called as OpenCode calls it."""

import json
import shlex
import shutil
import subprocess

import pytest

from edge.client.agents import connect
from edge.client.agents.entries import Wanted
from edge.client.agents.plugin_entries import PluginEntries
from edge.client.agents.traces import Traces
from edge.client.hook.arguments import EVENTS

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

PRELUDE = """
import * as exported from "./plugin.mjs";
const seen = [];
const client = { tui: { showToast: async ({ body }) => seen.push(body.message) } };
const [start, ...others] = Object.values(exported);
if (others.length) throw new Error("OpenCode would call every export");
const hooks = await start({ directory: process.cwd(), client });
const emit = (type, properties) => hooks.event({ event: { type, properties } });
async function useTool(tool, args, sessionID = "s") {
  const [input, output] = [{ tool, sessionID, callID: "c" }, { output: "done" }];
  try {
    await hooks["tool.execute.before"](input, { args });
  } catch (error) {
    return seen.push(`denied: ${error.message}`);
  }
  await hooks["tool.execute.after"]({ ...input, args }, output);
  seen.push(output.output);
}
const WRITE = ["write", { filePath: "a.py", content: "x".repeat(200_000) }];
"""


@pytest.fixture
def node(home, environ):
    def run(plugin, script):
        (home / "plugin.mjs").write_text(plugin)
        (home / "main.mjs").write_text(f"{PRELUDE}{script}\nconsole.log(JSON.stringify(seen));")
        ran = subprocess.run(
            [shutil.which("node"), "main.mjs"],
            cwd=home,
            env={**environ, "PATH": "/usr/bin:/bin"},
            capture_output=True,
            timeout=20,
        )
        assert (ran.returncode, ran.stderr) == (0, b"")
        return json.loads(ran.stdout)

    return run


def plugin_with(**answers):
    """Each event's command logs what it was sent, unless `answers` gives another command."""
    commands = {e: answers.get(e, f"echo {e} >> sent; cat >> sent; echo >> sent") for e in EVENTS}
    return PluginEntries(None).add(None, Wanted(commands, [], None), Traces())


def saying(action, text):
    return f"printf %s {shlex.quote(json.dumps({'action': action, 'text': text}))}"


def sent(home):
    lines = (home / "sent").read_text().splitlines()
    return list(zip(lines[::2], map(json.loads, lines[1::2]), strict=True))


def test_tools_that_write_are_sent_in_the_normalized_form(node, home):
    node(
        plugin_with(post_edit="true"),
        """
        await useTool("read", { filePath: "a.py" });
        const replaceAll = true;
        await useTool("edit", { filePath: "é.py", oldString: "a", newString: "", replaceAll });
        await useTool("edit", { filePath: "b.py", oldString: "", newString: "new" });
        await useTool("apply_patch", { patchText: "*** Begin Patch" });
        await useTool("bash", { command: "rm x", workdir: "src" });
        """,
    )
    common = {"agentmash": 1, "session_id": "s", "cwd": str(home), "tool": "edit"}
    assert [call for _, call in sent(home)] == [
        {**common, "files": [{"path": "é.py", "before": "a", "after": "", "replace_all": True}]},
        {**common, "files": [{"path": "b.py", "after": "new"}]},
        {**common, "tool": "apply_patch", "patch": "*** Begin Patch"},
        {**common, "tool": "bash", "command": "rm x", "cwd": str(home / "src")},
    ]


def test_a_denial_is_thrown_and_a_note_joins_the_result(node):
    script = "await useTool(...WRITE);"
    assert node(plugin_with(pre_edit=saying("deny", "Bo is here")), script) == [
        "denied: Bo is here"
    ]
    assert node(plugin_with(pre_edit=saying("advise", "Bo é")), script) == ["done\n\nBo é"]


@pytest.mark.parametrize("command", ["no-such-program", "exit 2", "echo '{'", "echo null"])
def test_a_broken_hook_blocks_nothing(command, node):
    script = 'await useTool(...WRITE); await useTool("edit", undefined); await emit("x", null);'
    assert node(plugin_with(pre_edit=command, post_edit=command), script) == ["done", "done"]


def test_a_hook_that_hangs_is_ended(node):
    hurry = "const wait = setTimeout; globalThis.setTimeout = (run, ms) => wait(run, ms / 50);"
    plugin = plugin_with(pre_edit="exec sleep 60", post_edit="true")
    assert node(plugin, f"{hurry} await useTool(...WRITE);") == ["done"]


CHAT = """
await emit("session.created", { info: { id: "s" } });
const parts = [
  { id: "p1", type: "text", text: "Add tax" },
  { id: "p2", type: "text", text: "a file's contents", synthetic: true },
];
await hooks["chat.message"]({ sessionID: "s" }, { message: { id: "m" }, parts });
seen.push(...parts.slice(2));
"""


def test_a_subagent_belongs_to_its_parents_session_which_ends_once(node, home):
    node(
        plugin_with(post_edit="true"),
        CHAT
        + """
        await emit("session.created", { info: { id: "child", parentID: "s" } });
        await hooks["chat.message"]({ sessionID: "child" }, { message: { id: "m" }, parts });
        await useTool(...WRITE, "child");
        await emit("session.idle", { sessionID: "child" });
        await emit("session.idle", { sessionID: "s" });
        await hooks.dispose();
        await hooks.dispose();
        """,
    )
    assert [(e, c["session_id"], c.get("agent_id"), c.get("prompt")) for e, c in sent(home)] == [
        ("session_start", "s", None, None),
        ("prompt", "s", None, "Add tax"),
        ("pre_edit", "s", "child", None),
        ("stop", "s", None, None),
        ("session_end", "s", None, None),
    ]


def test_the_heads_up_goes_to_the_model_and_the_stop_note_to_the_person(node):
    plugin = plugin_with(session_start=saying("advise", "Bo is in"), stop=saying("advise", "Lap"))
    part, toast = node(plugin, CHAT + 'await emit("session.idle", { sessionID: "s" });')
    assert (part["text"], part["synthetic"], part["messageID"]) == ("Bo is in", True, "m")
    assert toast == "Lap"


def test_the_installed_plugin_blocks_nothing_once_the_launcher_is_gone(node, home, environ):
    connect(environ, ["opencode"])
    shutil.rmtree(home / ".agentmash")
    plugin = (home / ".config/opencode/plugin/signalbox.js").read_text()
    assert node(plugin, "await useTool(...WRITE);") == ["done"]
