"""`signalbox systemd install`, the files that it writes, and what systemd makes of them."""

import json
import re
import shlex
import subprocess
from configparser import ConfigParser
from pathlib import Path

import pytest
from click.testing import CliRunner

from config.loader import load_settings
from config.settings import Settings
from edge.cli.main import signalbox

SHIPPED = Path(__file__).parents[2] / "systemd"
UNITS = sorted(path.name for path in SHIPPED.glob("signalbox*"))
SERVICES = [name for name in UNITS if name.endswith(".service")]


@pytest.fixture
def install(tmp_path):
    def install(*flags):
        words = ["systemd", "install", "--root", str(tmp_path), *flags]
        return CliRunner().invoke(signalbox, words, catch_exceptions=False)

    return install


def outcomes(result):
    return {Path(path).name: said for path, said in json.loads(result.stdout)["files"].items()}


def service(name):
    unit = ConfigParser(strict=False, interpolation=None)
    unit.read(SHIPPED / name)
    return unit["Service"]


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def test_the_units_are_written_as_they_are_in_the_repository(install, tmp_path):
    assert "systemctl enable --now signalbox.service" in install().stdout
    written = {path.name: path.read_text() for path in (tmp_path / "etc/systemd/system").iterdir()}
    assert written == {name: (SHIPPED / name).read_text() for name in UNITS}
    assert len(UNITS) == 6


def test_the_starting_settings_load_and_only_root_can_read_the_secrets(install, tmp_path):
    result, folder = install(), tmp_path / "etc/signalbox"
    settings = load_settings(folder / "signalbox.toml", {}, {})
    assert settings.server.data_dir == Path(
        "/var/lib", service("signalbox.service")["StateDirectory"]
    )
    token = settings.telemetry.metrics_token.get_secret_value()
    assert re.fullmatch("sbx_metrics_[0-9a-f]{40}", token)
    assert token not in result.output
    modes = {path.name: path.stat().st_mode & 0o777 for path in (folder, *folder.glob("*.toml"))}
    assert modes == {"signalbox": 0o755, "signalbox.toml": 0o644, "secrets.toml": 0o600}


def test_the_file_of_secrets_has_a_line_for_each():
    secrets = [
        key
        for _, section in Settings()
        for key, value in section
        if hasattr(value, "get_secret_value")
    ]
    listed = re.findall(r"(?m)^#(\w+) = ", (SHIPPED / "secrets.toml.example").read_text())
    assert listed == secrets


def test_a_second_run_keeps_what_the_operator_changed(install, tmp_path):
    install()
    secrets, unit = tmp_path / "etc/signalbox/secrets.toml", tmp_path / "etc/systemd/system"
    before = secrets.read_text()
    assert set(outcomes(install("--json")).values()) == {"current", "kept"}
    assert "systemctl try-restart" in install().stdout

    (unit / "signalbox.service").write_text("edited")
    (unit / "signalbox.socket").unlink()
    (unit / "signalbox-queue.service").unlink()
    (unit / "signalbox-queue.service").symlink_to("/dev/null")
    refused = install()
    assert (refused.exit_code, "--overwrite" in refused.stderr) == (1, True)
    assert str(unit / "signalbox.service") in refused.stderr
    assert not (unit / "signalbox.socket").exists()

    done = outcomes(install("--overwrite", "--json"))
    assert (done["signalbox.service"], done["signalbox.socket"]) == ("replaced", "written")
    assert (done["signalbox-queue.service"], done["secrets.toml"]) == ("masked", "kept")
    assert secrets.read_text() == before


@pytest.mark.parametrize(
    ("program", "named"),
    [("signalbox", "absolute"), ("/opt/my app/%u", "letters"), ("/home/a/signalbox", "/home")],
)
def test_a_program_that_a_unit_could_not_start_is_refused(install, program, named):
    refused = install("--program", program)
    assert (refused.exit_code, named in refused.stderr) == (2, True)


def test_systemd_finds_no_fault_in_the_units(install, tmp_path):
    install("--program", "/bin/true")
    verified = analyze("verify", *(tmp_path / "etc/systemd/system").iterdir())
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")


@pytest.mark.parametrize("name", sorted(set(SERVICES) - {"signalbox-runner.service"}))
def test_exposure_is_at_most_one_and_a_half(name):
    rated = analyze("security", "--offline=true", SHIPPED / name).stdout
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", rated)[1]) <= 1.5


def test_systemd_makes_a_user_for_each_service(install, tmp_path):
    install()
    planned = subprocess.run(
        ["systemd-sysusers", "--dry-run", "--root", tmp_path], capture_output=True, text=True
    )
    users = set(re.findall(r"Creating user '?([\w-]+)", planned.stderr))
    assert users == {service(name)["User"] for name in SERVICES}


@pytest.mark.parametrize("name", SERVICES)
def test_each_service_gives_its_command_flags_that_it_has(name):
    line = re.sub(r" \$\w+", "", service(name)["ExecStart"]).replace("${KEEP}", "14")
    command, words = signalbox, shlex.split(line)[1:]
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    given = command.make_context(name, words).params
    assert given.get("key_file") or given["config"] == Path("/etc/signalbox/signalbox.toml")


def test_the_descriptor_limit_fits_ten_times_the_stream_budget():
    limit = int(service("signalbox.service")["LimitNOFILE"])
    assert limit > 10 * Settings().limits.streams_per_server
