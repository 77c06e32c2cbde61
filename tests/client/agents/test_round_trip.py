"""Settings in any layout: connecting only inserts, and disconnecting gives the bytes back."""

import json
import random
import re
import tomllib

import pytest

from edge.client.agents.catalogue import known_agents
from edge.client.agents.entries import Wanted
from edge.client.agents.json_entries import JsonEntries
from edge.client.agents.jsonc import Document
from edge.client.agents.toml_entries import TomlEntries
from edge.client.agents.traces import Traces
from edge.client.hook.arguments import EVENTS
from edge.client.hook.command import registered_command

AWKWARD = ["a // b", "/* c */", ",]", '"}', "\\", "é 日本", "[mcp_servers.agentmash]", ""]


def wanted_by(agent, environ, program="/opt/bin/signalbox", moved_home=None):
    hooks = {event: registered_command(environ, event, agent.name) for event in EVENTS}
    return Wanted(hooks, [program, "mcp", "--client", agent.name], moved_home)


def some(rng, members):
    return dict(rng.sample(sorted(members.items()), rng.randint(0, len(members))))


def random_settings(rng):
    def groups():
        handler = {"type": "command", "command": rng.choice(AWKWARD)}
        return [{"hooks": [handler] * rng.randint(0, 2)} for _ in range(rng.randint(0, 2))]

    def servers():
        return some(rng, {"docs": {"command": "docs", "args": AWKWARD}, "other": {}})

    events = ["PreToolUse", "preToolUse", "BeforeTool", "SessionEnd", "stop", "Notification"]
    hooks = some(rng, {name: groups() for name in events})
    return some(
        rng, {"hooks": hooks, "mcpServers": servers(), "mcp": servers(), "version": 1, "n": 1.5}
    )


def typed(rng, value, newline, noise):
    """`value` as JSON, with white space and comments between any two tokens."""

    def gap():
        pieces = ["", " ", "\t", newline, f"{newline}  ", "/* , ] */", f" // it's \"x, {newline}"]
        return "".join(rng.choice(pieces[:noise]) for _ in range(rng.randint(0, 2)))

    def spell(value):
        if isinstance(value, dict):
            items = [f"{spell(key)}:{spell(item)}" for key, item in value.items()]
        elif isinstance(value, list):
            items = [spell(item) for item in value]
        else:
            return gap() + json.dumps(value, ensure_ascii=rng.random() < 0.5) + gap()
        comma = "," if items and noise > 5 and rng.random() < 0.3 else ""
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        return gap() + opening + ",".join(items) + comma + gap() + closing + gap()

    return spell(value)


def is_within(old, new):
    if isinstance(old, dict):
        return all(is_within(item, new[key]) for key, item in old.items())
    return new[: len(old)] == old if isinstance(old, list) else old == new


def is_subsequence(old, new):
    remaining = iter(new)
    return all(character in remaining for character in old)


@pytest.mark.parametrize("seed", range(4))
def test_json_comes_back_byte_for_byte(seed, environ):
    rng = random.Random(seed)
    files = [
        (entries, wanted_by(agent, environ), wanted_by(agent, {"HOME": "/new"}, "/x/signalbox"))
        for agent in known_agents(environ)
        for entries in agent.files
        if isinstance(entries, JsonEntries) and not entries.is_own_file
    ]
    for _ in range(100):
        entries, wanted, moved = rng.choice(files)
        settings, newline = random_settings(rng), rng.choice(["\n", "\r\n"])
        original = typed(rng, settings, newline, noise=rng.choice([1, 5, 7, 7]))
        if rng.random() < 0.25:
            original = json.dumps(settings, indent=rng.choice([2, 4, "\t"])).replace("\n", newline)
        assert Document(original).value == settings
        traces = Traces()

        connected = entries.add(original, wanted, traces)

        assert is_within(settings, Document(connected).value)
        assert is_subsequence("".join(original.split()), connected)
        assert Document(connected).is_strict == Document(original).is_strict
        assert "\r\n" not in original or not re.search(r"(?<!\r)\n", connected)
        found = entries.find(connected)
        assert found.hooks == (wanted.hooks if entries.hooks else {})
        assert found.server == (wanted.server if entries.server else ())
        assert entries.add(connected, wanted, traces) == connected
        assert entries.remove(entries.add(connected, moved, traces), traces) == original


def test_deleting_any_item_keeps_the_others_and_every_comment():
    rng = random.Random(7)
    for _ in range(1000):
        numbers = list(range(rng.randint(1, 4)))
        document = Document(text := typed(rng, numbers, rng.choice(["\n", "\r\n"]), noise=7))
        document.delete((numbers.pop(rng.randrange(len(numbers))),))
        assert document.value == numbers
        assert [document.text.count(mark) for mark in ("// it", "/* ,")] == [
            text.count(mark) for mark in ("// it", "/* ,")
        ]


TOML_TOPS = [
    "",
    'model   = "m"  # why\n',
    "mcp_servers = {}\n",
    "mcp_servers = { inline = { command = 'x' } }\n",
    'mcp_servers.dotted.command = "x"\n',
    'notes = """\nmcp_servers = {\n"""\n',
]
TOML_TABLES = [
    "[mcp_servers.docs]\ncommand = 'docs'\nargs = [\n  'a', # first\n]\n",
    '  [ "mcp_servers" . other ]\n  command = "é"\n',
    '[projects."/src/shop"]\ntrust_level = "trusted"\n',
    "[[a.list]]\nn = 0x10\n[b]\n[[a.list]]\nn = 1_000\n",
    "# a closing remark\n",
    "\n\n",
]


def test_toml_comes_back_byte_for_byte(environ):
    rng = random.Random(1)
    agent = known_agents(environ)[1]
    entries = TomlEntries(agent.folder / "config.toml")
    for _ in range(150):
        top = rng.choice(TOML_TOPS)
        tables = TOML_TABLES[2:] if top.startswith("mcp_servers =") else TOML_TABLES
        original = top + "".join(rng.sample(tables, rng.randint(0, 4)))
        original = original.removesuffix(rng.choice(["", "\n"]))
        original = original.replace("\n", rng.choice(["\n", "\r\n"]))
        wanted, moved = (
            wanted_by(agent, environ, program, rng.choice([None, f"{program}-home"]))
            for program in ("/opt/signalbox", 'C:\\a "b"\\signalbox.exe')
        )

        connected = entries.add(original, wanted, Traces())
        updated = entries.add(connected, moved, Traces())

        assert is_within(tomllib.loads(original), tomllib.loads(connected))
        assert entries.add(connected, wanted, Traces()) == connected
        entry = tomllib.loads(updated)["mcp_servers"]["agentmash"]
        assert [entry["command"], *entry["args"]] == moved.server
        assert entry.get("env", {}).get("AGENTMASH_HOME") == moved.moved_home
        assert entries.remove(connected, Traces()) == original
        assert entries.remove(updated, Traces()) == original
