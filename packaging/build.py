"""Builds the single file: conda-forge's Python and our wheels, behind a few lines of `sh`."""

import argparse
import gzip
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

_HERE = Path(__file__).resolve().parent
_PROJECT = _HERE.parent
_PYTHON, _LIBRARY = "3.13.16", "lib/python3.13"
_GLIBC_MINOR = 28  # RHEL 8
# Python and its libraries find each other by relative paths. What conda would point at the build
# folder, such as OpenSSL's settings, points here instead, where no user can put a file.
_NO_PREFIX = "/dev/null/signalbox"
# No import reaches these. The interpreter is linked statically, so that includes libpython.
_UNUSED = f"""
    compiler_compat conda-meta include man sbin share *-conda*-linux-gnu
    lib/*.a lib/*.sh lib/cmake lib/pkgconfig lib/terminfo lib/libpython*
    lib/libgomp* lib/libitm* lib/libquadmath* etc
    lib/itcl* lib/libtcl* lib/libtk* lib/sqlite3* lib/tcl* lib/tdbc* lib/thread* lib/tk*
    lib/python3.1 {_LIBRARY}/config-* {_LIBRARY}/ensurepip {_LIBRARY}/idlelib {_LIBRARY}/test
    {_LIBRARY}/tkinter {_LIBRARY}/turtle* {_LIBRARY}/lib-dynload/_t[ek]*
    {_LIBRARY}/site-packages/bin {_LIBRARY}/site-packages/pip {_LIBRARY}/site-packages/pip-*
    {_LIBRARY}/site-packages/apsw/sqlite_extra_binaries {_LIBRARY}/site-packages/apsw/tests
    {_LIBRARY}/site-packages/*/direct_url.json
""".split()

_NEEDS_MICROMAMBA = """\
Building the single file needs micromamba, which fetches conda-forge's Python. It is one program:
install it as the Mamba project's guide says, and put it on PATH. The result does not need it."""


def build(output: Path, level: int) -> None:
    if sys.platform != "linux":
        sys.exit("The single file is built on Linux, for Linux. Elsewhere, install the wheel.")
    if not shutil.which("micromamba"):
        sys.exit(_NEEDS_MICROMAMBA)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".build-", dir=output.parent) as scratch:
        root, draft = Path(scratch, "root").absolute(), Path(scratch, "signalbox")
        _install_python(root)
        _install_program(root)
        _trim(root)
        _compile(root)
        _pack(root, draft, level)
        draft.replace(output)


def _run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, env=os.environ | variables)


def _install_python(root: Path) -> None:
    _run(
        *("micromamba", "create", "--quiet", "--yes", "--always-copy", "--no-pyc"),
        *("--prefix", root, "--relocate-prefix", _NO_PREFIX),
        *("--override-channels", "--channel", "conda-forge", f"python={_PYTHON}", "pip"),
        CONDA_OVERRIDE_GLIBC=f"2.{_GLIBC_MINOR}",
    )
    for record in root.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if (licences := Path(package["extracted_package_dir"], "info/licenses")).is_dir():
            shutil.copytree(licences, root / "licenses" / record.stem)


def _install_program(root: Path) -> None:
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, _GLIBC_MINOR + 1))]
    _run(
        *(root / "bin/python3", "-I", "-m", "pip", "install", "--quiet", "--no-compile"),
        *("--disable-pip-version-check", "--root-user-action=ignore", "--only-binary=:all:"),
        *(f"--platform={tag}_{platform.machine()}" for tag in tags),
        *("--constraint", _PROJECT / "constraints.txt"),
        *("--target", root / _LIBRARY / "site-packages", _PROJECT),
        TMPDIR=str(root.parent),
    )
    shutil.copy(_HERE / "sitecustomize.py", root / _LIBRARY / "site-packages")
    shutil.copy(_HERE / "start.py", root)
    shutil.copy(_HERE / "command.sh", root / "bin/signalbox")
    (root / "bin/signalbox").chmod(0o755)


def _trim(root: Path) -> None:
    programs = {"signalbox", "python3", (root / "bin/python3").resolve().name}
    unused = [path for path in (root / "bin").iterdir() if path.name not in programs]
    for path in [*unused, *(path for pattern in _UNUSED for path in root.glob(pattern))]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _compile(root: Path) -> None:
    """Ahead of time, since the first hook call has seconds, and a cache may be read-only."""
    _run(
        *(root / "bin/python3", "-I", "-B", "-m", "compileall", "-q", "-f", "-j0", "-s", root),
        *("--invalidation-mode", "unchecked-hash", root / _LIBRARY),
    )


def _pack(root: Path, output: Path, level: int) -> None:
    release = tomllib.loads((_PROJECT / "pyproject.toml").read_text())["project"]["version"]
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, root.rglob("*"))):
        digest.update(bytes(path.relative_to(root)) + hashlib.sha256(path.read_bytes()).digest())
    name = f"signalbox-{release}-{digest.hexdigest()[:16]}"
    with output.open("wb") as file:
        file.write(launcher(release, name))
        with (
            gzip.GzipFile("", "wb", level, file, mtime=0) as packed,
            tarfile.open(fileobj=packed, mode="w") as archive,
        ):
            archive.add(root, name, filter=_anonymous)
    output.chmod(0o755)


def launcher(release: str, name: str) -> bytes:
    text = (_HERE / "launcher.sh").read_text()
    for blank, value in {"RELEASE": release, "BUILD": name, "MACHINE": platform.machine()}.items():
        text = text.replace(f"@{blank}@", value)
    # Filling in the offset must not move it.
    return text.replace("@OFFSET@", f"{len(text.encode()) + 1:<8}").encode()


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    entry.mtime, entry.mode = 0, 0o755 if entry.mode & 0o100 else 0o644
    return entry


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--level", type=int, default=6, help="gzip's, from 1 (quick) to 9 (small)")
    arguments = parser.parse_args()
    try:
        build(arguments.output, arguments.level)
    except subprocess.CalledProcessError as failure:
        sys.exit(f"The build stopped, since {Path(failure.cmd[0]).name} failed.")
