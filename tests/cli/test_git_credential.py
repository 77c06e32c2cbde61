import subprocess

import pytest

from edge.client.git_credential import is_for
from edge.client.home import Home, SignIn
from tests.support.checkouts import Developer
from tests.support.process import run_signalbox

URL = "https://box.example.com"


@pytest.fixture
def alice(tmp_path):
    alice = Developer(tmp_path, GIT_TERMINAL_PROMPT="0")
    Home(alice.environ).save_sign_in(SignIn(URL, "amu_secret", "alice"))
    return alice


def git_credential(person, action, request):
    """Asks Git's own machinery, which calls no server."""
    return subprocess.run(
        ["git", "credential", action],
        input=f"{request}\n",
        cwd=person.home,
        env=person.environ,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("server", "protocol", "host", "path", "is_own"),
    [
        (URL, "https", "box.example.com", "git/a/b.git", True),
        (URL, "https", "BOX.example.com:443", None, True),
        (URL, "http", "box.example.com", "git/a/b.git", False),
        (URL, "https", "box.example.com:8443", "git/a/b.git", False),
        (URL, "https", "box.example.com.example.net", "git/a/b.git", False),
        (URL, "https", "box.example.com#.example.net", "git/a/b.git", False),
        (URL, "https", "", "git/a/b.git", False),
        (URL, "https", "box.example.com", "gitlab/a/b.git", False),
        (URL, "https", "box.example.com", "git/../gitlab/b.git", False),
        (f"{URL}/box", "https", "box.example.com", "box/git/a/b.git", True),
        (f"{URL}/box", "https", "box.example.com", "git/a/b.git", False),
        (f"{URL}/box", "https", "box.example.com", None, False),
        ("http://[::1]:8787", "http", "[::1]:8787", "git/a/b.git", True),
    ],
)
def test_a_token_is_only_for_its_own_server(server, protocol, host, path, is_own):
    request = {"protocol": protocol, "host": host} | ({"path": path} if path else {})
    assert is_for(request, server) is is_own


def test_setup_serves_one_server_saves_no_token_and_can_be_undone(alice):
    alice.git(alice.home, "config", "--global", "credential.helper", "store")
    settings = alice.home / ".gitconfig"
    before = settings.read_text()
    (alice.home / "edge.py").write_text("raise SystemExit('imported from the checkout')")
    for _ in range(2):
        assert run_signalbox(alice.home, "git-credential", "setup").returncode == 0
    assert settings.read_text().count("git-credential helper") == 1

    filled = git_credential(alice, "fill", f"url={URL}/git/a/b.git").stdout
    assert "password=amu_secret\n" in filled
    git_credential(alice, "approve", filled)
    assert not (alice.home / ".git-credentials").exists()
    assert "signalbox login" in git_credential(alice, "reject", filled).stderr
    assert git_credential(alice, "fill", "url=https://example.net/git/a/b.git").stdout == ""

    Home(alice.environ).save_sign_in(SignIn("https://example.net", "amu_other", "alice"))
    moved = git_credential(alice, "fill", f"url={URL}/git/a/b.git")
    assert (moved.stdout, "is for https://example.net" in moved.stderr) == ("", True)

    advice = f"signalbox git-credential remove --server {URL}`"
    assert advice in run_signalbox(alice.home, "uninstall").stdout
    for _ in range(2):
        removed = run_signalbox(alice.home, "git-credential", "remove", "--server", URL)
        assert (removed.returncode, settings.read_text()) == (0, before)
    assert advice not in run_signalbox(alice.home, "uninstall").stdout
