"""Runs an installed `signalbox` with no network but loopback, and no sight of its source."""

import subprocess
from pathlib import Path

PROJECT = Path(__file__).parents[2]
_SYSTEM = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64")


def succeed(*command, **options):
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def offline(home, program, *, python=None):
    """The start of a command line. It sees the system, `home`, and the folders of the program.

    Unless `python` names the folder of one, the system's Pythons are hidden too.
    """
    line = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--clearenv"]
    line += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in map(Path, _SYSTEM):
        line += (
            ["--symlink", path.readlink(), path]
            if path.is_symlink()
            else ["--ro-bind-try", path, path]
        )
    line += ["--tmpfs", PROJECT]
    if python:
        line += ["--ro-bind", python, python]
    else:
        found = [*Path("/usr/bin").glob("python3*"), *Path("/usr/local/bin").glob("python3*")]
        for path in {path.resolve() for path in found}:
            line += ["--ro-bind", "/dev/null", path]
    line += ["--bind", program.parents[1], program.parents[1], "--bind", home, home]
    return [*line, "--setenv", "HOME", home, "--setenv", "PATH", f"{program.parent}:/usr/bin:/bin"]


def do_the_main_job(home, program, **sight):
    home.mkdir()
    script = (PROJECT / "tests/packaging/main_job.sh").read_text()
    succeed(*offline(home, program, **sight), "sh", "-c", script, stdin=subprocess.DEVNULL)
    assert "[AgentMash: ACTIVE COLLISION] bob" in (home / "advice").read_text()
    assert "return 2" in (home / "landed/cart.py").read_text()
    assert "acme/shop" in (home / "page").read_text()
    assert (PROJECT / "edge/web/static/app.css").read_text() in (home / "assets").read_text()
    assert "Type=notify" in (home / "host/etc/systemd/system/signalbox.service").read_text()
    assert " ERROR " not in (home / "server.log").read_text()


def assert_holds_every_file(site_packages, source):
    """Templates, static files, migrations, the .proto and the units, as well as the code."""
    wanted = {
        file.relative_to(source)
        for package in ("config", "edge", "storage")
        for file in (source / package).rglob("*")
    }
    wanted |= {Path("config/systemd", unit.name) for unit in (source / "systemd").iterdir()}
    assert {".html", ".css", ".sql", ".proto", ".service"} <= {file.suffix for file in wanted}
    assert [file for file in wanted if not (site_packages / file).exists()] == []
