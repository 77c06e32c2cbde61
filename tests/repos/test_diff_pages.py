"""Tree.Diff in pages, and with renames."""

TEXT = "".join(f"line {number}\n" for number in range(20))


async def test_pages_give_each_file_once_and_a_rename_as_one(admin, history):
    old = await history.commit({"z/moved": TEXT, "edited": TEXT.upper(), "gone": "gone\n"})
    files = {"z/moved": None, "a.b": TEXT, "edited": None, "a/é": TEXT.upper() + "more\n"}
    new = await history.commit({**files, "gone": None, "-a": "", "a0": b"\0"}, old)
    seen, start = [], ""
    for _ in range(3):
        page = await admin("Tree.Diff", to=new, start=start, most_files=2, find_renames=True)
        seen += [(f["path"], f["status"], f["old_path"], f["additions"]) for f in page["files"]]
        start = page["next_start"]
        assert page["truncated"] == bool(start)
    assert start == ""
    assert seen == [
        ("-a", "added", "", 0),
        ("a.b", "renamed", "z/moved", 0),
        ("a/é", "renamed", "edited", 1),
        ("a0", "added", "", 0),
        ("gone", "deleted", "", 0),
    ]
