"""The agents that can be connected: where each keeps its settings, and in what shape."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from edge.client.agents.entries import Entries
from edge.client.agents.json_entries import Hooks, JsonEntries, Server, Trigger
from edge.client.agents.plugin_entries import PluginEntries
from edge.client.agents.toml_entries import TomlEntries
from edge.client.hook.arguments import EVENTS

# In the order of EVENTS.
_USUAL_NAMES = "PreToolUse PostToolUse UserPromptSubmit SessionStart Stop SessionEnd"
_GEMINI_NAMES = "BeforeTool AfterTool BeforeAgent SessionStart AfterAgent SessionEnd"
_CURSOR_NAMES = "preToolUse postToolUse beforeSubmitPrompt sessionStart stop sessionEnd"
_TIMEOUT = 5  # seconds; the hook ends itself within 4.5


class Agent(NamedTuple):
    name: str  # also its client id and its dialect
    label: str
    folder: Path
    files: tuple[Entries, ...]
    next_step: str = ""  # what only the user can do
    input_format: str | None = None
    former_files: tuple[Entries, ...] = ()  # where an earlier run may have put our entries


def known_agents(environ: Mapping[str, str]) -> list[Agent]:
    home = Path(environ.get("HOME") or Path.home())

    def folder(variable: str, default: Path) -> Path:
        return Path(environ.get(variable) or default).absolute()

    return [
        _claude(folder("CLAUDE_CONFIG_DIR", home / ".claude"), folder("CLAUDE_CONFIG_DIR", home)),
        _codex(folder("CODEX_HOME", home / ".codex")),
        _cursor(home / ".cursor"),
        _gemini(folder("GEMINI_CLI_HOME", home) / ".gemini"),
        _copilot(folder("COPILOT_HOME", home / ".copilot")),
        _opencode(folder("XDG_CONFIG_HOME", home / ".config") / "opencode"),
        _qwen(folder("QWEN_HOME", home / ".qwen")),
    ]


def _triggers(names: str, tools: str, **fields: object) -> tuple[Trigger, ...]:
    return tuple(
        Trigger(event, name, fields, tools if event.endswith("_edit") else None)
        for event, name in zip(EVENTS, names.split(), strict=True)
    )


def _claude(folder: Path, state_folder: Path) -> Agent:
    tools = "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell"
    hooks = Hooks("claude", _triggers(_USUAL_NAMES, tools, type="command", timeout=_TIMEOUT))
    files = (
        JsonEntries(folder / "settings.json", hooks),
        JsonEntries(state_folder / ".claude.json", server=Server()),
    )
    return Agent("claude", "Claude Code", folder, files)


def _codex(folder: Path) -> Agent:
    *others, end = _triggers(_USUAL_NAMES, "^(apply_patch|Bash)$", type="command", timeout=_TIMEOUT)
    end = end._replace(fields={**end.fields, "timeout": 3})  # the most that Codex allows there
    files = (
        JsonEntries(folder / "hooks.json", Hooks("codex", (*others, end))),
        TomlEntries(folder / "config.toml"),
    )
    next_step = "Codex skips new hooks until you approve them: run /hooks there."
    return Agent("codex", "Codex", folder, files, next_step)


def _cursor(folder: Path) -> Agent:
    before, *others = _triggers(_CURSOR_NAMES, "Write|Delete|Shell", timeout=_TIMEOUT)
    # Cursor's only neutral answer is `allow`, which must never stand in for approving a command.
    hooks = Hooks("cursor", (before._replace(matcher="Write|Delete"), *others), is_grouped=False)
    files = (
        JsonEntries(folder / "hooks.json", hooks),
        JsonEntries(folder / "mcp.json", server=Server()),
    )
    return Agent("cursor", "Cursor", folder, files)


def _gemini(folder: Path) -> Agent:
    tools = "^(write_file|replace|run_shell_command)$"
    hooks = Hooks(
        "gemini", _triggers(_GEMINI_NAMES, tools, type="command", timeout=_TIMEOUT * 1000)
    )
    settings = JsonEntries(folder / "settings.json", hooks, Server(), allows_comments=True)
    next_step = "Gemini CLI runs hooks only in folders that you have trusted."
    return Agent("gemini", "Gemini CLI", folder, (settings,), next_step)


def _copilot(folder: Path) -> Agent:
    tools = "Edit|Write|Create|Bash|edit|create|str_replace_editor|apply_patch|bash|powershell"
    triggers = _triggers(_USUAL_NAMES, tools, type="command", timeoutSec=_TIMEOUT)
    hooks = Hooks("copilot", triggers, is_grouped=False)
    server = Server(fields={"type": "local", "tools": ["*"]})
    files = (
        JsonEntries(folder / "hooks" / "signalbox.json", hooks, is_own_file=True),
        JsonEntries(folder / "mcp-config.json", server=server),
    )
    return Agent("copilot", "Copilot CLI", folder, files)


def _opencode(folder: Path) -> Agent:
    choices = [folder / name for name in ("opencode.jsonc", "opencode.json", "config.json")]
    settings = next((path for path in choices if os.path.lexists(path)), choices[1])
    server = Server("mcp", {"type": "local", "enabled": True}, is_one_list=True)
    files = (
        PluginEntries(folder / "plugin" / "signalbox.js"),
        JsonEntries(settings, server=server, allows_comments=True),
    )
    next_step = (
        "With no npm registry in reach, start OpenCode with npm_config_offline=true, "
        "or it waits about a minute before it loads a plugin."
    )
    # One of these may be a link to the file in use.
    former = [path for path in choices if os.path.realpath(path) != os.path.realpath(settings)]
    former_files = tuple(JsonEntries(path, server=server) for path in former)
    return Agent("opencode", "OpenCode", folder, files, next_step, "normalized", former_files)


def _qwen(folder: Path) -> Agent:
    tools = "^(edit|replace|write_file|notebook_edit|run_shell_command)$"
    # Every version reads 1000 or more as milliseconds.
    hooks = Hooks("qwen", _triggers(_USUAL_NAMES, tools, type="command", timeout=_TIMEOUT * 1000))
    settings = JsonEntries(folder / "settings.json", hooks, Server(), allows_comments=True)
    return Agent("qwen", "Qwen Code", folder, (settings,))
