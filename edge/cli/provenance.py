"""`signalbox provenance`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.cli.fleet_options import run_option
from edge.cli.hosted import calls_repo, clone_here
from edge.cli.options import json_option
from edge.cli.output import print_answer, print_fields
from edge.cli.proposal_views import SHORT
from edge.cli.verbatim import indented

if TYPE_CHECKING:
    from edge.client.agwp import Client

_SHOWN = (
    "agent", "changeset", "verified", "created_at_ms", "run_id", "task_id", "model",
    "prompt_digest", "parameters", "checks_run", "inputs",
)  # fmt: skip

_revision_argument = click.argument("revision", metavar="[REV]", default="HEAD")


@click.group()
def provenance() -> None:
    """Sign and read how agents made their commits.

    A REV is a commit, branch or proposal on the server, or HEAD of this clone, the default.
    """


@provenance.command()
@_revision_argument
@click.option(
    "--key",
    "key_file",
    type=click.Path(path_type=Path),
    envvar="SIGNALBOX_KEY_FILE",
    required=True,
    metavar="FILE",
    help="The agent's registered key. Also read from SIGNALBOX_KEY_FILE.",
)
@click.option("--task", "task_id", metavar="ID", help="[default: the run's]")
@click.option("--model", help="The model that wrote the change.")
@click.option("--prompt", type=click.File("rb"), help="Only its SHA-256 is sent.")
@click.option("--check", "checks_run", multiple=True, help="One that was run; repeatable.")
@click.option("--input", "inputs", multiple=True, help="Something that was read; repeatable.")
@click.option("--parameter", "parameters", nargs=2, multiple=True, metavar="NAME VALUE")
@click.option("-m", "--rationale", help="Why the change is as it is.")
@run_option
@json_option
@calls_repo
def sign(
    client: "Client", revision: str, key_file: Path, run_id: str, as_json: bool, **record: Any
) -> None:
    """Sign a record of how REV was made. Only the agent itself can."""
    import hashlib

    from edge.client.keys import load_key
    from edge.client.provenance import submit_provenance
    from edge.client.runs import task_of
    from edge.common.identities import is_agent, run_of

    key, client.run_id = load_key(key_file), run_id
    if not is_agent(identity := client.call("Protocol.Whoami")["identity"]):
        raise click.ClickException(
            f"only an agent signs provenance, and you are {identity}. "
            "Set SIGNALBOX_TOKEN to the agent's credential"
        )
    if prompt := record.pop("prompt"):
        record["prompt_digest"] = f"sha256:{hashlib.file_digest(prompt, 'sha256').hexdigest()}"
    record["parameters"] = dict(record["parameters"])
    record["task_id"] = record["task_id"] or (run_of(identity) and task_of(client, identity))
    entry = submit_provenance(client, key, identity, _commit(client, revision), **record)
    signed = entry["record"]
    print_answer(entry, as_json, f"Signed {signed['changeset'][:SHORT]} as {signed['agent']}.")


@provenance.command("list")
@_revision_argument
@json_option
@calls_repo
def list_provenance(client: "Client", revision: str, as_json: bool) -> None:
    """Show the records of REV, and whether each still verifies."""
    answer = client.call("Agent.ListProvenance", changeset=_commit(client, revision))
    if as_json:
        print_answer(answer, as_json, "")
        return
    for number, entry in enumerate(answer["entries"]):
        click.echo("\n" * bool(number), nl=False)
        shown = entry["record"] | {"verified": entry["verified"]}
        shown["parameters"] = [f"{name}={value}" for name, value in shown["parameters"].items()]
        print_fields(shown, as_json, [name for name in _SHOWN if shown[name] or name == "verified"])
        if shown["rationale"].strip():
            click.echo(indented(shown["rationale"]))
    if not answer["entries"]:
        click.echo("No agent has signed that commit. For a merge, name its proposal.", err=True)


def _commit(client: "Client", revision: str) -> str:
    from edge.client.clone import local_commit

    if revision.partition("~")[0].partition("^")[0] != "HEAD":
        return str(client.call("History.ResolveRev", rev=revision)["changeset_id"])
    if (clone := clone_here(client)) and (commit := local_commit(clone, revision)):
        return commit
    raise click.UsageError(
        f"there is no such commit in a clone of {client.repo} here. "
        "Give REV: a commit, branch or proposal on the server."
    )
