"""Connects, disconnects and surveys agents. One file's trouble never stops the other files."""

import os
import shutil
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from edge.client import installation
from edge.client.agents import settings_file
from edge.client.agents.catalogue import Agent, known_agents
from edge.client.agents.entries import Entries, Wanted
from edge.client.agents.settings_file import LeftAlone
from edge.client.agents.traces import Traces, load_traces, save_traces
from edge.client.home import Home
from edge.client.hook.arguments import EVENTS
from edge.client.hook.command import (
    install_shim,
    is_shim_current,
    registered_command,
    stop_warm_process,
)
from edge.client.hook.contract import Event

State = Literal["absent", "connected", "outdated", "disconnected", "failed"]
# A running agent may save its settings between our reading and our writing.
_ATTEMPTS = 3


class UnknownAgent(ValueError):
    pass


class Outcome(NamedTuple):
    agent: str
    label: str
    state: State
    message: str
    files: tuple[str, ...] = ()
    hooks: Mapping[Event, str] = {}  # the shell lines that are in place
    mcp: tuple[str, ...] = ()  # the server's command line, if it is in place
    warnings: tuple[str, ...] = ()  # the user's own settings that keep ours from working
    changed: bool = False


def connect(environ: Mapping[str, str], only: Iterable[str] = ()) -> list[Outcome]:
    """An agent named in `only` is connected even if it has no settings folder yet."""
    only = tuple(only)
    agents = _chosen(environ, only)
    present = [agent for agent in agents if only or _is_folder(agent.folder)]
    if present:
        install_shim(environ)
    return [_connect(agent, environ) if agent in present else _absent(agent) for agent in agents]


def disconnect(environ: Mapping[str, str], only: Iterable[str] = ()) -> list[Outcome]:
    outcomes = [_disconnect(agent, environ) for agent in _chosen(environ, only)]
    if not any(outcome.hooks for outcome in survey(environ)):
        stop_warm_process(environ)
    return outcomes


def survey(environ: Mapping[str, str], only: Iterable[str] = ()) -> list[Outcome]:
    return [_survey(agent, environ) for agent in _chosen(environ, only)]


def _chosen(environ: Mapping[str, str], only: Iterable[str]) -> list[Agent]:
    agents = {agent.name: agent for agent in known_agents(environ)}
    try:
        return [agents[name] for name in dict.fromkeys(only) or agents]
    except KeyError as error:
        raise UnknownAgent(f"no agent is called {error}; choose from {', '.join(agents)}") from None


def _wanted(agent: Agent, environ: Mapping[str, str]) -> Wanted:
    try:
        hooks = {
            event: registered_command(environ, event, agent.name, input_format=agent.input_format)
            for event in EVENTS
        }
    except ValueError as error:  # the user's own dialect of this name
        raise LeftAlone(str(error)) from None
    folders = (sysconfig.get_path("scripts"), environ.get("PATH", ""))
    if not (program := shutil.which("signalbox", path=os.pathsep.join(filter(None, folders)))):
        raise LeftAlone("the `signalbox` command is not on PATH, so no agent could start it")
    server = [installation.lasting(Path(program).absolute()), "mcp", "--client", agent.name]
    home = str(Home(environ).path.absolute())
    return Wanted(hooks, server, home if environ.get("AGENTMASH_HOME") else None)


def _connect(agent: Agent, environ: Mapping[str, str]) -> Outcome:
    home = Home(environ)
    changed, problems = _each_file(
        agent.files, lambda entries: _add(entries, _wanted(agent, environ), home)
    )
    if not problems:
        _each_file(agent.former_files, lambda entries: _remove(entries, home))
    outcome = _survey(agent, environ)._replace(changed=changed)
    if problems:
        return outcome._replace(state="failed", message=" ".join(problems))
    message = f"Connected. {agent.next_step}".strip() if changed else "Already connected."
    return outcome._replace(message=message)


def _disconnect(agent: Agent, environ: Mapping[str, str]) -> Outcome:
    files = reversed(agent.files + agent.former_files)  # the first one may have made the folder
    changed, problems = _each_file(files, lambda entries: _remove(entries, Home(environ)))
    outcome = _survey(agent, environ)._replace(changed=changed)
    if problems:
        return outcome._replace(state="failed", message=" ".join(problems))
    if outcome.state == "absent" and not changed:
        return outcome
    message = "Disconnected." if changed else "Already disconnected."
    return outcome._replace(state="disconnected", message=message)


def _survey(agent: Agent, environ: Mapping[str, str]) -> Outcome:
    hooks: dict[Event, str] = {}
    server: list[str] = []
    warnings: list[str] = []
    problems: list[str] = []
    is_current = is_shim_current(environ)
    for entries in agent.files:
        with _noting_trouble(entries.path, problems):
            text = settings_file.read(entries.path).text
            found = entries.find(text or "")
            hooks.update(found.hooks)
            server += found.server
            warnings += [f"{entries.path} {obstacle}." for obstacle in found.obstacles]
            is_current &= entries.add(text, _wanted(agent, environ), Traces()) == text
    if not (hooks or server or _is_folder(agent.folder)):
        return _absent(agent)
    mend = f"Run `signalbox agents connect {agent.name}`."
    state: State
    if problems:
        state, message = "failed", " ".join(problems)
    elif is_current:
        state, message = "connected", "Connected."
    elif hooks or server:
        state, message = "outdated", f"Some entries are missing or out of date. {mend}"
    else:
        state, message = "disconnected", "Not connected."
    files = tuple(str(entries.path) for entries in agent.files)
    return Outcome(
        agent.name, agent.label, state, message, files, hooks, tuple(server), tuple(warnings)
    )


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where access is denied)


def _absent(agent: Agent) -> Outcome:
    return Outcome(agent.name, agent.label, "absent", f"Not found: there is no {agent.folder}.")


def _each_file(
    files: Iterable[Entries], change: Callable[[Entries], bool]
) -> tuple[bool, list[str]]:
    changed = False
    problems: list[str] = []
    for entries in files:
        with _noting_trouble(entries.path, problems):
            changed |= change(entries)
    return changed, problems


@contextmanager
def _noting_trouble(path: Path, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except LeftAlone as cause:
        problems.append(f"{path} is left alone: {cause}.")
    except OSError as error:
        where = f" ({error.filename})" if error.filename not in (None, str(path)) else ""
        problems.append(f"{path} is left alone: {error.strerror}{where}.")


def _add(entries: Entries, wanted: Wanted, home: Home) -> bool:
    path = entries.path
    for _ in range(_ATTEMPTS):
        old = settings_file.read(path)
        found = entries.find(old.text or "")
        traces = load_traces(home, path) if found.hooks or found.server else Traces()
        if (text := entries.add(old.text, wanted, traces)) == old.text:
            return False
        if old.text is None:
            traces.made_file = True
            traces.made_folders = [str(folder) for folder in path.parents if not folder.exists()]
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save_traces(home, path, traces)  # first, so that a crash loses no record
        if settings_file.replace(path, old, text):
            return True
    raise LeftAlone("another program keeps changing it")


def _remove(entries: Entries, home: Home) -> bool:
    path = entries.path
    for _ in range(_ATTEMPTS):
        old, traces = settings_file.read(path), load_traces(home, path)
        if old.text is None or (text := entries.remove(old.text, traces)) == old.text:
            return False
        if settings_file.replace(path, old, text):
            save_traces(home, path, Traces())
            for folder in traces.made_folders:
                with suppress(OSError):  # it holds something else by now
                    Path(folder).rmdir()
            return True
    raise LeftAlone("another program keeps changing it")
