"""`signalbox proposal`."""

from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import click

from edge.cli.hosted import calls_repo, stream_option, stream_or_default
from edge.cli.job import print_jobs
from edge.cli.options import as_subject, json_option
from edge.cli.output import print_answer, print_list
from edge.cli.proposal_heads import already_proposed, head_as_read, sent_head
from edge.cli.proposal_views import SHORT, print_obstacles, print_patches, print_proposal

if TYPE_CHECKING:
    from edge.client.agwp import Client

_TITLE_BYTES = 300

proposal_argument = click.argument("proposal_id", metavar="ID")
fencing_token_option = click.option(
    "--fencing-token",
    "fencing_tokens",
    type=click.IntRange(0),
    multiple=True,
    metavar="N",
    help="That of an exclusive lease which the author holds; repeatable.",
)
_head_option = click.option(
    "--head",
    default="HEAD",
    show_default=True,
    metavar="REV",
    help="A commit of this clone, which is uploaded; else a revision on the server.",
)


@click.group()
def proposal() -> None:
    """Propose, review and land changes.

    An ID may be cut short, as long as only one proposal's starts so.
    """


@proposal.command()
@_head_option
@stream_option
@click.option("--title", help="[default: the commit's subject]")
@click.option("--description", help="[default: the commit's body]")
@click.option("--task", "task_id", metavar="ID", help="The task that it is for.")
@json_option
@calls_repo
def create(
    client: "Client",
    head: str,
    stream: str | None,
    title: str | None,
    description: str | None,
    task_id: str | None,
    as_json: bool,
) -> None:
    """Propose a commit for a stream."""
    stream = stream_or_default(client, stream)
    head, message = sent_head(client, head)
    if same := already_proposed(client, stream, head):
        print_answer(same, as_json, f"{same['id']} already proposes that commit.")
        return
    subject, _, body = message.strip().partition("\n")
    made = client.call(
        "Proposal.Create",
        stream=stream,
        head=head,
        title=title or subject.encode()[:_TITLE_BYTES].decode(errors="ignore"),
        description=body.strip() if description is None else description,
        task_id=task_id,
    )
    print_answer(made, as_json, f"Opened {made['id']} for {stream}, at {made['head'][:SHORT]}.")


@proposal.command()
@proposal_argument
@_head_option
@json_option
@calls_repo
def update(client: "Client", proposal_id: str, head: str, as_json: bool) -> None:
    """Move your proposal to another commit, which needs its own reviews."""
    moved = client.call("Proposal.Update", id=proposal_id, new_head=sent_head(client, head)[0])
    print_answer(moved, as_json, f"{moved['id']} is now at {moved['head'][:SHORT]}.")


@proposal.command("list")
@click.option(
    "--state",
    type=click.Choice(["open", "integrated", "closed", "all"]),
    default="open",
    show_default=True,
)
@click.option("--stream", help="Only those for this branch.")
@click.option("--author", help="A login, or an identity such as agent:bot.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=100, show_default=True)
@json_option
@calls_repo
def list_proposals(
    client: "Client", state: str, stream: str | None, author: str | None, limit: int, as_json: bool
) -> None:
    """List proposals, newest first."""
    found = client.each(
        "Proposal.List",
        state=None if state == "all" else state,
        stream=stream,
        author=author and as_subject(author),
        page_size=min(limit + 1, 1000),
    )
    answer = {"proposals": list(islice(found, limit)), "truncated": any(found)}
    columns = {name.upper(): name for name in ("id", "state", "stream", "author", "title")}
    empty = "No such proposals. Open one with: signalbox proposal create"
    print_list(answer, as_json, "proposals", columns, empty)


@proposal.command()
@proposal_argument
@json_option
@calls_repo
def show(client: "Client", proposal_id: str, as_json: bool) -> None:
    """Show a proposal, its reviews, and what it needs before you could land it."""
    from edge.client.agwp import AgwpError

    shown = client.call("Proposal.Get", id=proposal_id)
    try:
        if shown["proposal"]["state"] == "open":
            shown["preview"] = client.call("Integration.Prepare", proposal=proposal_id)
    except AgwpError as error:
        if error.code != "not_found":
            raise
        shown["problem"] = str(error)  # its stream has been deleted
    if as_json:
        print_answer(shown, as_json, "")
    else:
        print_proposal(shown)


@proposal.command()
@proposal_argument
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--context", type=click.IntRange(1, 100), help="Lines around a change. [default: 3]")
@json_option
@calls_repo
def diff(
    client: "Client", proposal_id: str, paths: tuple[str, ...], context: int | None, as_json: bool
) -> None:
    """Show what a proposal changes since it left its stream."""
    fork = client.call("Proposal.ForkPoint", id=proposal_id)
    paths = tuple(path.removeprefix("./") for path in paths)
    ends = {"from": fork["base"], "to": fork["head"]}
    ask = partial(client.call, "Tree.Diff", paths=paths, context=context, find_renames=True, **ends)
    page = ask()
    files = page["files"]
    while page["next_start"]:
        page = ask(start=page["next_start"])
        files += page["files"]
    is_cut = not all(file["patch"] for file in files)
    if as_json:
        print_answer({"files": files, "truncated": is_cut, **ends}, as_json, "")
    else:
        print_patches(files)
    if not files:
        where = " at those paths, which start at the repository's root" if paths else ""
        click.echo(f"It changes nothing{where}.", err=True)
    elif is_cut:
        click.echo("Some patches did not fit. Name their paths, or fetch the proposal.", err=True)


@proposal.command()
@proposal_argument
@click.option("--approve", is_flag=True)
@click.option("--request-changes", is_flag=True)
@click.option("-m", "--message", help="Your words. Alone, they are a comment.")
@click.option("--head", metavar="COMMIT", help="Refuse unless the proposal is still at this one.")
@json_option
@calls_repo
def review(
    client: "Client",
    proposal_id: str,
    approve: bool,
    request_changes: bool,
    message: str | None,
    head: str | None,
    as_json: bool,
) -> None:
    """Approve a proposal's present head, ask for changes, or comment."""
    if (approve and request_changes) or not (approve or request_changes or message):
        raise click.UsageError("give --approve or --request-changes, or only -m to comment.")
    given = client.call(
        "Proposal.Review",
        id=proposal_id,
        decision="approve" if approve else "request_changes" if request_changes else "comment",
        body=message,
        expected_head=None if head is None else head_as_read(client, proposal_id, head),
    )
    done = "Approved" if approve else "Asked for changes to" if request_changes else "Commented on"
    print_answer(given, as_json, f"{done} {given['proposal']} at {given['head'][:SHORT]}.")


@proposal.command()
@proposal_argument
@click.argument("checks", metavar="[CHECK]...", nargs=-1)
@json_option
@calls_repo
def check(client: "Client", proposal_id: str, checks: tuple[str, ...], as_json: bool) -> None:
    """Ask runners for the required checks that have no verdict yet."""
    answer = client.call("Integration.RequestValidation", proposal=proposal_id, checks=checks)
    print_jobs(answer, as_json, "Nothing to run: each check has its verdict, or has no `run`.")


@proposal.command()
@proposal_argument
@click.argument("name", metavar="CHECK")
@click.option("-m", "--reason", required=True, help="Why, for the audit log.")
@json_option
@calls_repo
def recheck(client: "Client", proposal_id: str, name: str, reason: str, as_json: bool) -> None:
    """Void a check's failed verdict, and run it again. For an integrator."""
    answer = client.call("Integration.Recheck", proposal=proposal_id, check=name, reason=reason)
    voided = f"Voided {', '.join(answer['voided'])}." if answer["voided"] else "Nothing to void."
    again = f"It runs again as {answer['job']['id']}." if answer["job"] else "It has no `run`."
    print_answer(answer, as_json, f"{voided} {again}")


@proposal.command()
@proposal_argument
@fencing_token_option
@json_option
@calls_repo
def land(
    client: "Client", proposal_id: str, fencing_tokens: tuple[int, ...], as_json: bool
) -> None:
    """Land a proposal under its stream's policy. Exits with 1 if it did not land."""
    result = client.call(
        "Integration.Integrate", proposal=proposal_id, fencing_tokens=fencing_tokens
    )
    outcome = result["outcome"]
    if outcome["status"] == "integrated":
        how = outcome["strategy"].replace("_", " ")
        sentence = f"Landed {proposal_id} as {outcome['new_head'][:SHORT]} ({how})."
        print_answer(result, as_json, sentence)
        return
    print_answer(result, as_json, f"Not landed: {outcome['status']}. {outcome['reason']}")
    if not as_json:
        print_obstacles(outcome)
    click.get_current_context().exit(1)


@proposal.command()
@proposal_argument
@json_option
@calls_repo
def close(client: "Client", proposal_id: str, as_json: bool) -> None:
    """Close a proposal without landing it."""
    closed = client.call("Proposal.Close", id=proposal_id)
    print_answer(closed, as_json, f"Closed {closed['id']}.")
