"""`signalbox queue`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.connect import failures_as_errors
from edge.cli.hosted import (
    calls_repo,
    key_option,
    repo_here,
    repo_option,
    service_client,
    stream_option,
    stream_or_default,
)
from edge.cli.options import config_option, data_option, json_option
from edge.cli.output import print_answer, print_list
from edge.cli.proposal import fencing_token_option, proposal_argument

if TYPE_CHECKING:
    from edge.client.agwp import Client

_COLUMNS = {"PROPOSAL": "proposal", "STATE": "state", "BY": "enqueued_by"}
_OUTCOME = {"OUTCOME": "outcome"}
_EMPTY = "The queue is empty. Add a proposal with: signalbox queue add ID"
_RUN_SECONDS = 3600


@click.group()
def queue() -> None:
    """Land proposals in order, through a stream's merge queue."""


@queue.command()
@proposal_argument
@fencing_token_option
@click.option("--finishes-task", is_flag=True, help="Its task is done when it lands.")
@json_option
@calls_repo
def add(client: "Client", proposal_id: str, as_json: bool, **terms: object) -> None:
    """Put a proposal at the end of its stream's queue."""
    entry = client.call("Integration.Enqueue", proposal=proposal_id, **terms)
    print_answer(entry, as_json, f"Queued {entry['proposal']} for {entry['stream']}.")


@queue.command("list")
@stream_option
@json_option
@calls_repo
def list_queue(client: "Client", stream: str | None, as_json: bool) -> None:
    """List what waits, and what was processed lately, oldest first."""
    answer = client.call("Integration.ListQueue", stream=stream_or_default(client, stream))
    columns = _COLUMNS | {"WAITING SINCE": "waiting_since_ms"} | _OUTCOME
    print_list(answer, as_json, "entries", columns, _EMPTY)


@queue.command()
@click.option(
    "--watch",
    is_flag=True,
    help="Keep running: ask for checks, and land each proposal when it is ready. "
    "Covers every repository and stream, unless you name one.",
)
@repo_option
@stream_option
@key_option
@json_option
@data_option
@config_option
def run(
    watch: bool,
    repo: str | None,
    stream: str | None,
    key_file: Path | None,
    as_json: bool,
    data: str | None,
    config: Path | None,
) -> None:
    """Land all that waits. Without --watch, exits with 1 if any of it did not land."""
    from edge.cli.unattended import unattended
    from edge.client.keys import load_key
    from edge.client.queue_watch import watch_queues

    if watch and as_json:
        raise click.UsageError("--watch writes a log. For JSON, use: signalbox events --json")
    with unattended() if watch else failures_as_errors():
        connect = partial(service_client, load_key(key_file) if key_file else None, data, config)
        if watch:
            watch_queues(connect, (repo or "").lower(), stream or "")
        with connect() as client:
            client.repo = repo_here(client.url) if repo is None else repo.lower()
            stream = stream_or_default(client, stream)
            client.timeout = _RUN_SECONDS
            answer = client.call("Integration.RunQueue", stream=stream)
        print_list(answer, as_json, "processed", _COLUMNS | _OUTCOME, _EMPTY)
        click.get_current_context().exit(1 if answer["stopped_at"] else 0)
