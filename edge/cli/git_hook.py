"""`signalbox git-hook`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from edge.client.checkout import Checkout


@click.group("git-hook")
def git_hook() -> None:
    """Report this repository's commits to its room."""


@git_hook.command()
def install() -> None:
    """Add the post-commit hook, beside any that is there."""
    from edge.client import git_hook as hook

    with _this_checkout() as checkout:
        state = "Installed" if hook.install(checkout) else "Already installed"
        path = hook.hook_path(checkout)
        click.echo(f"{state} in {path}.")
        if checkout.relative(path, checkout.root):
            click.echo("That file is safe to commit: it does nothing until a clone installs too.")


@git_hook.command()
def uninstall() -> None:
    """Remove it, and leave other hooks as they were."""
    from edge.client import git_hook as hook

    with _this_checkout() as checkout:
        was_installed = hook.uninstall(checkout)
    click.echo("Removed the Git hook." if was_installed else "It was not installed.")


@contextmanager
def _this_checkout() -> Iterator["Checkout"]:
    from edge.client.checkout import find_checkout
    from edge.client.git_hook import CannotInstall

    try:
        if not (checkout := find_checkout(Path.cwd())):
            raise CannotInstall("run this inside a Git working tree")
        yield checkout
    except CannotInstall as error:
        raise click.ClickException(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"{error.filename}: {error.strerror}") from None
