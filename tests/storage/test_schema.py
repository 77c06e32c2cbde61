import apsw
import pytest

from storage import schema
from storage.database import open_database
from storage.folder import DataFolder, FolderError


async def open_and_close(path):
    async with open_database(path, lambda: 0) as database:
        return database.inline.pragma("user_version")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def change(path, sql):
    db = apsw.Connection(str(path))
    db.execute(sql).fetchall()
    db.close()


async def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path):
    await open_and_close(tmp_path / "db")
    change(tmp_path / "db", "PRAGMA user_version = 999")
    before = contents(tmp_path)
    with pytest.raises(FolderError, match=r"newer release \(format 999"):
        await open_and_close(tmp_path / "db")
    assert contents(tmp_path) == before


async def test_someone_elses_file_is_refused_untouched(tmp_path):
    change(tmp_path / "other", "CREATE TABLE theirs (x)")
    (tmp_path / "junk").write_text("not a database" * 100)
    before = contents(tmp_path)
    with pytest.raises(FolderError, match="not a Signalbox database"):
        await open_and_close(tmp_path / "other")
    with pytest.raises(FolderError, match="not a database"):
        await open_and_close(tmp_path / "junk")
    assert contents(tmp_path) == before


async def test_migrations_apply_once_and_all_or_nothing(tmp_path, monkeypatch):
    released = schema.migrations()
    assert await open_and_close(tmp_path / "db") == len(released)

    monkeypatch.setattr(schema, "migrations", lambda: [*released, "CREATE TABLE a (x)", "OOPS"])
    with pytest.raises(FolderError, match="OOPS"):
        await open_and_close(tmp_path / "db")

    monkeypatch.setattr(schema, "migrations", lambda: [*released, "CREATE TABLE a (x)"])
    assert [await open_and_close(tmp_path / "db") for _ in range(2)] == [len(released) + 1] * 2


async def test_a_migration_is_preceded_by_a_whole_copy(tmp_path, monkeypatch):
    released = schema.migrations()
    await open_and_close(tmp_path / "db")
    assert list(contents(tmp_path)) == ["db"]
    crashed = apsw.Connection(str(tmp_path / "db"))  # while it is open, the row is only in the WAL
    crashed.execute("INSERT INTO health VALUES (7, x'')")

    monkeypatch.setattr(schema, "migrations", lambda: [*released, "DELETE FROM health"])
    await open_and_close(tmp_path / "db")
    crashed.close()
    copy = tmp_path / f"db.format-{len(released)}"
    assert set(contents(tmp_path)) == {"db", copy.name}
    assert copy.stat().st_mode & 0o777 == 0o600
    kept = apsw.Connection(str(copy))
    assert kept.pragma("user_version") == len(released)
    assert kept.execute("SELECT id FROM health").get == 7


async def test_nothing_is_migrated_without_the_copy(tmp_path, monkeypatch):
    released = schema.migrations()
    await open_and_close(tmp_path / "db")
    (tmp_path / f"db.format-{len(released)}").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(schema, "migrations", lambda: [*released, "CREATE TABLE a (x)"])
        with pytest.raises(FolderError, match="cannot first be copied"):
            await open_and_close(tmp_path / "db")
    assert await open_and_close(tmp_path / "db") == len(released)


def test_an_open_folder_is_made_private_unless_it_is_shared(tmp_path):
    for folder in ("ours", "shared/other-program"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder.split("/")[0]).chmod(0o755)
    with DataFolder(tmp_path / "ours").locked():
        assert (tmp_path / "ours").stat().st_mode & 0o777 == 0o700
    with pytest.raises(FolderError, match="of its own"), DataFolder(tmp_path / "shared").locked():
        pass
    assert (tmp_path / "shared").stat().st_mode & 0o777 == 0o755
