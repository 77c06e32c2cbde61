"""`signalbox restore`."""

from pathlib import Path

import click

from edge.cli.backup import describe, reporting_backup_errors
from edge.cli.options import json_option
from edge.cli.output import print_answer

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("path", type=_PATH)
@click.option("--data", required=True, type=_PATH, metavar="DIR", help="The folder to fill.")
@click.option("--overwrite", is_flag=True, help="Set aside the data that DIR holds.")
@click.option("--salvage", is_flag=True, help="Accept a backup that was taken from damaged data.")
@json_option
def restore(path: Path, data: Path, overwrite: bool, salvage: bool, as_json: bool) -> None:
    """Fill a data folder from a backup. No server may be using the folder."""
    from edge.common.times import iso
    from storage.backup import restoring
    from storage.folder import DataFolder

    folder = DataFolder(data.expanduser())
    with reporting_backup_errors(folder.path):
        contents, replaced = restoring.restore(
            path.expanduser(), folder, overwrite=overwrite, salvage=salvage
        )
    if contents.faults:
        click.echo(f"The restored data is damaged:{contents.name_faults()}", err=True, nl=False)
    said = f"Restored {describe(contents)} to {folder.path}, as of {iso(contents.taken_ms)}."
    said += f" The earlier data is in {replaced}: delete it when you are sure." if replaced else ""
    answer = {"data": str(folder.path), "replaced": replaced and str(replaced)}
    print_answer(answer | contents._asdict(), as_json, said)
