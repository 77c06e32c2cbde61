"""Trees that are fetched from a real server, and what is written of them."""

import hashlib
import os
import random
import stat
import threading
from contextlib import closing

import pytest

from edge.client.http import CallFailed
from edge.client.runner import disk, objects, tree_writer
from edge.client.runner.checkouts import Checkouts, own_folder
from edge.client.runner.errors import Unsuited
from edge.client.runner.git_wire import pack_in

FILE, PROGRAM, LINK, FOLDER, SUBMODULE = b"100644", b"100755", b"120000", b"40000", b"160000"
ODD = {
    b".gitattributes": (FILE, b"* text eol=crlf ident\nhidden export-ignore\n"),
    b"hidden": (FILE, b"$Id$\nline\n"),
    b"run": (PROGRAM, b"#!/bin/sh\n"),
    b"out": (LINK, b"../../outside"),
    b"-rf \n\\ caf\xe9": (FILE, b""),
    b"Same": (FILE, b"\0" * 3_000_000),
    b"same": {b"empty": {}, b"deep": {b"er": (FILE, b"x")}},
}


def git_id(kind, content):
    return hashlib.sha1(b"%s %d\0%s" % (kind.encode(), len(content), content)).hexdigest()


def tree_id(files, store=git_id):
    """A folder is a dict, and anything else a mode with its content."""
    entries = []
    for name, held in files.items():
        mode, content = (FOLDER, None) if isinstance(held, dict) else held
        oid = tree_id(held, store) if mode == FOLDER else content.hex()
        oid = store("blob", content) if mode in (FILE, PROGRAM, LINK) else oid
        entry = b"%s %s\0%s" % (mode, name, bytes.fromhex(oid))
        entries.append((name + b"/" * (mode == FOLDER), entry))
    return store("tree", b"".join(entry for _, entry in sorted(entries)))


def on_disk(folder):
    def held(path):
        if path.is_symlink():
            return LINK, os.fsencode(os.readlink(path))  # noqa: PTH115
        if path.is_dir():
            return on_disk(path)
        return PROGRAM if path.stat().st_mode & stat.S_IXUSR else FILE, path.read_bytes()

    return {os.fsencode(path.name): held(path) for path in folder.iterdir()}


class Site:
    def __init__(self, admin, checkouts):
        self.admin, self.checkouts, self.fetched = admin, checkouts, []
        self._sent = set()

    def publish(self, files):
        def store(kind, content):
            if (oid := git_id(kind, content)) not in self._sent:
                self._sent.add(self.admin.upload(content, kind))
            return oid

        tree, who = tree_id(files, store), "Ann <ann@example.com> 0 +0000"
        commit = store("commit", f"tree {tree}\nauthor {who}\ncommitter {who}\n\nA\n".encode())
        assert self.admin.call("Object.Publish", head=commit)["state"] == "published"
        return tree

    def take(self, tree):
        def fetch(request):
            self.fetched.append(b"".join(self.admin.git_fetch(request)))
            return self.fetched[-1:]

        return self.checkouts.take(self.admin.repo, tree, fetch, threading.Event())

    def objects_last_fetched(self):
        return int.from_bytes(b"".join(pack_in(self.fetched[-1:]))[8:12])

    def packs(self):
        self.checkouts.settle(self.admin.repo)
        return list(self.checkouts.scratch.parent.glob("objects/*/objects/pack/*.pack"))


@pytest.fixture
def site(admin, tmp_path):
    with closing(Checkouts(tmp_path, (os.geteuid(), os.getegid()))) as checkouts:
        yield Site(admin, checkouts)


def test_a_checkout_hashes_to_its_trees_id(site):
    tree = site.publish(ODD)
    assert tree_id(on_disk(site.take(tree))) == tree


def test_a_submodule_is_an_empty_folder(site):
    assert on_disk(site.take(site.publish({b"lib": (SUBMODULE, b"\x01" * 20)}))) == {b"lib": {}}


def test_each_checkout_is_exact_whatever_came_before(site, tmp_path):
    chance = random.Random(6)
    (outside := tmp_path / "outside").mkdir()
    leaves = [(FILE, b"a"), (FILE, b"b"), (PROGRAM, b"a"), (LINK, bytes(outside))]

    def folder(depth):
        names = chance.sample([b"a", b"b", b"c"], chance.randint(1, 3))
        nests = [name for name in names if depth and chance.random() < 0.5]
        return {n: folder(depth - 1) if n in nests else chance.choice(leaves) for n in names}

    for files in (folder(2) for _ in range(20)):
        assert on_disk(site.take(site.publish(files))) == files
    assert on_disk(outside) == {}


def test_a_later_job_fetches_only_what_is_new_and_sees_nothing_of_the_last_check(site):
    first = site.take(site.publish(ODD))
    (first / "hidden").write_text("changed in place")
    (first / "left").write_text("behind")
    changed = ODD | {b"new": (FILE, b"new")}
    tree = site.publish(changed)
    assert on_disk(site.take(tree)) == changed
    assert site.objects_last_fetched() == 2
    site.take(tree)
    assert len(site.fetched) == 2


@pytest.mark.parametrize("place", [40, None])
def test_a_damaged_cache_is_fetched_anew(site, place):
    tree = site.publish(files := {b"a": (FILE, random.Random(1).randbytes(5000))})
    site.take(tree)
    [pack] = site.packs()
    content = pack.read_bytes()
    pack.unlink()
    pack.write_bytes(content[:place] + b"\xff" * 200 + content[place + 200 :] if place else b"")
    files[b"b"] = files[b"a"]
    assert on_disk(site.take(site.publish(files))) == files


def test_the_cache_stays_small(site, monkeypatch):
    monkeypatch.setattr(objects, "MOST_PACKS", 2)
    for number in (0, 1, 2, 3, 4, 0):
        files = {b"kept": (FILE, b"kept"), b"count": (FILE, b"%d" % number)}
        assert on_disk(site.take(site.publish(files))) == files
        assert len(site.packs()) <= 2
    assert site.objects_last_fetched() == 2


def test_a_tree_that_the_server_lacks_or_that_does_not_fit_is_a_fault(site, monkeypatch):
    with pytest.raises(CallFailed, match="not our ref"):
        site.take("1" * 40)
    tree = site.publish(ODD)
    monkeypatch.setattr(tree_writer, "MOST_ENTRIES", 5)
    with pytest.raises(Unsuited, match="more than 5 files"):
        site.take(tree)
    assert on_disk(site.checkouts.scratch) == {}


class Handmade:
    """Objects that the server would never have taken."""

    def __init__(self):
        self.held = {}

    def add(self, kind, content):
        self.held[(oid := git_id(kind, content)).encode()] = content
        return oid

    def each(self, kind, ids):
        return ((len(self.held[oid]), iter([self.held[oid]])) for oid in ids)


@pytest.mark.parametrize("name", [b"..", b".", b"", b".GIT", b"../escaped", b"link/escaped"])
def test_an_unsafe_name_is_not_written(tmp_path, name):
    made, folder = Handmade(), tmp_path / "checkout"
    folder.mkdir()
    tree = tree_id({b"link": (LINK, b".."), name: {b"escaped": (FILE, b"")}}, made.add)
    with pytest.raises(Unsuited, match="not safe"):
        tree_writer.rewrite(made, folder, "", tree, (os.geteuid(), 0), threading.Event())
    assert on_disk(tmp_path) == {b"checkout": {}}


def test_whatever_a_check_left_is_removed(tmp_path):
    (tmp_path / "kept").mkdir()
    place = os.open(tmp_path, os.O_RDONLY)
    for _ in range(1500):
        os.mkdir("deep", dir_fd=place)
        inner = os.open("deep", os.O_RDONLY, dir_fd=place)
        os.close(place)
        place = inner
    os.symlink(tmp_path / "kept", "link", dir_fd=place)
    os.fchmod(place, 0)
    os.close(place)
    disk.remove(tmp_path / "deep")
    assert on_disk(tmp_path) == {b"kept": {}}


def test_runners_that_share_a_cache_have_a_folder_each(tmp_path):
    with own_folder(tmp_path) as first, own_folder(tmp_path) as second:
        assert first != second
    with own_folder(tmp_path) as again:
        assert again == first
