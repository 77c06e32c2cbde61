import base64
import random
import shutil
import zlib

import pytest
import trio

from edge.repos.packing import pack_where_due
from storage.git import inventory, packing
from tests.support.agwp import REPO
from tests.support.objects import Objects, age_everything, envelope_of, file_of, overwrite
from tests.support.time import eventually


@pytest.fixture
def pack(api, monkeypatch):
    async def pack():
        monkeypatch.setattr(packing, "LOOSE_IN_A_FOLDER", 0)
        await pack_where_due(api.services.repos)

    return pack


def files_of(history):
    """How many loose objects, and how many packs."""
    objects = history.path / "objects"
    return len(inventory.loose_ids(objects)), len(list(objects.glob("pack/*.pack")))


async def published(admin, *texts):
    made, parents = Objects(), []
    for text in texts:
        parents = [made.commit({"src": {"f": text}}, *parents)]
    await made.publish(admin, *parents)
    return made, parents[0]


async def assert_whole(admin, history, made):
    assert (await admin("Object.Missing", object_ids=list(made)))["missing"] == []
    assert (await admin("Admin.Fsck"))["issues"] == []
    history.git("fsck", "--strict")


async def test_many_files_are_packed_with_nobody_asking_and_few_are_left(
    api, admin, history, clock
):
    texts = map(str, range(9999))
    sampled = [text for text in texts if envelope_of("blob", text.encode())[0].startswith("17")]
    await published(admin, *sampled[:3])
    await pack_where_due(api.services.repos)
    assert files_of(history) == (12, 0)

    made, head = await published(admin, *sampled[:8])
    clock.advance(minutes=10)
    await eventually(lambda: files_of(history) == (0, 1))
    await assert_whole(admin, history, made)  # though no stream leads to any of it
    assert await admin("Tree.GetFile", rev=head, path="src/f") == sampled[7].encode()


async def test_a_backlog_and_small_packs_end_as_one_pack(admin, history, pack, monkeypatch):
    monkeypatch.setattr(packing, "MOST_FILES", 3)
    for text in "ab":
        await history.commit({f"{number}": f"{text}{number}" for number in range(120)})
    made, _ = await published(admin, "x", "y")
    assert files_of(history) == (8, 2)
    before = history.git("cat-file", "--batch-all-objects", "--batch-check")
    await pack()
    assert files_of(history) == (0, 1)
    assert history.git("cat-file", "--batch-all-objects", "--batch-check") == before
    await assert_whole(admin, history, made)


async def test_a_large_file_is_left_where_it_is(admin, history, pack, monkeypatch):
    monkeypatch.setattr(packing, "_MOST_BYTES", 40_000)
    await published(admin, random.Random(1).randbytes(10_000))
    await pack()
    assert files_of(history) == (1, 1)


async def test_a_damaged_file_stays_for_fsck_to_name(admin, history, pack, set_head):
    made, head = await published(admin, "sound")
    await set_head(head)
    overwrite(file_of(history, blob := made.blob("sound")), zlib.compress(b"blob 5\0other"))
    await pack()
    assert files_of(history) == (1, 1)
    assert blob in str((await admin("Admin.Fsck"))["issues"])


@pytest.mark.logs_errors
async def test_a_damaged_pack_is_reported_and_nothing_is_removed(admin, history, pack, caplog):
    await published(admin, "a")
    await pack()
    [old] = history.path.glob("objects/pack/*.pack")
    overwrite(old, old.read_bytes()[:40])
    await published(admin, "b")
    await pack()
    assert files_of(history) == (4, 1)
    assert f"{REPO} was not packed" in caplog.text


@pytest.mark.logs_errors
async def test_a_round_that_fails_half_way_leaves_nothing_behind(admin, history, pack):
    await published(admin, random.Random(1).randbytes(100_000))
    await pack()
    [old] = history.path.glob("objects/pack/*.pack")
    sound = old.read_bytes()
    overwrite(old, sound[:50_000] + bytes(10) + sound[50_010:])
    await published(admin, "b")
    await pack()
    assert (files_of(history), list(history.path.rglob("tmp_*"))) == ((4, 1), [])


@pytest.mark.logs_errors
async def test_a_repository_that_cannot_be_opened_holds_up_no_other(api, admin, history, pack):
    await published(admin, "a")
    repos = api.services.repos
    (repos.store.path(999) / "objects").mkdir(parents=True)
    repos.ids = {"acme/broken": 999, **repos.ids}
    await pack()
    assert files_of(history) == (0, 1)


async def test_a_disk_that_is_nearly_full_is_left_alone(admin, history, pack, monkeypatch):
    nearly_full = shutil.disk_usage(history.path)._replace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    await published(admin, "a")
    await pack()
    assert files_of(history) == (4, 0)


async def test_gc_still_takes_garbage_that_was_packed(admin, history, pack):
    await published(admin, "a")
    await pack()
    age_everything(history)
    assert (await admin("Admin.Gc"))["deleted"] == 4
    assert files_of(history) == (0, 0)


@pytest.mark.parametrize("beside_needed_objects", [False, True])
async def test_packing_does_not_keep_garbage_young_for_good(
    admin, history, pack, set_head, beside_needed_objects
):
    await published(admin, "garbage")
    if beside_needed_objects:
        await set_head((await published(admin, "needed"))[1])
    await pack()
    assert (await admin("Admin.Gc"))["kept_young"] == 4
    age_everything(history)
    await published(admin, "the next day's work")
    await pack()
    assert (await admin("Admin.Gc"))["deleted"] == 4
    assert len(list(history.path.rglob("*.keep"))) == 1


async def test_writers_and_readers_beside_it_miss_nothing(admin, history, pack):
    heads = []

    async def write(name):
        await admin("Workspace.Create", name=name, stream="main")
        for turn in range(10):
            content = f"{name} {turn}".encode()
            change = {"path": f"src/{turn}", "content": base64.b64encode(content).decode()}
            heads.append((await admin("Workspace.Modify", name=name, changes=[change]))["head"])
            assert (
                await admin("Tree.GetFile", rev=f"@{name}", path="src/0") == b"%s 0" % name.encode()
            )
            assert (await admin("Object.Missing", object_ids=heads))["missing"] == []

    async def keep_packing():
        while True:
            await pack()

    async with trio.open_nursery() as background:
        background.start_soon(keep_packing)
        async with trio.open_nursery() as writers:
            for name in "abcd":
                writers.start_soon(write, name)
        background.cancel_scope.cancel()
    assert files_of(history)[1] == 1
    await assert_whole(admin, history, heads)
