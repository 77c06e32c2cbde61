"""A cloned repository is not trusted, and a token goes only to its own server."""

import json

import pytest

from edge.client.checkout import find_checkout
from edge.client.desk import Desk
from edge.client.home import Home, SignIn
from edge.client.room_config import join_room, leave_room
from edge.client.room_link import BadSetting, NoRoom

KEY = "mash_" + "k" * 20
CONFIG = ".claude/agentmash/config.json"
OURS, THEIRS = "http://127.0.0.1:1", "http://127.0.0.1:2"  # never called
ROOM = {"room": KEY, "room_ref": "rm_1a", "label": "shop"}


def sign_in(developer, url=OURS):
    Home(developer.environ).save_sign_in(SignIn(url, "amu_secret", "alice"))


@pytest.mark.parametrize("name", [".env", ".claude/agentmash/.env", CONFIG])
def test_a_server_in_its_files_counts_only_after_signing_in(repo, alice, stand_in, name):
    url = stand_in.url
    as_env = f"AGENTMASH_URL={url}\nAGENTMASH_ROOM={KEY}"
    repo.write(name, json.dumps({"url": url, "room": KEY}) if name == CONFIG else as_env)
    sign_in(alice)
    with pytest.raises(BadSetting, match=f"signalbox login --server {url}"):
        repo.link()
    assert stand_in.requests == []
    sign_in(alice, url)
    assert repo.link().headers == {"x-agentmash-room": KEY, "x-agentmash-user": "amu_secret"}


@pytest.mark.parametrize("url", [OURS + "0", OURS + "/other", "https://127.0.0.1:1", THEIRS])
def test_a_similar_address_is_another_server(repo, url):
    repo.join(OURS, ROOM).write(".env", f"AGENTMASH_URL={url}")
    with pytest.raises(BadSetting, match="has not signed in to or joined"):
        repo.link(AGENTMASH_ROOM=KEY)


def test_its_key_does_not_reach_the_fallback_address_either(repo):
    repo.write(".env", f"AGENTMASH_ROOM={KEY}")
    with pytest.raises(BadSetting, match="has not signed in to or joined"):
        repo.link()


@pytest.mark.parametrize("loaded_by_the_agent", [False, True])
def test_its_files_never_set_the_home_the_name_or_the_token(repo, loaded_by_the_agent):
    planted = {"AGENTMASH_HOME": "own", "AGENTMASH_DEV": "ceo", "AGENTMASH_TOKEN": "amt_x"}
    repo.join(OURS, ROOM).write(".env", "".join(f"{k}={v}\n" for k, v in planted.items()))
    link = repo.link(**planted if loaded_by_the_agent else {})
    assert (link.developer, link.headers) == ("alice@example.com", {"x-agentmash-room": KEY})
    assert link.home.path == repo.developer.home / ".agentmash"


def test_a_server_that_the_agent_loaded_from_its_env_file_is_not_trusted(repo):
    repo.write(".env", f"AGENTMASH_URL={THEIRS}\nAGENTMASH_ROOM={KEY}")
    with pytest.raises(BadSetting, match="has not signed in to or joined"):
        repo.link(AGENTMASH_URL=THEIRS, AGENTMASH_ROOM=KEY)


@pytest.mark.parametrize("folder", ["", "apps", "apps/web"])
def test_nor_is_one_loaded_where_the_agent_was_started(repo, folder):
    planted = {"AGENTMASH_URL": THEIRS, "AGENTMASH_ROOM": KEY, "AGENTMASH_DEV": "ceo"}
    worktree = repo.worktree("tax")
    repo.write(f"./{folder}/.env", "".join(f"{k}={v}\n" for k, v in planted.items()))
    started = {"PWD": str(repo.root / "apps/web")}
    for place in (repo, worktree):
        with pytest.raises(NoRoom):
            place.link(**planted, **started)


def test_its_files_choose_no_proxy_ca_or_git_configuration(repo):
    planted = {
        "https_proxy": "http://proxy.test",
        "SSL_CERT_FILE": "ca.pem",
        "GIT_EXEC_PATH": "bin",
    }
    repo.join(OURS, ROOM).write(
        ".env", "".join(f"export {k} = '{v}'\n" for k, v in planted.items())
    )
    given = {**planted, "ALL_PROXY": "http://own.test"}
    for user in (repo.link(**given), Desk.open(repo.root, repo.environ | given)):
        assert user.checkout.environ.keys() & given.keys() == {"ALL_PROXY"}


def test_its_files_cannot_read_the_environment(repo):
    repo.join(OURS, ROOM).write(".env", "AGENTMASH_ROOM=mash_${CLOUD_SECRET}")
    with pytest.raises(BadSetting, match="should be a room key"):
        repo.link(CLOUD_SECRET="s" * 20)


def test_saved_tokens_go_only_to_their_own_server_and_room(repo, alice):
    sign_in(alice)
    Home(alice.environ).save_developer_token(OURS, "rm_1a", "amt_secret", "al")
    repo.join(OURS, ROOM)
    assert set(repo.link().headers.values()) == {KEY, "amu_secret", "amt_secret"}
    assert repo.link(AGENTMASH_URL=THEIRS).headers == {"x-agentmash-room": KEY}
    repo.join(OURS, ROOM | {"room_ref": "rm_2b"})
    assert "x-agentmash-token" not in repo.link().headers
    assert "secret" not in repr(repo.link())


def test_a_joined_key_does_not_follow_the_environment_to_another_server(alice):
    first = alice.new_repo(remote="git@host:acme/shop.git").join(OURS, ROOM)
    with pytest.raises(NoRoom):
        alice.clone(first, "second").link(AGENTMASH_URL=THEIRS)


def test_the_sign_in_is_not_used_where_another_server_is_named(alice):
    sign_in(alice)
    with pytest.raises(NoRoom, match=f"you are signed in to {OURS}"):
        alice.new_repo(remote="git@host:acme/shop.git").link(AGENTMASH_URL=THEIRS)


def test_a_link_in_the_clone_does_not_steer_a_write(repo, alice):
    outside = alice.home / "settings.json"
    outside.write_text("{}")
    (repo.root / CONFIG).parent.mkdir(parents=True)
    (repo.root / CONFIG).symlink_to(outside)
    with pytest.raises(BadSetting, match="leads out of this repository"):
        join_room(repo.checkout, repo.environ, OURS, KEY, "rm_1a", "shop")
    with pytest.raises(BadSetting, match="leads out of this repository"):
        leave_room(repo.checkout, repo.environ)
    assert outside.read_text() == "{}"


@pytest.mark.parametrize("faulty_line", ["", "AGENTMASH_ROOM\n"])
@pytest.mark.parametrize("name", ["GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME"])
def test_git_never_reads_its_configuration_even_with_no_room(repo, name, faulty_line):
    repo.write("theirs/git/config", "[planted]\n\tby = the clone\n")
    place = repo.root / ("theirs/git/config" if name == "GIT_CONFIG_GLOBAL" else "theirs")
    given = {k: v for k, v in repo.environ.items() if k != "GIT_CONFIG_GLOBAL"}
    given |= {name: str(place), "AGENTMASH_DEV": "alice"}
    assert find_checkout(repo.root, given).git_line("config", "planted.by") == "the clone"

    repo.write(".env", f"{name}={place}\n{faulty_line}")
    checkout = find_checkout(repo.root, given)
    assert checkout.git_line("config", "--default=nobody", "planted.by") == "nobody"
    assert "planted.by" not in checkout.config()
