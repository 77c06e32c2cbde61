"""From an empty server to a team that is signed in, by the commands alone."""

import json
import re
import subprocess

import httpx
import pytest

from tests.support.process import SIGNALBOX, clean_environment, run_signalbox, server_process
from tests.support.server import bearer

PASSWORD = "correct horse battery"
CHEAP_HASHES = {"SIGNALBOX_ACCOUNTS__ARGON2_MEMORY_MIB": "1"}


class Terminal:
    def __init__(self, home):
        self.home = home
        home.mkdir(exist_ok=True)

    def __call__(self, line, stdin="", **variables):
        result = run_signalbox(self.home, *line.split(), stdin=stdin, **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def fails(self, line, stdin="", **variables):
        result = run_signalbox(self.home, *line.split(), stdin=stdin, **variables)
        assert (result.returncode != 0, "Traceback" in result.stderr) == (True, False)
        return result.stderr


@pytest.fixture
def server(tmp_path):
    with server_process(tmp_path, **CHEAP_HASHES) as server:
        yield server


@pytest.fixture
def host(server):
    return Terminal(server.home)


@pytest.fixture
def laptop(server, host):
    host("user add alice --admin --password-stdin", f"\ufeff{PASSWORD}\r\n")
    laptop = Terminal(server.home / "laptop")
    laptop(f"login --server {server.url}/ --user alice --password-stdin --no-connect", PASSWORD)
    return laptop


def status_of(server, token, path="/api/v1/me"):
    return httpx.get(server.url + path, headers=bearer(token.strip())).status_code


def test_a_sign_in_is_saved_privately_and_goes_only_to_its_own_server(server, laptop, tmp_path):
    file = laptop.home / ".agentmash/user.json"
    saved = json.loads(file.read_text())
    assert (file.stat().st_mode & 0o777, saved["url"], saved["login"]) == (
        0o600,
        server.url,
        "alice",
    )
    assert re.search(r"login +alice\n.*roles +\*:admin", laptop("whoami"), re.DOTALL)

    (elsewhere := tmp_path / "elsewhere").mkdir()
    with server_process(elsewhere) as other:
        assert "signalbox login" in laptop.fails("whoami", SIGNALBOX_URL=other.url)
        assert "route=" not in other.log

    assert "wrong" in laptop.fails("login --user alice --password-stdin", "not the password")
    assert "Signed out" in laptop("logout")
    assert (file.exists(), status_of(server, saved["token"])) == (False, 401)
    assert "was not signed in" in laptop("logout")


def test_a_machine_signs_in_by_a_code(server, host):
    host("user add bob --password-stdin", PASSWORD)
    laptop = Terminal(server.home / "laptop")
    command = [SIGNALBOX, "login", "--server", server.url, "--no-connect"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(command, env=clean_environment(laptop.home), **pipes) as login,
        httpx.Client(follow_redirects=True) as browser,
    ):
        page, code = re.search(r"Open (\S+) .*: (\S+)", login.stderr.readline()).groups()
        browser.post(browser.get(page).url, data={"login": "bob", "password": PASSWORD})
        browser.post(page, data={"code": code}).raise_for_status()
        assert f"Signed in to {server.url} as bob" in login.stdout.read()
    assert "roles.manage" in laptop.fails("user list")


def test_signing_in_connects_the_agents_unless_told_not_to(laptop):
    (laptop.home / ".claude").mkdir()
    for flag, is_connected in [("--no-connect", False), ("", True)]:
        laptop(f"login --user alice --password-stdin {flag}", PASSWORD)
        assert (laptop.home / ".claude/settings.json").exists() == is_connected


def test_accounts(laptop):
    laptop("user add bob --password-stdin", PASSWORD)
    laptop("user passwd bob --password-stdin", "another password")
    laptop("user passwd --password-stdin", f"{PASSWORD}\nher new password\n")
    laptop("user disable bob")
    assert re.search(r"bob +local +yes", laptop("user list"))
    laptop("user enable bob")
    laptop("login --user bob --password-stdin", "another password")
    assert "everywhere" in laptop("logout --all")


def test_personal_tokens(server, laptop):
    token = laptop("token create --name ci-bot --read-only --repo acme/app --expires 30d")
    assert re.fullmatch(r"amp_\w+\n", token)
    laptop("token create --name lasting --expires never")
    lasting, limited = json.loads(laptop("token list --json"))["tokens"]
    assert (lasting["expires_at"], limited["scopes"], limited["repos"]) == (
        None,
        ["read"],
        ["acme/app"],
    )
    assert status_of(server, token) == 200
    laptop("token revoke ci-bot")
    assert status_of(server, token) == 401
    assert "--expires" in laptop.fails("token create --name x --expires soon")


@pytest.mark.parametrize(
    "line",
    [
        "role grant bob admin --repo",
        "credential mint",
        "credential mint agent:bot --run",
        "credential mint agent:bot --ttl",
        "policy show --stream",
        "queue run --watch --repo",
        "runner --repo",
    ],
)
def test_an_unset_variable_widens_nothing(tmp_path, line):
    refused = run_signalbox(tmp_path, *line.split(), "")
    assert (refused.returncode, "must not be empty" in refused.stderr) == (2, True)


def test_roles_and_credentials(server, host):
    host("role grant agent:* writer --repo acme/*")
    assert re.search(r"agent:\* +writer +acme/\*", host("role list"))
    token = host("credential mint agent:bot --repo acme/shop --operation repo.read --ttl 10m")
    assert "acme/*:writer" in host("whoami", SIGNALBOX_TOKEN=token)
    credential_id = re.search(r"(cred_\w+) +agent:bot .*repos=acme/shop", host("credential list"))[
        1
    ]
    host(f"credential revoke {credential_id}")
    assert status_of(server, token, "/v1/whoami") == 401
    host("role revoke agent:* writer --repo acme/*")
    assert re.search(r"role\.revoke +subject=agent:\*", host("audit"))


def test_room_administration(server, laptop):
    old = laptop("room create shop")
    new = laptop("room rotate --grace-minutes 5")
    laptop("room revoke")
    assert [status_of(server, key) for key in (old, new)] == [401, 200]
    laptop("room create other")
    assert "--room" in laptop.fails("room settings")
    laptop("room connect acme/shop --room shop")
    settings = laptop("room settings --room acme/shop --strict --retention-days 3")
    assert re.search(r"strict +yes\nretention_days +3", settings)

    in_room = {"AGENTMASH_ROOM": new.strip()}
    assert laptop("room token create dev", **in_room).startswith("amt_")
    laptop("room token revoke dev", **in_room)
    assert re.search(r"dev +room-key +yes", laptop("room token list", **in_room))
    laptop("room disconnect", **in_room)
    laptop("room purge prompts --yes", **in_room)
    assert "cannot be undone" in laptop.fails("room delete", "n\n", **in_room)
    said = laptop("room delete", "y\n", **in_room)
    assert "room.delete" in laptop(said.partition("signalbox ")[2])


def test_whoever_has_the_data_folder_can_regain_access(server, host):
    first = server.admin["Authorization"].split()[1]
    second = host("bootstrap rotate")
    assert [status_of(server, token, "/users") for token in (first, second)] == [401, 200]
    host("bootstrap disable")
    assert "bootstrap recover" in host.fails("user list")
    host("bootstrap recover")
    assert json.loads(host("user list --json")) == {"users": []}
    assert "No such file" in host.fails("bootstrap recover --data mistyped")
