"""`signalbox hook`: runs the hook once, or prints the line that an agent should run."""

import os
from pathlib import Path

import click


# The hook reads its own arguments: click would exit 2 on a bad one, and that denies the edit.
@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--print-command", is_flag=True, help="Print the line to register, and run nothing.")
@click.argument(
    "arguments",
    nargs=-1,
    type=click.UNPROCESSED,
    metavar="EVENT --client ID [--dialect NAME] [--input auto|native|normalized] [--global]",
)
def hook(print_command: bool, arguments: tuple[str, ...]) -> None:
    """Run the hook once, on an agent's JSON from stdin.

    EVENT is pre_edit, post_edit, prompt, session_start, stop or session_end. --client names your
    tool, and --dialect the form of the answer. --global also finds the room by this machine's
    sign-in. Whatever goes wrong, it prints the neutral answer and exits 0: `signalbox status`
    shows why.
    """
    if print_command:
        _print_command(arguments)
        return
    from edge.client.checkout import find_checkout
    from edge.client.hook.run import run_hook
    from edge.client.hook.shim import current_folder, read_stdin
    from edge.client.setting_files import BadSetting

    cwd, environ = current_folder(), dict(os.environ)
    # The home holds dialects, which are code, so a clone's `.env` must not choose it.
    try:
        if checkout := find_checkout(Path(cwd)):
            environ = dict(checkout.own_environ)
    except BadSetting:
        environ.pop("AGENTMASH_HOME", None)
    click.echo(run_hook(arguments, environ, read_stdin(), cwd=cwd), nl=False)


def _print_command(arguments: tuple[str, ...]) -> None:
    from edge.client.hook.arguments import parse_arguments
    from edge.client.hook.command import install_shim, registered_command

    line = parse_arguments(arguments)
    try:
        event = line.checked_event()
        command = registered_command(
            os.environ, event, line.client, line.dialect, line.input_format
        )
        install_shim(os.environ)
    except (ValueError, OSError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(command)
