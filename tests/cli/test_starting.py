"""What a command loads, which is most of the time that it takes."""

import re

import pytest

from edge.cli.main import signalbox
from tests.support.process import run_signalbox

SERVERS = {"cryptography", "mcp", "pydantic", "trio"}


def loaded_by(home, *words):
    # Outside a clone, these commands stop before they call that address.
    given = {"PYTHONVERBOSE": "1", "SIGNALBOX_URL": "http://127.0.0.1:0", "SIGNALBOX_TOKEN": "t"}
    return set(re.findall(r"(?m)^import '([\w.]+)'", run_signalbox(home, *words, **given).stderr))


@pytest.mark.parametrize("words", ["--help", "task list --help", "git-credential helper get"])
def test_what_makes_no_call_loads_no_client(tmp_path, words):
    loaded = loaded_by(tmp_path, *words.split())
    assert "click" in loaded
    assert not loaded & {"httpx", "google.protobuf", *SERVERS}


@pytest.mark.parametrize("words", ["task list", "status"])
def test_a_plain_call_loads_only_what_it_uses(tmp_path, words):
    loaded = loaded_by(tmp_path, *words.split())
    assert "httpcore" in loaded
    assert not loaded & {"edge.cli.proposal", "anyio", "h2", "pygments", "rich.console", *SERVERS}


def test_each_command_is_listed_under_its_own_name():
    assert [command.name for command in signalbox.commands.values()] == list(signalbox.commands)
    assert "audit" in signalbox.commands["room"].commands


def test_a_misspelt_command_is_named(tmp_path):
    ended = run_signalbox(tmp_path, "stauts")
    assert (ended.returncode, "No such command 'stauts'" in ended.stderr) == (2, True)
