"""The limits, refusals and odd cases of History and Tree."""

import pytest
import trio

from edge.repos import blame
from edge.repos import history as history_operations
from storage.git import loose, output
from tests.support.agwp import REPO
from tests.support.random_history import commit_script, publish


async def test_an_empty_repository_has_an_empty_log_and_tree(admin):
    assert (await admin("History.Log"))["changesets"] == []
    assert (await admin("Tree.GetTree"))["total_entries"] == 0
    assert (await admin("Tree.ListDirectory"))["entries"] == []
    assert (await admin("Tree.ResolvePath", path="a"))["kind"] == "missing"
    assert (await admin("Tree.Diff", to="main"))["files"] == []
    assert (await admin("History.Ancestors", want=["main"]))["changeset_ids"] == []
    assert await admin.code("Tree.GetFile", path="a") == "not_found"
    assert await admin.code("History.Blame", path="a") == "not_found"
    assert await admin.code("History.ResolveRev", rev="main") == "not_found"


async def test_a_changeset_says_who_when_and_what(api, admin, history, set_head):
    files = {b"run": (b"100755", b"x")}
    scripts = [commit_script(1, [], 5, {b"old": (b"100644", b"")})]
    scripts.append(commit_script(2, [1], 1_700_000_000, files, b"Title\n\nBody\n"))
    first, second = await publish(api, history, scripts)
    await set_head(second)
    assert (await admin("History.ResolveRev", rev="main~1"))["changeset_id"] == first
    changeset = await admin("History.GetChangeset", rev=second[:8], include_ops=True)
    blob = history.git("rev-parse", "main:run")
    assert changeset == {
        "id": second,
        "namespace": REPO,
        "parents": [first],
        "author": "Ann <ann@example.com>",
        "timestamp_ms": 1_700_000_000_000,
        "message": "Title\n\nBody",
        "generation": 2,
        "published": True,
        "ops": [
            {"path": "old", "op": "delete", "blob_id": "", "file_type": "", "executable": False},
            {
                "path": "run",
                "op": "put",
                "blob_id": blob,
                "file_type": "regular",
                "executable": True,
            },
        ],
    }
    assert (await admin("History.Log"))["changesets"][0] == {**changeset, "ops": []}


async def test_a_workspace_edit_is_by_its_identity(admin, acting_as):
    bot = await acting_as("agent:bot", "writer")
    await bot("Workspace.Create", name="w", stream="main")
    await bot("Workspace.Modify", name="w", changes=[{"path": "a", "content": "YQo="}])
    assert (await bot("History.GetChangeset", rev="@w"))["author"] == "agent:bot"
    assert (await bot("History.Blame", rev="@w", path="a"))["lines"][0]["author"] == "agent:bot"


@pytest.mark.parametrize(
    ("name", "field", "asked", "other"),
    [
        ("History.Log", "changesets", {}, {"path": "a"}),
        ("History.Ancestors", "changeset_ids", {"want": ["main"]}, {"want": ["main~1"]}),
        ("Tree.GetTree", "entries", {}, {"rev": "main~1"}),
        ("Tree.ListDirectory", "entries", {}, {"path": "a"}),
    ],
)
async def test_pages_stay_with_the_changeset_that_the_first_found(
    admin, history, set_head, name, field, asked, other
):
    await set_head(await history.commit({"b": "1"}, await history.commit({"a": "1"})))
    whole, first = await admin(name, **asked), await admin(name, page_size=1, **asked)
    await set_head(await history.commit({"0": "2"}))
    token = first["next_page_token"]
    second = await admin(name, page_token=token, **asked)
    assert (first[field] + second[field], second["next_page_token"]) == (whole[field], "")
    assert await admin.code(name, page_token=token, **other) == "invalid_argument"
    assert await admin.code(name, page_token="junk", **asked) == "invalid_argument"


async def test_long_messages_end_a_page_early(api, admin, history):
    scripts = [commit_script(n, [n - 1][: n - 1], n, {}, b"m" * 2**20) for n in range(1, 5)]
    ids = await publish(api, history, scripts)
    first = await admin("History.Log", rev=ids[-1])
    second = await admin("History.Log", rev=ids[-1], page_token=first["next_page_token"])
    pages = [[one["id"] for one in page["changesets"]] for page in (first, second)]
    assert pages == [[ids[3], ids[2]], [ids[1], ids[0]]]


async def test_what_is_not_utf8_can_be_listed_and_read(api, admin, history):
    files = {b"caf\xe9/n\xe9": (b"100644", b"d\xe9j\xe0\n"), b".ag/x\\y": (b"100644", b"odd")}
    [rev] = await publish(api, history, [commit_script(1, [], 1, files, b"\xff message")])
    paths = [entry["path"] for entry in (await admin("Tree.GetTree", rev=rev))["entries"]]
    assert paths == [".ag/x\\y", "caf\\xe9/n\\xe9"]
    assert await admin("Tree.GetFile", rev=rev, path=paths[0]) == b"odd"
    assert await admin("Tree.GetFile", rev=rev, path=paths[1]) == b"d\xe9j\xe0\n"
    [line] = (await admin("History.Blame", rev=rev, path=paths[1]))["lines"]
    assert (line["path"], line["text"]) == (paths[1], "d\ufffdj\ufffd")
    [changeset] = (await admin("History.Log", rev=rev, path=paths[1]))["changesets"]
    assert changeset["message"].endswith(" message")
    assert [file["path"] for file in (await admin("Tree.Diff", to=rev))["files"]] == paths


async def test_a_refusal_names_its_cause(api, admin, history, set_head):
    files = {
        b"d/f": (b"100644", b"1\n2\n"),
        b"link": (b"120000", b"d"),
        b"sub": (b"160000", b"1" * 40),
        b"bin": (b"100644", b"\0"),
    }
    await set_head(*await publish(api, history, [commit_script(1, [], 1, files)]))
    assert await admin("Tree.GetFile", path="link") == b"d"
    assert (await admin("Tree.ResolvePath", path="link/f"))["kind"] == "missing"
    assert await admin("Tree.ResolvePath", path="d/") == {"kind": "dir"}
    invalid, absent = "invalid_argument", "not_found"
    for name, fields, code, cause in [
        ("Tree.GetFile", {"path": "d"}, invalid, "a directory"),
        ("Tree.GetFile", {"path": "sub"}, invalid, "a submodule"),
        ("Tree.GetFile", {"path": "d/f/g"}, absent, "path:"),
        ("Tree.ListDirectory", {"path": "d/f"}, invalid, "not a directory"),
        ("Tree.ListDirectory", {"path": "e"}, absent, "path:"),
        ("Tree.ResolvePath", {"path": "d/../bin"}, invalid, "`..`"),
        ("Tree.GetTree", {"rev": "--all"}, absent, "rev:"),
        ("Tree.Diff", {}, invalid, "to: required"),
        ("Tree.Diff", {"to": "main", "paths": ["d", "/d"]}, invalid, "paths[1]: must be relative"),
        ("Tree.Diff", {"to": "main", "paths": ["d"] * 1001}, invalid, "at most 1000"),
        ("History.Log", {"path": "x" * 4097}, invalid, "4096 bytes"),
        ("History.GetChangeset", {}, invalid, "rev: required"),
        ("History.MergeBase", {"a": "main"}, invalid, "b: required"),
        ("History.Ancestors", {"want": ["2" * 40]}, absent, "want: 2222"),
        ("History.Blame", {}, invalid, "path: required"),
        ("History.Blame", {"path": "bin"}, invalid, "binary"),
        ("History.Blame", {"path": "d/f", "first_line": 3}, invalid, "ends at line 2"),
        ("History.Blame", {"path": "d/f", "first_line": 2, "last_line": 1}, invalid, "before"),
    ]:
        failure = await admin.failure(name, **fields)
        assert (failure.code, cause in failure.message) == (code, True), (name, failure.message)


async def test_a_diff_keeps_its_limits(admin, history):
    many = await history.commit({f"{n // 500}/{n}": "x\n" for n in range(501)})
    for paths, truncated in [([], True), (["0"], False)]:
        answer = await admin("Tree.Diff", to=many, paths=paths)
        assert (len(answer["files"]), answer["truncated"]) == (500, truncated)

    large = ("x" * 1023 + "\n") * 3000
    answer = await admin("Tree.Diff", to=await history.commit({"a": large, "b": large, "c": "x\n"}))
    shown = [(file["path"], file["additions"], bool(file["patch"])) for file in answer["files"]]
    assert shown == [("a", 3000, True), ("b", 3000, False), ("c", 1, True)]
    assert answer["truncated"]

    text = "".join(f"{n}\n" for n in range(500))
    edit = await history.commit({"a": text.replace("250\n", "")}, await history.commit({"a": text}))
    [file] = (await admin("Tree.Diff", to=edit, context=101))["files"]
    assert "@@ -151,201 +151,200 @@" in file["patch"]


async def test_blame_stops_at_max_commits_and_keeps_to_its_lines(api, admin, history, monkeypatch):
    def files(count):
        return {b"f": (b"100644", b"".join(b"%d\n" % n for n in range(0, count, 100)))}

    scripts = [commit_script(n, [n - 1][: n - 1], n, files(n)) for n in range(1, 602)]
    ids = await publish(api, history, scripts)

    async def blamed(**fields):
        answer = await admin("History.Blame", rev=ids[-1], path="f", **fields)
        lines = [(ids.index(line["changeset"]), line["boundary"]) for line in answer["lines"]]
        return lines, answer["visited"], answer["truncated"]

    whole = [(n, False) for n in range(0, 601, 100)]
    assert await blamed() == await blamed(max_commits=601) == (whole, 601, False)
    assert await blamed(max_commits=150) == ([(450, True)] * 5 + whole[5:], 150, True)
    assert await blamed(first_line=6, last_line=99) == (whole[5:], 101, False)
    monkeypatch.setattr(blame, "MOST_LINES", 6)
    assert await admin.code("History.Blame", rev=ids[-1], path="f") == "too_large"


async def test_too_many_ops_are_refused(admin, history, monkeypatch):
    monkeypatch.setattr(history_operations, "MAX_CHANGESET_OPS", 1)
    rev = await history.commit({"a": "", "b": ""})
    assert await admin.code("History.GetChangeset", rev=rev, include_ops=True) == "too_large"


async def test_a_lost_object_is_named(admin, history):
    rev = await history.commit({"a": "soon to be lost\n"})
    blob = history.git("rev-parse", f"{rev}:a")
    loose.path_of(history.path / "objects", blob).unlink()
    for name, fields in [
        ("Tree.GetTree", {"rev": rev}),
        ("Tree.Diff", {"to": rev}),
        ("History.Blame", {"rev": rev, "path": "a"}),
    ]:
        failure = await admin.failure(name, **fields)
        assert (failure.code, blob in failure.message) == ("object_missing", True)


async def test_git_is_ended_when_its_caller_has_left(api, history):
    await history.commit({"a": "1"})
    asks, ended = history.git("hash-object", "-w", "--stdin", stdin=b"x" * 2**20) + "\n", []

    def read_for_long(git):
        with output.records(git, "cat-file", "--batch", stdin=asks.encode() * 10_000) as lines:
            next(lines)
            trio.from_thread.run_sync(scope.cancel)
            ended.extend(map(len, lines))

    with trio.CancelScope() as scope:
        await api.services.repos.store.work(history.repo_id, read_for_long)
    assert (scope.cancelled_caught, ended) == (True, [])
