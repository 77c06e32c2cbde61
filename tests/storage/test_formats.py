"""Every release opens the data folder of each released format, and finds all of it there."""

import json
import subprocess
from contextlib import closing
from functools import partial

import apsw
import pytest
import trio

from storage import schema
from storage.backup.checking import unpack_and_check
from storage.folder import DataFolder
from tests.git.client import Folder
from tests.support.agwp import HttpClient
from tests.support.formats import FORMATS, rows_in
from tests.support.people import sign_in
from tests.support.server import answer_of, bearer, serving

EVERY = sorted(int(file.stem) for file in FORMATS.glob("*.json"))


def unpack(number, folder):
    subprocess.run(["tar", "-xzf", FORMATS / f"{number}.tar.gz"], cwd=folder, check=True)
    return folder / "data"


def as_far_as(answer, recorded):
    """Leaves out the fields that a later release has added."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: as_far_as(answer[key], recorded[key]) for key in answer if key in recorded}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(as_far_as, answer, recorded))
    return answer


def layout(db):
    return sorted(db.execute("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL"))


def test_the_current_format_has_a_folder():
    assert len(schema.migrations()) in EVERY, "run `make data-fixture`"


@pytest.mark.parametrize("number", EVERY)
def test_it_has_a_row_in_every_table_that_its_migrations_make(number, tmp_path):
    data, fresh = unpack(number, tmp_path), apsw.Connection("")
    fresh.execute(";".join(schema.migrations()[:number])).fetchall()
    with closing(apsw.Connection(str(data / "signalbox.db"))) as db:
        assert layout(db) == layout(fresh), (
            "a migration changed; if unreleased: `make data-fixture`"
        )
    assert [table for table, rows in rows_in(data).items() if not rows] == []


@pytest.mark.parametrize("number", EVERY)
async def test_it_opens_whole(number, tmp_path):
    data, recorded = unpack(number, tmp_path), json.loads((FORMATS / f"{number}.json").read_text())
    before = rows_in(data)
    async with serving(data, lambda: recorded["now"], token=None) as api:
        after = rows_in(data)
        assert [
            table for table in before.keys() & after.keys() if after[table] < before[table]
        ] == []
        for asked in recorded["answers"]:
            answer = answer_of(await api.http.get(asked["path"], headers=bearer(asked["token"])))
            answer = json.loads(json.dumps(answer).replace(api.url, ""))
            assert as_far_as(answer, asked["answer"]) == asked["answer"], asked["path"]

        alice = await sign_in(api, "alice")
        clone = await Folder.clone(tmp_path / "clone", api.url, alice.token)
        assert await clone.git("show", "v1:README.md", "main:README.md") == "A shop.\nreadme"
        admin = HttpClient(api, (data / "bootstrap-token").read_text().strip())
        assert (await admin("Admin.Fsck"))["issues"] == []
        backup = await api.http.post("/admin/backup", headers=bearer(admin.token), json={})

    (tmp_path / "backup").write_bytes(backup.content)
    check = partial(unpack_and_check, tmp_path / "backup", DataFolder(tmp_path / "trial"))
    assert (await trio.to_thread.run_sync(check)).faults == []
