"""`signalbox backup` and `signalbox restore`, against a server in its own process."""

import errno
import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from click.testing import CliRunner

from edge.cli.main import signalbox
from edge.client.agwp import AgwpError, Client
from storage import schema
from storage.backup import archive, saving
from storage.backup.scratch import scratch_in
from storage.git import repository
from tests.support.everyday import answering
from tests.support.hosting import land, token_for
from tests.support.process import run_signalbox, server_process


def admin_of(server):
    token = (server.data / "bootstrap-token").read_text().strip()
    return Client(server.url, token, repo="acme/shop")


def fill(server):
    server.create_room()
    with admin_of(server) as admin:
        admin.call("Repository.Create", name=admin.repo)
        land(admin, {"packed.txt": b"packed"})
        admin.call("Admin.Gc")
        land(admin, {"loose.txt": b"loose"})
        return token_for(admin, "agent:bot", "reader")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with server_process(tmp_path_factory.mktemp("server")) as running:
        running.minted = fill(running)
        yield running


@pytest.fixture(scope="module")
def sound(server):
    ended = run_signalbox(server.home, "backup", file := server.home / "sound.tar")
    assert "2 rooms and 1 repository" in ended.stdout, ended.stderr
    return file


@pytest.fixture
def run(server):
    def run(*arguments, **variables):
        environ = dict.fromkeys(os.environ) | {"PATH": os.environ["PATH"], "HOME": str(server.home)}
        words = list(map(str, arguments))
        return CliRunner().invoke(signalbox, words, None, environ | variables, False)

    return run


def files_in(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return {str(f.relative_to(folder)): f.read_bytes() for f in files if f.name != "server.lock"}


def refusal(ended):
    assert ended.exit_code == 1, ended.output
    return ended.stderr


def test_a_restored_server_has_the_history_and_takes_the_same_tokens(server, sound, run, tmp_path):
    assert sound.stat().st_mode & 0o777 == 0o600
    data = tmp_path / "new/data"
    assert run("restore", sound, "--data", data).exit_code == 0
    assert {path.stat().st_mode & 0o077 for path in (data, *data.rglob("*"))} == {0}
    with server_process(tmp_path, data=data) as copy, admin_of(copy) as admin:
        with Client(copy.url, server.minted, repo=admin.repo) as bot:
            for name in ("packed", "loose"):
                assert b"".join(bot.download("Tree.GetFile", path=f"{name}.txt")) == name.encode()
        land(admin, {"after.txt": b"after"})
        assert admin.call("Admin.Fsck")["issues"] == []


def test_tar_and_sha256sum_can_check_a_backup(sound, tmp_path):
    subprocess.run(["tar", "-xf", sound], cwd=tmp_path, check=True)
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=tmp_path, check=True)


def test_a_file_is_replaced_only_on_request(run, tmp_path):
    (file := tmp_path / "mine").write_text("mine")
    assert "--overwrite" in refusal(run("backup", file))
    assert "not a folder" in refusal(run("backup", file, "--keep", 2))
    assert file.read_text() == "mine"
    assert run("backup", file, "--overwrite").exit_code == 0
    assert archive.read(file).format == 1
    assert list(tmp_path.iterdir()) == [file]


def test_a_folder_gets_a_dated_file_and_keeps_the_newest(run, tmp_path):
    dated = [f"signalbox-{year}0101T000000Z.tar" for year in (2001, 2002, 2998, 2999)]
    for name in (*dated, "signalbox-by-hand.tar", ".signalbox-backup-killed/backup"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    os.utime(tmp_path / ".signalbox-backup-killed", (0, 0))
    made = json.loads(run("backup", tmp_path, "--keep", 2, "--json").stdout)
    left = {str(tmp_path / name) for name in (dated[-1], "signalbox-by-hand.tar")}
    assert set(map(str, tmp_path.iterdir())) == {made["path"], *left}
    assert len(made["removed"]) == 3
    assert run("backup", f"{tmp_path}/new/").exit_code == 0
    assert len(list(tmp_path.glob("new/signalbox-*.tar"))) == 1


def test_a_failed_backup_leaves_nothing_and_prunes_nothing(server, run, tmp_path):
    (old := tmp_path / "signalbox-20010101T000000Z.tar").touch()
    backup = ("backup", tmp_path, "--keep", 1)
    assert "forbidden" in refusal(run(*backup, SIGNALBOX_TOKEN=server.minted))
    with answering({"not": "a backup"}) as url:
        assert "no backup was made" in refusal(run(*backup, SIGNALBOX_URL=url, SIGNALBOX_TOKEN="x"))
    assert list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_backups_draft_is_gone_by_the_next_backup(ending, run, tmp_path):
    code = f"""if True:
        import pathlib, signal
        from edge.cli.backup import reporting_backup_errors
        from storage.backup.saving import save
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        with reporting_backup_errors(here := pathlib.Path()):
            save(map(signal.raise_signal, [{ending.value}]), here)
    """
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert len(list(tmp_path.iterdir())) == (ending == signal.SIGKILL)
    with scratch_in(tmp_path) as in_use:
        os.utime(in_use, (0, 0))
        assert run("backup", tmp_path / "b.tar").exit_code == 0
        assert set(tmp_path.iterdir()) == {in_use, tmp_path / "b.tar"}


def test_a_full_disk_is_named_with_the_room_that_is_needed(tmp_path):
    def filling():
        yield b"some"
        raise OSError(errno.ENOSPC, "No space left on device", "a draft")

    with pytest.raises(archive.BackupError, match=f"made in {tmp_path}: No space .* twice"):
        saving.save(filling(), tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_backup_goes_to_a_share_that_owns_its_files(run, tmp_path, monkeypatch):
    def create_as_another(git_dir, stream, create=repository.create):
        create(git_dir, stream)
        os.chown(git_dir, 1234, 1234)

    def refuse(*_, **__):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(repository, "create", create_as_another)
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(Path, "chmod", refuse)
    assert "Saved and verified" in run("backup", tmp_path).output
    assert str(tmp_path) not in Path("/proc/self/maps").read_text(), "a pack is still open"


def test_a_stopped_server_is_not_blamed_on_signing_in(run, tmp_path):
    said = refusal(run("backup", tmp_path, "--data", tmp_path))
    assert (f"no server is running on {tmp_path}" in said, "login" in said) == (True, False)


def test_restore_sets_data_aside_only_on_request_and_never_under_a_server(
    server, sound, run, tmp_path
):
    for name in ("signalbox.db", "signalbox.db-wal", "repos/7.git/HEAD"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    before = files_in(tmp_path)
    assert "--overwrite" in refusal(run("restore", sound, "--data", tmp_path))
    assert files_in(tmp_path) == before
    done = json.loads(run("restore", sound, "--data", tmp_path, "--overwrite", "--json").stdout)
    assert files_in(tmp_path / done["replaced"]) == before
    assert not (tmp_path / "signalbox.db-wal").exists()
    in_use = refusal(run("restore", sound, "--data", server.data, "--overwrite"))
    assert f"pid {server.popen.pid}" in in_use


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_restores_belongs_to_the_folders_owner(sound, run, tmp_path):
    os.chown(tmp_path, 1234, 1234)
    assert run("restore", sound, "--data", tmp_path).exit_code == 0
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {1234}


def test_any_flipped_bit_or_cut_is_refused_before_anything_is_made(sound, run, tmp_path):
    whole, chance = sound.read_bytes(), random.Random(8)
    with tarfile.open(sound) as opened:
        spans = [(entry.offset, entry.offset_data, entry.size) for entry in opened]
    damaged = [b"", b"not a backup" * 100]
    for header, start, size in spans:
        for at in (header + chance.randrange(140), start + chance.randrange(size)):
            damaged += whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]
        damaged.append(whole[:header] + whole[start + size + -size % 512 :])
    for content in damaged:
        (tmp_path / "bad").write_bytes(content)
        assert "damaged" in refusal(run("restore", tmp_path / "bad", "--data", tmp_path / "data"))
        assert not (tmp_path / "data").exists()
    assert "No such file" in refusal(run("restore", tmp_path / "none", "--data", tmp_path / "data"))


@pytest.mark.parametrize("name", ["../outside", "/outside", "repos/1.git/config", "signalbox.db/x"])
def test_a_file_that_no_backup_holds_is_refused(name, run, tmp_path):
    label = archive.Label(release="1", taken_ms=0)
    pieces = archive.write(label, [archive.Member(name, io.BytesIO(b"x"), 1, 0)])
    (file := tmp_path / "odd").write_bytes(b"".join(pieces))
    assert "which no backup does" in refusal(run("restore", file, "--data", tmp_path / "data"))
    assert list(tmp_path.iterdir()) == [file]


def test_a_newer_releases_backup_is_refused(sound, run, tmp_path, monkeypatch):
    monkeypatch.setattr(schema, "migrations", lambda: ["only one"])
    (tmp_path / "signalbox.db").write_text("mine")
    assert "Use Signalbox" in refusal(run("restore", sound, "--data", tmp_path, "--overwrite"))
    assert files_in(tmp_path) == {"signalbox.db": b"mine"}


def test_damage_on_the_server_is_reported_and_displaces_no_sound_backup(run, tmp_path):
    (kept := tmp_path / "kept").mkdir()
    (old := kept / "signalbox-20010101T000000Z.tar").touch()
    with server_process(tmp_path) as server:
        fill(server)
        next(server.data.glob("repos/1.git/objects/??/*")).write_bytes(b"rot")
        said = refusal(run("backup", kept, "--keep", 1, "--data", server.data))
    assert "acme/shop: corrupt_object" in said
    damaged, data = kept / "signalbox.damaged", tmp_path / "data"
    assert set(kept.iterdir()) == {old, damaged}
    assert "--salvage" in refusal(run("restore", damaged, "--data", data))
    assert files_in(data) == {}
    salvaged = run("restore", damaged, "--data", data, "--salvage")
    assert (salvaged.exit_code, "corrupt_object" in salvaged.stderr) == (0, True)


def test_a_lost_repository_and_a_rotten_page_do_not_cost_the_rest_its_copy(sound, run, tmp_path):
    data, rescued = tmp_path / "data", tmp_path / "rescued"
    assert run("restore", sound, "--data", data).exit_code == 0
    shutil.rmtree(data / "repos/1.git")
    with closing(apsw.Connection(str(data / "signalbox.db"))) as db:
        page = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'tags'").get
        start = (page - 1) * db.pragma("page_size")
    with server_process(tmp_path, data=data):
        with (data / "signalbox.db").open("r+b") as file:
            file.seek(start)
            file.write(b"rot")
        said = refusal(run("backup", tmp_path / "b", "--data", data))
    assert "the server's data is damaged" in said
    assert "the database's record of acme/shop: database disk image is malformed" in said
    salvaged = run("restore", tmp_path / "b.damaged", "--data", rescued, "--salvage")
    assert "Restored 2 rooms" in salvaged.stdout


def test_the_host_takes_backups_with_the_bootstrap_token_off(tmp_path):
    with server_process(tmp_path) as server:
        assert run_signalbox(server.home, "bootstrap", "disable").returncode == 0
        ended = run_signalbox(server.home, "backup", tmp_path / "backup.tar")
        assert "Saved and verified" in ended.stdout, ended.stderr
        token = json.loads((server.data / "server.lock").read_text())["backup_token"]
        with Client(server.url, token) as client, pytest.raises(AgwpError, match="unknown"):
            client.call("Protocol.Whoami")
