"""Gathers loose objects and small packs into one pack. No object is dropped, so no writer waits.

Each landing leaves a few files. Left alone, they would slow every fetch and use up the inodes.
"""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from storage.git import inventory, loose, stored
from storage.git.program import GitFailed, as_lines
from storage.git.repository import Git

# Ids spread evenly over 256 folders, so this many in one is some 2,000 in all.
LOOSE_IN_A_FOLDER = 8
SMALL_PACKS = 16
# A stop waits for the round that is under way, so a round is kept to a few seconds.
MOST_FILES = 4000
_MOST_BYTES = 32 * 2**20  # of loose files, and again of packs


def is_due(git_dir: Path) -> bool:
    objects = git_dir / "objects"
    files = sum(map(_is_small, objects.glob("17/*")))
    packs = sum(map(_is_small, _movable_packs(objects)))
    return files >= LOOSE_IN_A_FOLDER or packs >= SMALL_PACKS


def roll_up(git: Git) -> bool:
    """One round, with GC, fsck and backups held off. Says whether another is needed."""
    every_file = (loose.path_of(git.objects, oid) for oid in inventory.loose_ids(git.objects))
    files, has_more_files = _first_few(every_file)
    packs, has_more_packs = _first_few(sorted(_movable_packs(git.objects), key=_size))
    kinds = _sound(git, files)
    # For a moment everything is there twice, which must not be what fills the disk.
    if len(kinds) + len(packs) < 2 or shutil.disk_usage(git.path).free < 4 * _MOST_BYTES:
        return False
    oids = {*kinds, *(oid for pack in packs for oid in inventory.packed_ids(pack))}
    commits = [oid for oid, kind in kinds.items() if kind == "commit"]
    made = write_pack(git, _with_paths(git, oids, commits), oids)
    for oid in kinds:
        loose.path_of(git.objects, oid).unlink()
    for pack in set(packs) - {made}:
        remove_pack(pack)
    return has_more_files or has_more_packs


def write_pack(git: Git, listing: bytes, oids: Iterable[str]) -> Path:
    """It is on disk when this returns. A failure names the damaged object, if there is one."""
    folder = git.objects / "pack"
    options = ("--quiet", "--delta-base-offset", "--threads=1", "--window-memory=64m")
    try:
        with git.scratch(git.objects) as scratch:  # or each failure would leave half a pack
            env = {"GIT_OBJECT_DIRECTORY": str(scratch)}
            made = git.run("pack-objects", *options, str(folder / "pack"), stdin=listing, env=env)
    except GitFailed:
        stored.verify_all(git, oids)
        raise
    loose.sync_folders([folder])
    return folder / f"pack-{made.stdout.decode().strip()}.pack"


def leave_to_age(pack: Path) -> None:
    """For garbage that GC had to spare. Packing it again and again would keep it young for good."""
    pack.with_suffix(".keep").touch()


def remove_pack(pack: Path) -> None:
    for suffix in (".idx", ".pack", ".rev", ".keep"):
        pack.with_suffix(suffix).unlink(missing_ok=True)


def _movable_packs(objects: Path) -> list[Path]:
    return [pack for pack in inventory.packs(objects) if not pack.with_suffix(".keep").exists()]


def _sound(git: Git, files: list[Path]) -> dict[str, str]:
    """Their kinds, by id. Git would take a damaged file's name on trust, so that one stays."""
    kinds = {}
    for oid in (file.parent.name + file.name for file in files):
        with suppress(stored.Corrupt):
            kinds[oid] = stored.verify(git, oid).kind
    return kinds


def _with_paths(git: Git, oids: set[str], commits: Collection[str]) -> bytes:
    """Paths only guide the compression, so a walk that fails half-way will do."""
    walk = "rev-list", "--objects", "--no-walk", "--stdin"
    listed = git.run(*walk, stdin=as_lines(commits), allow=(0, 128)).stdout.split(b"\n")[:-1]
    named = [line + b"\n" for line in listed if line[:40].decode() in oids]
    return b"".join(named) + as_lines(oids)


def _first_few(files: Iterable[Path]) -> tuple[list[Path], bool]:
    """The small ones that fit in a round, and whether there are more."""
    taken: list[Path] = []
    room = _MOST_BYTES
    for file in filter(_is_small, files):
        room -= _size(file)
        if room < 0 or len(taken) == MOST_FILES:
            return taken, True
        taken.append(file)
    return taken, False


def _is_small(file: Path) -> bool:
    with suppress(FileNotFoundError):  # GC may be at work
        return _size(file) < _MOST_BYTES // 4
    return False


def _size(file: Path) -> int:
    return file.stat().st_size
