"""`signalbox backup`."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.connect import failures_as_errors, find_server
from edge.cli.options import config_option, data_option, json_option
from edge.cli.output import print_answer

if TYPE_CHECKING:
    from edge.client.http import Server
    from storage.backup.checking import Contents

# The server is silent while it waits for a GC and copies its database.
_PATIENCE_SECONDS = 3600


@click.command()
@click.argument("path")
@click.option(
    "--keep",
    type=click.IntRange(min=1),
    metavar="N",
    help="In a folder, remove all dated backups but the newest N.",
)
@click.option("--overwrite", is_flag=True, help="Replace PATH if it is a file.")
@json_option
@data_option
@config_option
def backup(
    data: str | None,
    config: Path | None,
    path: str,
    keep: int | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Copy a running server's data to one file, and verify it.

    If PATH is a folder, the file in it is named by the date and time.
    """
    from storage.backup.saving import prune, save

    place = Path(path).expanduser()
    with failures_as_errors(), reporting_backup_errors(place):
        server = find_server(data, config, for_backup=True)
        _prepare(place, is_folder=bool(keep) or path.endswith(os.sep), overwrite=overwrite)
        file, contents = save(_download(server), place)
        if contents.faults:
            raise click.ClickException(
                f"the server's data is damaged:{contents.name_faults()}The copy is in {file}, "
                "and earlier backups were left alone. Run `signalbox repo fsck`"
            )
        removed = prune(file, keep) if keep else []
    size = file.stat().st_size
    said = f"Saved and verified {file}: {size / 1e6:.1f} MB, {describe(contents)}."
    said += f" Removed {len(removed)} older." if removed else ""
    answer = {"path": str(file), "bytes": size, "removed": list(map(str, removed))}
    print_answer(answer | contents._asdict(), as_json, said)


def describe(contents: "Contents") -> str:
    rooms, hosted = contents.rooms, contents.repositories
    return f"{rooms} room{'s' * (rooms != 1)} and {hosted} repositor{'y' if hosted == 1 else 'ies'}"


@contextmanager
def reporting_backup_errors(place: Path) -> Iterator[None]:
    from storage.backup.archive import BackupError
    from storage.folder import FolderError

    # `systemctl stop` and a closed terminal must leave no draft, and `nohup` must still work.
    endings = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except (BackupError, FolderError) as error:
        raise click.ClickException(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"{error.filename or place}: {error.strerror}") from None
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)


def _prepare(place: Path, *, is_folder: bool, overwrite: bool) -> None:
    if place.is_dir():
        return
    if not place.exists():
        (place if is_folder else place.parent).mkdir(mode=0o700, parents=True, exist_ok=True)
    elif is_folder:
        raise click.ClickException(f"{place} is not a folder")
    elif not place.is_file():
        raise click.ClickException(f"{place} is not a plain file, so it could not be verified")
    elif not overwrite:
        raise click.ClickException(f"{place} exists. Name another file, or add --overwrite")


def _download(server: "Server") -> Iterator[bytes]:
    import httpx

    from edge.client.http import CallFailed, answer_of, http_client

    server.call("GET", "/api/config")  # a wrong address fails soon, and clearly
    headers = {"Authorization": f"Bearer {server.token}"}
    try:
        with (
            http_client(server.url, _PATIENCE_SECONDS) as client,
            client.stream("POST", "/admin/backup", headers=headers, json={}) as response,
        ):
            if not response.is_success:
                response.read()
                answer_of(response, server.url)
            yield from response.iter_bytes()
    except httpx.HTTPError as error:
        raise CallFailed(f"no backup was made: {server.url} broke off: {error}") from None
