"""The server's side: one consistent copy, whatever else is going on."""

import random
from contextlib import asynccontextmanager
from functools import partial
from itertools import count

import apsw
import pytest
import trio

from edge.repos.backup import taking_backup
from storage.backup import archive, source
from storage.backup.restoring import restore
from storage.folder import DataFolder
from tests.support.agwp import REPO, HttpClient
from tests.support.objects import Objects
from tests.support.people import add_person, as_admin
from tests.support.server import ADMIN, ADMIN_TOKEN, bearer, refusal_of, serving
from tests.support.time import eventually

AT_ONCE = {"grace_ms": 0, "reflog_retention_ms": 0}
pytestmark = pytest.mark.settings(limits={"requests_per_second": 10**6, "burst": 10**6})


@pytest.fixture
async def admin(api):
    client = HttpClient(api, ADMIN_TOKEN)
    await client("Repository.Create", name=REPO)
    return client


async def download(api):
    response = await api.http.post("/admin/backup", headers=ADMIN, json={})
    assert response.status_code == 200, response.text
    return response.content


@asynccontextmanager
async def restored(content, folder, clock):
    (file := folder.with_suffix(".tar")).write_bytes(content)
    put_back = partial(restore, file, DataFolder(folder), overwrite=False, salvage=False)
    await trio.to_thread.run_sync(put_back)
    async with serving(folder, clock) as api:
        admin = HttpClient(api, ADMIN_TOKEN)
        assert (await admin("Admin.Fsck"))["issues"] == []
        yield admin


async def change(admin, name):
    await admin("Workspace.Create", name=name, stream="main")
    await admin("Workspace.Modify", name=name, changes=[{"path": name, "content": "aGk="}])


async def land(admin, name):
    await change(admin, name)
    proposal = await admin("Proposal.Create", stream="main", head=f"@{name}", title=name)
    outcome = (await admin("Integration.Integrate", proposal=proposal["id"]))["outcome"]
    assert outcome["status"] == "integrated"
    await admin("Workspace.Delete", name=name)


async def test_backups_taken_during_landings_and_gc_hold_all_that_was_acknowledged(
    api, admin, room, clock, tmp_path
):
    landed, edits, collected, taken = [], [], [], []
    await land(admin, "first")

    async def keep_landing(lane):
        for number in count():
            await land(admin, name := f"{lane}{number}")
            landed.append(name)
            edits.append(await room.edit("ann", name))

    async def keep_collecting():
        for number in count():
            await change(admin, name := f"abandoned{number}")
            await admin("Workspace.Delete", name=name)
            collected.append((await admin("Admin.Gc", **AT_ONCE))["deleted"])

    async with trio.open_nursery() as busy:
        busy.start_soon(keep_collecting)
        for lane in "ab":
            busy.start_soon(keep_landing, lane)
        for turn in range(1, 5):
            await eventually(lambda turn=turn: len(collected) >= turn and len(edits) >= 2 * turn)
            taken.append((list(landed), list(edits), await download(api)))
        busy.cancel_scope.cancel()

    assert all(collected)
    for number, (files, events, content) in enumerate(taken):
        async with restored(content, tmp_path / f"restored{number}", clock) as copy:
            for name in files:
                assert await copy("Tree.GetFile", path=name) == b"hi"
            found = (await room.on(copy.api).read("/events", limit=500))["events"]
            assert set(events) <= {event["id"] for event in found}


async def test_gc_waits_for_a_backup_and_writers_do_not(api, admin, clock, tmp_path):
    await change(admin, "doomed")
    objects = Objects()
    uploaded = objects.commit({"uploaded": "and published during the backup"})
    await objects.send(admin)
    repos, deleted = api.services.repos, []

    async def collect():
        deleted.append((await admin("Admin.Gc", **AT_ONCE))["deleted"])

    async with (
        trio.open_nursery() as nursery,
        taking_backup(repos, DataFolder(tmp_path / "data")) as pieces,
    ):
        await admin("Workspace.Delete", name="doomed")
        await admin("Object.Publish", head=uploaded, stream="main")
        await land(admin, "later")
        nursery.start_soon(collect)
        await eventually(lambda: repos.turn("maintenance", 1).statistics().tasks_waiting)
        content = b"".join(pieces)
    assert deleted[0] > 0

    async with restored(content, tmp_path / "restored", clock) as copy:
        assert (await copy("Stream.ReadHead", stream="main"))["head"] == ""
        assert await copy("Tree.GetFile", rev="@doomed", path="doomed") == b"hi"
        await copy("Object.Publish", head=uploaded, stream="main")


async def test_a_repository_made_while_a_backup_waits_is_in_it(api, admin, clock, tmp_path):
    taken = []

    async def take():
        taken.append(await download(api))

    turn = api.services.repos.turn("maintenance", 1)
    async with trio.open_nursery() as nursery, turn:
        nursery.start_soon(take)
        await eventually(lambda: turn.statistics().tasks_waiting)
        await admin("Repository.Create", name="acme/new")
        await land(partial(admin, repo="acme/new"), "news")
    async with restored(taken[0], tmp_path / "restored", clock) as copy:
        assert await copy("Tree.GetFile", repo="acme/new", path="news") == b"hi"


async def upload_large(admin):
    objects = Objects()
    objects.blob(random.Random(1).randbytes(32 * 2**20))
    await objects.send(admin)


async def test_a_reader_that_leaves_frees_gc_and_leaves_no_file(api, admin, tmp_path):
    await upload_large(admin)
    before = set((tmp_path / "data").iterdir())
    async with api.http.stream("POST", "/admin/backup", headers=ADMIN, json={}):
        assert api.services.repos.turn("maintenance", 1).locked()
    await admin("Admin.Gc")
    assert set((tmp_path / "data").iterdir()) == before


async def test_a_backup_is_audited_and_ends_with_its_admins_access(api, admin, tmp_path):
    await upload_large(admin)
    ann = await add_person(api, "ann", "admin", "*")
    async with api.http.stream("POST", "/admin/backup", headers=bearer(ann.token), json={}) as sent:
        await as_admin(api, "POST", "/users/ann/disable")
        (tmp_path / "cut").write_bytes(await sent.aread())
    with pytest.raises(archive.BackupError, match="is damaged"):
        archive.read(tmp_path / "cut")
    entries = (await as_admin(api, "GET", "/admin/audit"))["entries"]
    assert [entry["actor"] for entry in entries if entry["action"] == "backup.take"] == ["user:ann"]


async def test_no_room_for_the_copy_is_a_503(api, admin, monkeypatch):
    def full(db, path):
        raise apsw.FullError("database or disk is full")

    monkeypatch.setattr(source, "copy_database", full)
    response = await api.http.post("/admin/backup", headers=ADMIN, json={})
    assert refusal_of(response) == (503, "unavailable")
    assert "disk is full" in response.text
    await admin("Admin.Gc")
