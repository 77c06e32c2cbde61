"""Who may change which ref by a push. Each refusal says what to do instead."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from edge.core.errors import Code, Refusal
from edge.repos.limits import invalid
from edge.repos.streams import checked_ref_name
from storage.names import HEADS, TAGS

FOR = "refs/for/"
UPLOADS = "refs/uploads/"  # a push there stores its commits, and makes no ref


class Command(NamedTuple):
    """One ref's change. `old` is '' if the ref is new, and `new` is '' to delete it."""

    ref: str
    old: str
    new: str

    @property
    def space(self) -> str:
        return next(filter(self.ref.startswith, (HEADS, TAGS, FOR, UPLOADS)), "")

    @property
    def name(self) -> str:
        return self.ref.removeprefix(self.space)


class Standing(NamedTuple):
    """What the repository says of a command's name."""

    current: str  # the id that the ref holds, or ''
    is_stream: bool
    is_default: bool
    has_policy: bool


def check_form(command: Command, default_stream: str) -> None:
    if not command.space:
        raise invalid(
            f"Only {HEADS}, {TAGS} and {FOR} take pushes. Push a branch or a tag, or propose a "
            f"change: {_how_to_propose(default_stream)}"
        )
    if not command.name.isprintable():
        raise invalid("The name is not printable UTF-8. Push it under another name.")
    checked_ref_name(command.name, "name")


def check_allowed(
    command: Command, standing: Standing, can: Callable[[str], bool], rewrites: bool
) -> None:
    """`rewrites` says that the new head of a branch does not contain the old."""
    if command.space == FOR:
        _check_proposal(command, standing, can)
        return
    if command.space == TAGS:
        _check_tag(command, standing, can)
    elif standing.is_default or standing.has_policy:
        _check_guarded_branch(command, standing, can, rewrites)
    elif not (can("stream.create") or (standing.is_stream and can("stream.cas"))):
        raise _forbidden("Pushing a branch needs stream.create. Use a token whose scope has it.")
    elif (rewrites or not command.new) and not (can("stream.create") or can("stream.force")):
        raise _forbidden("That needs stream.create or stream.force. Push on top of the branch.")
    if standing.current not in (command.old, command.new):
        raise Refusal(Code.stream_moved, "It has moved since you looked. Fetch, and push again.")


def _check_guarded_branch(
    command: Command, standing: Standing, can: Callable[[str], bool], rewrites: bool
) -> None:
    why = f"{command.name} {'is the default branch' if standing.is_default else 'has a policy'}"
    if not command.new and standing.is_default:
        raise _forbidden(f"{why}, which cannot be deleted. Push to it instead.")
    if not command.new and not (can("stream.cas") and can("stream.force")):
        raise _forbidden(f"{why}, so deleting it needs stream.cas and stream.force. Ask an admin.")
    if not can("stream.cas"):
        instead = f"Propose the change: {_how_to_propose(command.name)}"
        instead = instead if standing.is_stream else "Ask an admin, or use another name."
        raise _forbidden(f"{why}, so pushing to it needs stream.cas. {instead}")
    if rewrites and not can("stream.force"):
        raise _forbidden(f"{why}, so rewriting it needs stream.force. Push a revert instead.")


def _check_tag(command: Command, standing: Standing, can: Callable[[str], bool]) -> None:
    if standing.current:
        if standing.current != command.new and not can("stream.force"):
            raise _forbidden("Moving or deleting a tag needs stream.force. Make a new tag instead.")
    elif not can("stream.create"):
        raise _forbidden("Making a tag needs stream.create. Use a token whose scope has it.")
    elif (standing.is_default or standing.has_policy) and not can("stream.cas"):
        # Git prefers a tag, so `git pull origin main` would bring what no policy has seen.
        raise _forbidden("Git would take that tag for a branch under policy. Use another name.")


def _check_proposal(command: Command, standing: Standing, can: Callable[[str], bool]) -> None:
    if not command.new:
        raise invalid("A push does not close a proposal. Run: signalbox proposal close ID")
    if not standing.is_stream:
        message = f"There is no branch {command.name} to propose to. `git ls-remote` lists them."
        raise Refusal(Code.not_found, message)
    if not (can("proposal.create") or can("proposal.update")):
        raise _forbidden("Proposing needs proposal.create. Use a token whose scope has it.")


def _how_to_propose(stream: str) -> str:
    return f"git push origin {shlex.quote(f'HEAD:{FOR}{stream}')}"


def _forbidden(message: str) -> Refusal:
    return Refusal(Code.forbidden, message)
