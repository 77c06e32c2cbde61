"""The file that `make dist` builds."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from edge.client.hook.command import stop_warm_process
from tests.support.checkouts import Developer
from tests.support.hooks import Agent, Room, warm_pids
from tests.support.offline import (
    PROJECT,
    assert_holds_every_file,
    do_the_main_job,
    offline,
    succeed,
)
from tests.support.process import clean_environment, server_process

pytestmark = [
    pytest.mark.timeout(400),
    pytest.mark.skipif(not shutil.which("micromamba"), reason="`make dist` needs micromamba"),
]


@pytest.fixture(scope="module")
def program(source, tmp_path_factory):
    file = tmp_path_factory.mktemp("host") / "bin/signalbox"
    succeed(sys.executable, source / "packaging/build.py", file, "--level", 1)
    return file


@pytest.fixture(scope="module")
def cache(program, tmp_path_factory):
    """Made by many first starts at once, with a `tar` that counts its runs."""
    home = tmp_path_factory.mktemp("first starts")
    (home / "tar").write_text(f'#!/bin/sh\necho run >> ~/runs\nexec {shutil.which("tar")} "$@"\n')
    (home / "tar").chmod(0o755)
    (home / ".cache/signalbox/unpack.tmp/left-by-a-crash").mkdir(parents=True)
    environ = clean_environment(home, PATH=f"{home}:{os.environ['PATH']}")
    starts = [
        subprocess.Popen([program, "--version"], env=environ, stdout=subprocess.PIPE)
        for _ in range(6)
    ]
    assert all(start.communicate()[0].startswith(b"signalbox, version") for start in starts)
    return home / ".cache/signalbox"


def builds_in(cache):
    return {path.name for path in cache.iterdir()} - {"current", "unpack.lock"}


def header_of(program):
    with program.open("rb") as file:
        return file.read(8192).partition(b"\x1f\x8b")[0].decode()


def refusal(program, **environ):
    environ = {"PATH": os.environ["PATH"], **environ}
    ended = subprocess.run([program, "--version"], env=environ, capture_output=True, text=True)
    assert ended.returncode == 1
    return ended.stderr


def test_it_does_the_main_job_with_no_network_python_or_source(program, tmp_path):
    probe = f"! python3 -V && ls -A '{PROJECT}' && tail -n +2 /proc/net/route"
    assert succeed(*offline(tmp_path, program), "sh", "-c", probe) == ""
    do_the_main_job(tmp_path / "home", program)


def test_first_starts_at_once_unpack_it_once(cache, source):
    assert (cache.parents[1] / "runs").read_text() == "run\n"
    assert builds_in(cache) == {(cache / "current").readlink().name}
    assert_holds_every_file(next(cache.glob("current/lib/python3.*/site-packages")), source)


def test_it_names_no_folder_of_the_builders(program, cache, source):
    search = ("grep", "-rlF", "-e", program.parents[1], "-e", source, cache / "current/")
    assert subprocess.run(search, capture_output=True).stdout == b""


def test_the_cache_is_the_first_of_those_named(program, cache, tmp_path):
    named = {
        "SIGNALBOX_CACHE": str(cache),
        "CACHE_DIRECTORY": f"{cache}:{tmp_path}",
        "XDG_CACHE_HOME": str(cache.parent),
        "HOME": str(cache.parents[1]),
    }
    while named:
        first = next(iter(named))
        environ = dict.fromkeys(named, str(tmp_path)) | {first: named.pop(first)}
        succeed(program, "--version", env=environ)
    assert list(tmp_path.iterdir()) == []


def test_trouble_at_the_first_start_is_named_and_leaves_nothing(program, tmp_path):
    assert "HOME is not set" in refusal(program)
    assert "cannot write to /dev/null/x" in refusal(program, SIGNALBOX_CACHE="/dev/null/x")
    with program.open("rb") as whole:
        (cut := tmp_path / "cut").write_bytes(whole.read(2**20))
    cut.chmod(0o755)
    said = refusal(cut, SIGNALBOX_CACHE=str(tmp_path / "cache")).splitlines()
    assert ("is damaged" in said[0], len(said)) == (True, 3)
    assert builds_in(tmp_path / "cache") == set()


def test_a_cache_that_a_cleaner_has_thinned_is_unpacked_again(program, cache, tmp_path):
    """Here it has kept the folders, and Python, which was used lately."""
    build = tmp_path / (cache / "current").readlink()
    (build / "bin").mkdir(parents=True)
    shutil.copy(cache / "current/bin/python3", build / "bin")
    succeed(program, "--version", env=clean_environment(tmp_path, SIGNALBOX_CACHE=str(tmp_path)))
    assert builds_in(tmp_path) == {build.name}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_another_users_cache_is_not_run(program, cache, tmp_path):
    os.chown(tmp_path, 1234, 1234)
    assert "belongs to another user" in refusal(program, SIGNALBOX_CACHE=str(tmp_path))
    (planted := tmp_path / (cache / "current").readlink()).mkdir()
    os.chown(planted, 1234, 1234)
    assert "belongs to another user" in refusal(program, SIGNALBOX_CACHE=str(tmp_path))


def test_the_server_is_the_process_that_was_started(program, cache, tmp_path):
    """systemd takes notices only from that process, and signals only it."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(name := f"\0signalbox-test-{os.getpid()}")
        manager.settimeout(60)
        variables = {"SIGNALBOX_CACHE": str(cache), "NOTIFY_SOCKET": f"@{name[1:]}"}
        with server_process(tmp_path, program=[program], **variables) as server:
            assert b"READY=1" in manager.recv(1000)
            assert Path(f"/proc/{server.popen.pid}/exe").resolve().is_relative_to(cache)
            server.popen.terminate()
            assert server.popen.wait(10) == 0


def test_it_trusts_the_hosts_cas_even_with_no_environment(cache):
    code = "import pygit2, ssl; print(ssl.get_default_verify_paths().cafile)"
    assert succeed(cache / "current/bin/python3", "-c", code, env={}).startswith("/etc/")


def test_what_was_registered_outlives_upgrades_and_an_emptied_cache(program, tmp_path):
    alice = Developer(tmp_path)
    repo, cache = alice.new_repo(), alice.home / ".cache/signalbox"
    (alice.home / ".claude").mkdir()

    def signalbox(*arguments, file=program):
        return succeed(file, *arguments, cwd=repo.root, env=alice.environ)

    def upgrade(digit):
        """To a build under another name, as if it had just been unpacked."""
        name = f"signalbox-9.9-{digit * 16}"
        succeed("cp", "-a", (cache / "current").resolve(), cache / name)
        (file := tmp_path / name).write_text(header_of(program).replace(first, name))
        file.chmod(0o755)
        assert '"connected"' in signalbox("agents", "list", "--json", file=file)
        return name

    def is_warned(path):
        room.edit_by("bob", path)
        payload = json.dumps(Agent(repo).payload(files=[path]))
        return "bob" in succeed("sh", "-c", hook, input=payload, env=alice.environ)

    with server_process(alice.home, program=[program]) as server:
        room, first = Room(server), (cache / "current").readlink().name
        room.join(repo)
        signalbox("agents", "connect", "claude")
        signalbox("git-hook", "install")
        signalbox("git-credential", "setup")
        hook = signalbox("hook", "--print-command", "--event", "pre_edit", "--client", "json")
        mcp = json.loads((alice.home / ".claude.json").read_text())["mcpServers"]
        try:
            second = upgrade("2")
            assert is_warned("a.py")
            third = upgrade("3")
            assert is_warned("b.py")
            stop_warm_process(alice.environ)
            fourth = upgrade("4")
            assert builds_in(cache) == {first, third, fourth}, f"{second} is unused; {first} serves"
            assert is_warned("c.py")
            [warm] = warm_pids(alice.environ)
            assert Path(f"/proc/{warm}/exe").resolve().is_relative_to(cache / fourth)

            (cache / first).rename(cache / "out-of-reach")
            asked = f"url={server.url}/git/acme/shop.git\n"
            assert "password=" in succeed(
                "git", "credential", "fill", input=asked, env=alice.environ
            )
            assert "version" in signalbox("--version", file=next(iter(mcp.values()))["command"])
            repo.commit({"d.py": "x = 1\n"})
            # A commit is dated in whole seconds, so by time it can come before the last edit.
            last_to_arrive = max(room.events(at_least=4), key=lambda event: event["id"])
            assert last_to_arrive["tool"] == "git-commit"

            stop_warm_process(alice.environ)
            cache.rename(tmp_path / "emptied")
            assert is_warned("e.py")
        finally:
            stop_warm_process(alice.environ)
