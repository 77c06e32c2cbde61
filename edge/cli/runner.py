"""`signalbox runner`."""

import os
import signal
from contextlib import closing
from pathlib import Path

import click

from edge.cli.hosted import key_option, service_client
from edge.cli.options import config_option, data_option, not_empty

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _images(context: click.Context, option: click.Parameter, given: list[str]) -> dict[str, Path]:
    images = {}
    for text in given:
        name, _, folder = text.partition("=")
        if not (name and folder):
            raise click.BadParameter("expected NAME=FOLDER")
        images[name] = Path(os.fsdecode(_FOLDER.convert(folder, option, context))).resolve()
    return images


def _forget_how_it_was_started() -> None:
    """A verdict must not depend on a umask, or on the signals that `nohup` and `&` ignore."""
    os.umask(0o022)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # unlike ignoring, this is not inherited


@click.command()
@key_option
@click.option(
    "--repo",
    metavar="OWNER/NAME",
    callback=not_empty,
    help="Only its jobs. [default: all that it may claim]",
)
@click.option(
    "--read-only",
    type=_FOLDER,
    multiple=True,
    metavar="FOLDER",
    help="Show checks this too, such as a toolchain, and put its bin on their PATH; repeatable.",
)
@click.option(
    "--image",
    "images",
    multiple=True,
    callback=_images,
    metavar="NAME=FOLDER",
    help="The root folder for checks that name this image; repeatable.",
)
@click.option(
    "--environment-digest",
    default="",
    metavar="TEXT",
    help="Your name for what this runner provides. It is signed into each verdict.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="CACHE_DIRECTORY",
    metavar="FOLDER",
    help="For objects and checkouts. [default: CACHE_DIRECTORY, or ~/.cache/signalbox]",
)
@data_option
@config_option
def runner(
    key_file: Path | None,
    repo: str | None,
    read_only: tuple[Path, ...],
    images: dict[str, Path],
    environment_digest: str,
    cache: Path | None,
    data: str | None,
    config: Path | None,
) -> None:
    """Run the checks that policies require, each in a sandbox, and sign their verdicts."""
    from edge.cli.unattended import unattended

    if os.name != "posix":
        raise click.ClickException("checks run in bubblewrap, which needs Linux")
    if key_file is None:
        raise click.UsageError(
            "give --key FILE. An admin makes one with: signalbox key enrol ci FILE --role runner"
        )
    with unattended():
        from edge.client.keys import load_key
        from edge.client.runner.bubblewrap import installed
        from edge.client.runner.checkouts import Checkouts, own_folder
        from edge.client.runner.layout import Layout
        from edge.client.runner.sandbox import Sandbox
        from edge.client.runner.worker import Worker

        signer = load_key(key_file)
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (a service's user may have none)
        cache = cache or Path(os.getenv("XDG_CACHE_HOME") or home / ".cache", "signalbox")
        layout = Layout(images, [Path(os.path.abspath(folder)) for folder in read_only])  # noqa: PTH100
        layout.require_hidden([key_file, cache, home, Path(os.getenv("AGENTMASH_HOME") or home)])
        sandbox = Sandbox(layout)
        installed("git", "git")
        _forget_how_it_was_started()
        with (
            own_folder(cache.resolve()) as folder,
            closing(Checkouts(folder, sandbox.owner)) as checkouts,
        ):
            sandbox.try_out(checkouts.scratch)
            with service_client(signer, data, config) as client:
                client.repo = (repo or "").lower()
                Worker(client, signer, sandbox, checkouts, environment_digest).run()
