"""A push's branches and tags, as the database has them and as it comes to have them."""

from edge.core.errors import Code, Refusal
from edge.repos import queue_entries
from edge.repos.edit import Edit
from edge.repos.pushes_rules import Command, Standing
from edge.repos.streams import add_stream
from storage import names, policies, streams, tags
from storage.database import Db
from storage.repos import Repo
from storage.tags import Tag


def standing_of(db: Db, repo: Repo, command: Command) -> Standing:
    name = command.name
    if is_tag := command.space == names.TAGS:
        # In a clone, these are names of branches too.
        is_head = name in ("origin", "origin/HEAD")
        name = repo.default_stream if is_head else name.removeprefix("origin/")
    stream = streams.by_name(db, repo.id, name)
    head = stream.head if stream else ""
    return Standing(
        current=tags.object_of(db, repo.id, command.name) if is_tag else head,
        is_stream=stream is not None,
        is_default=name == repo.default_stream,
        has_policy=policies.latest(db, repo.id, name) is not None,
    )


def set_branch(edit: Edit, name: str, head: str, *, forced: bool) -> None:
    """An empty head deletes the stream. Its reflog and policies stay."""
    if not (stream := streams.by_name(edit.db, edit.repo.id, name)):
        add_stream(edit, name, head)
    elif head:
        edit.move_stream(stream, head, "stream.push", "pushed", forced=forced)
    else:
        edit.move_stream(stream, "", "stream.delete", "deleted")
        queue_entries.stream_deleted(edit, name)
        streams.remove(edit.db, edit.repo.id, name)


def set_tag(edit: Edit, name: str, old: str, new: str, changeset: str) -> None:
    """An empty `new` deletes the tag."""
    if other := names.in_the_way(edit.db, "tags", edit.repo.id, name):
        message = f"Git cannot keep that tag beside {other}."
        raise Refusal(Code.already_exists, message)
    tags.remove(edit.db, edit.repo.id, name)
    if new:
        tags.add(edit.db, edit.repo.id, Tag(name, new, changeset, edit.actor, edit.now))
    edit.set_ref(names.TAGS + name, new)
    action = "tag.delete" if not new else "tag.move" if old else "tag.create"
    edit.audit(action, name, old_object=old, new_object=new)
