import json

import pytest

from edge.client import joining
from edge.client.room_link import NoRoom
from edge.common.tokens import new_id
from tests.support.checkouts import Developer
from tests.support.everyday import dead_address

CONFIG = ".claude/agentmash/config.json"


def with_remote(clone, name):
    clone.git("remote", "add", "origin", f"git@git.example.com:{name}.git")
    return name


def test_a_key_joins_connects_agents_and_stays_out_of_git(clone, room, run):
    (clone.developer.home / ".claude").mkdir()
    result = run("init", room.key, "--server", room.url)
    assert result.stdout == f"Joined the room shop ({room.ref}) on {room.url}.\n"
    assert "Claude Code: Connected." in result.stderr
    assert clone.link().room_ref == room.ref
    assert clone.git("status", "--porcelain") == ""
    assert run("init").stdout.startswith("Found the room shop")


@pytest.mark.parametrize("command", ["init", "join"])
def test_no_connect_leaves_agents_alone(clone, room, run, command):
    (folder := clone.developer.home / ".claude").mkdir()
    assert run(command, room.key, "--server", room.url, "--no-connect").exit_code == 0
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    "pasted", ["{url}/r/{key}", "{url}/r/{key}/?tab=1#top", "\ufeff{key}\r\n", ' "{key}" ']
)
def test_a_key_works_as_it_is_pasted(clone, room, run, pasted):
    typed = pasted.format(url=room.url, key=room.key)
    result = run("join", "-", "--json", stdin=typed.encode(), SIGNALBOX_URL=room.url)
    assert json.loads(result.stdout)["room_ref"] == room.ref


def test_nothing_is_saved_unless_the_server_accepts_the_key(clone, room, run):
    with dead_address() as dead:
        for typed, url, cause in [
            ("mash_" + "0" * 40, room.url, "does not know that room key"),
            ("shop", room.url, "starts with mash_"),
            ("", room.url, "starts with mash_"),
            (room.ref, room.url, "needs a sign-in"),
            (room.key, dead, "cannot reach"),
        ]:
            result = run("init", typed, "--server", url)
            assert (result.exit_code, cause in result.stderr) == (1, True), result.stderr
    assert not (clone.root / ".claude").exists()


def test_a_rooms_page_joins_by_the_sign_in(clone, room, run):
    room.sign_in(clone, "writer")
    assert run("join", room.made["dashboard_url"]).exit_code == 0
    assert clone.link().headers["x-agentmash-room"] == room.ref


def test_signed_in_init_finds_the_repositorys_room_and_writes_no_file(clone, room, run):
    with_remote(clone, room.made["repo"])
    room.sign_in(clone, "writer")
    assert room.ref in run("init").stdout
    assert not (clone.root / ".claude").exists()


def test_signed_in_init_creates_the_room_once(clone, room, run):
    name = with_remote(clone, new_id("acme/new"))
    room.sign_in(clone, "admin")
    first, second = (json.loads(run("init", "--json").stdout) for _ in range(2))
    assert (first["outcome"], first["repo"], first["new_key"][:5]) == ("created", name, "mash_")
    assert second == first | {"outcome": "found", "new_key": None}
    assert clone.link().room_ref == first["room_ref"]


def test_init_names_a_room_after_a_checkout_with_no_remote(clone, room, run):
    room.sign_in(clone, "admin")
    printed = run("init").stdout
    assert f"signalbox join {clone.link().headers['x-agentmash-room']} --server" in printed
    assert clone.link().label == "shop"


def test_init_takes_another_repositorys_name(clone, room, run):
    room.sign_in(clone, "writer")
    run("init", "--repo", room.made["repo"])
    assert clone.link().room_ref == room.ref


def test_init_says_what_is_missing(clone, room, run):
    assert "sign in first" in run("init").stderr
    assert "needs a sign-in" in run("init", "--server", room.url).stderr
    assert "not in a Git checkout" in run("init", cwd=clone.developer.home).stderr
    with_remote(clone, new_id("acme/new"))
    room.sign_in(clone, "writer")
    assert "Ask an admin" in run("init").stderr


def test_init_makes_no_second_room_when_the_first_does_not_open(repo, room, run):
    room.admin("POST", "/rooms/rotate", grace_minutes=0)
    room.sign_in(repo, "admin")
    assert "already names a room" in run("init").stderr


def test_init_keeps_a_room_that_is_switched_off(repo, room, run):
    room.sign_in(repo, "admin")
    assert run("init", AGENTMASH_DISABLE="1").stdout.startswith(f"Found the room shop ({room.ref})")


def test_a_clones_own_server_counts_only_once_it_is_named(tmp_path, clone, room, run):
    clone.commit({CONFIG: json.dumps({"url": room.url, "room": room.key})})
    assert "has not signed in to or joined" in run("init").stderr
    assert room.ref in run("init", "--server", room.url).stdout
    assert clone.link().url == room.url
    with pytest.raises(NoRoom):
        Developer(tmp_path, "bob").clone(clone).link()


def test_join_warns_when_the_environment_names_another_room(room, run):
    result = run("join", room.key, "--server", room.url, AGENTMASH_ROOM="mash_" + "0" * 40)
    assert "still use another room or server: see the environment" in result.stderr


def test_uninstall_undoes_init(clone, room, run):
    (folder := clone.developer.home / ".claude").mkdir()
    (folder / "settings.json").write_text('{"model": "mine"}\n')
    exclusions = (clone.root / ".git/info/exclude").read_text()
    run("init", room.key, "--server", room.url)
    run("git-hook", "install")
    assert run("uninstall").exit_code == 0
    assert (folder / "settings.json").read_text() == '{"model": "mine"}\n'
    assert (clone.root / ".git/info/exclude").read_text() == exclusions
    assert not (clone.root / ".git/hooks/post-commit").exists()
    with pytest.raises(NoRoom):
        clone.link()
    assert "had joined no room" in run("uninstall").stdout


def test_leaving_in_a_worktree_keeps_the_main_ones_key_out_of_git(clone, room, run):
    run("init", room.key, "--server", room.url)
    tree = clone.worktree("tax")
    joining.leave(tree.checkout, tree.environ)
    assert clone.link().headers["x-agentmash-room"] == room.key
    assert clone.git("status", "--porcelain") == ""


def test_uninstall_here_keeps_agents_and_says_if_a_room_is_still_found(clone, room, run):
    (folder := clone.developer.home / ".claude").mkdir()
    with_remote(clone, room.made["repo"])
    room.sign_in(clone, "writer")
    run("init", room.key)
    assert "AGENTMASH_DISABLE=1" in run("uninstall", "--here").stdout
    assert "signalbox-hook" in (folder / "settings.json").read_text()
