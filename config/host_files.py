"""The files that put Signalbox under systemd, and where each goes on a host."""

import re
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from config.loader import SECRETS, SYSTEM_CONFIG
from edge.common import tokens

PROGRAM = "/usr/local/bin/signalbox"
_DATA = "/var/lib/signalbox"
_UNITS = Path("/etc/systemd/system")
_UNIT_KINDS = (".service", ".socket", ".timer")


class HostFile(NamedTuple):
    path: Path
    text: str
    is_operators: bool = False  # written once, and then theirs to edit
    mode: int = 0o644


def host_files(program: str = PROGRAM) -> list[HostFile]:
    # In a checkout, config/systemd is a link to the top-level folder. A wheel holds the files.
    shipped = files("config")

    def read(name: str) -> str:
        return shipped.joinpath(name).read_text(encoding="utf-8")

    names = sorted(entry.name for entry in shipped.joinpath("systemd").iterdir())
    units = [
        HostFile(_UNITS / name, read(f"systemd/{name}").replace(PROGRAM, program))
        for name in names
        if name.endswith(_UNIT_KINDS)
    ]
    settings = _with_setting(read("signalbox.toml"), "data_dir", _DATA)
    metrics_token = tokens.new_secret("sbx_metrics_")
    secrets = _with_setting(read(f"systemd/{SECRETS}.example"), "metrics_token", metrics_token)
    folder = SYSTEM_CONFIG.parent
    return [
        *units,
        HostFile(Path("/etc/sysusers.d/signalbox.conf"), read("systemd/sysusers.conf")),
        HostFile(SYSTEM_CONFIG, settings, is_operators=True),
        HostFile(folder / SECRETS, secrets, is_operators=True, mode=0o600),
        HostFile(folder / "services.env", read("systemd/services.env"), is_operators=True),
        HostFile(folder / "nginx.conf.example", read("nginx.conf")),
    ]


def _with_setting(text: str, key: str, value: str) -> str:
    return re.sub(rf"(?m)^#{key} = .*", f'{key} = "{value}"', text)
