"""One `git push`. Its objects are checked and stored, and then one write changes all its refs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from functools import partial

import trio

from edge.core.errors import Code, Refusal
from edge.repos import pushes_proposals, pushes_refs, pushes_rules
from edge.repos.context import RepoContext
from edge.repos.direct_moves import landed_directly, watched_streams
from edge.repos.edit import Edit
from edge.repos.limits import MAX_BATCH, MAX_PUBLISHED_AT_ONCE, invalid
from edge.repos.pushes_objects import Pack
from edge.repos.pushes_proposals import Offer, Options
from edge.repos.pushes_rules import FOR, UPLOADS, Command, Standing
from edge.repos.room_side import Landed
from storage import proposals, repos
from storage.database import Db
from storage.git.check_history import NewCommits
from storage.git.quarantine import Target
from storage.names import HEADS, TAGS
from storage.writer import StorageUnavailable

_ADVICE = {
    Code.quota_exceeded: " Ask an admin to raise it, or to free some of it.",
    Code.already_exists: " Use another name.",
}


class Push:
    """Give it the pack by `receive`, and `start` it. Always call `abandon` in the end."""

    def __init__(
        self, ctx: RepoContext, commands: Sequence[Command], options: Sequence[str], atomic: bool
    ) -> None:
        self.has_ended = trio.Event()
        self.refused: dict[Command, Refusal] = {}
        self.failure: Exception | None = None  # what stopped all the commands not in `refused`
        self.notes: list[str] = []
        self._ctx, self._commands, self._is_atomic = ctx, commands, atomic
        self._pack, self._has_started = Pack(ctx), False
        self._options = Options()
        self._targets: dict[str, Target] = {}
        self._rewrites: set[Command] = set()
        self._offers: dict[Command, Offer] = {}
        self._landed: dict[Command, Landed] = {}
        with self._noting_failure():
            if len(commands) > MAX_BATCH:
                raise invalid(f"A push changes at most {MAX_BATCH} refs. Push them in parts.")
            if max(Counter(command.ref for command in commands).values()) > 1:
                raise invalid("The push names a ref twice. Push it once.")
            self._options = pushes_proposals.parse_options(options)

    async def screen(self) -> None:
        """Refuses what it can without the pack, which is then not kept."""

        def check(db: Db) -> None:
            for command in self._live():
                with self._trying(command):
                    pushes_rules.check_form(command, self._ctx.repo.default_stream)
                    self._check_allowed(db, command)

        with self._noting_failure():
            await self._ctx.read(check)

    async def receive(self, piece: bytes) -> None:
        if self._tips():
            with self._noting_failure():
                await self._pack.receive(piece)

    def start(self) -> None:
        """It then runs to its end, whether or not the pusher stays."""
        self._ctx.repos.start(self._run)
        self._has_started = True

    async def abandon(self) -> None:
        if not self._has_started:
            await self._pack.discard()

    def refuse_the_rest(self, refusal: Refusal) -> None:
        for command in self._commands:
            self.refused.setdefault(command, _with_advice(refusal))

    async def _run(self) -> None:
        try:
            await self._carry_out()
        except Exception as error:
            self.failure = error
        await self._pack.discard()
        self.has_ended.set()

    async def _carry_out(self) -> None:
        ctx, commits = self._ctx, NewCommits()
        if self._tips():
            await self._pack.index()
        async with AsyncExitStack() as held:
            await held.enter_async_context(ctx.keeping_objects())
            if tips := self._tips():
                self._targets = await self._pack.targets(tips)
                await self._examine_commands()
            if tips := self._tips():
                commits = await self._pack.store(tips)
                await self._match_proposals()
                await self._read_arrivals()
            if not self._live():
                return
            # An import goes in parts, so that other writes are not kept waiting.
            while len(commits) > MAX_PUBLISHED_AT_ONCE:
                await ctx.write(partial(_publish, commits[:MAX_PUBLISHED_AT_ONCE]))
                del commits[:MAX_PUBLISHED_AT_ONCE]
            for name in sorted(one.name for one in self._live() if one.space == HEADS):
                await held.enter_async_context(ctx.turn(name))
            self.notes = await ctx.write(partial(self._record, commits))

    async def _examine_commands(self) -> None:
        for command in filter(lambda command: command.new, self._live()):
            with self._trying(command):
                if command.space != TAGS and self._targets[command.new].kind != "commit":
                    raise invalid("A branch or proposal names a commit. Push that as a tag.")
                if command.space == HEADS and command.old:
                    if not await self._pack.contains(command.new, command.old):
                        self._rewrites.add(command)
                    self._check_allowed(self._ctx.db, command)

    async def _match_proposals(self) -> None:
        ctx = self._ctx
        for command in filter(lambda command: command.space == FOR, self._live()):
            with self._trying(command):
                filters = proposals.Filters("open", command.name)
                proposed = partial(proposals.page, repo_id=ctx.repo.id, filters=filters)
                match = partial(
                    pushes_proposals.offer_for,
                    stream=ctx.stream(command.name),
                    head=command.new,
                    pusher=ctx.actor,
                    proposed=await ctx.read(proposed),
                    options=self._options,
                )
                self._offers[command] = await ctx.git(match)

    async def _read_arrivals(self) -> None:
        moves = [one for one in self._live() if one.space == HEADS and one.old and one.new]
        watched = watched_streams(self._ctx) if moves else ()
        for move in moves:
            if move.name in watched and move.old != move.new and move not in self._rewrites:
                self._landed[move] = await landed_directly(self._ctx, move.name, move.old, move.new)

    def _record(self, commits: NewCommits, edit: Edit) -> list[str]:
        _publish(commits, edit)
        notes = []
        # Deletions come first, since they may free a name or a place in the quota.
        for command in sorted(self._live(), key=lambda command: bool(command.new)):
            with self._trying(command), edit.txn.all_or_nothing():
                standing = self._check_allowed(edit.db, command)  # a policy may be new
                if command.space == FOR:
                    offer = self._offers[command]
                    notes.append(pushes_proposals.record(self._ctx, edit, offer, self._options))
                elif command.space != UPLOADS and standing.current != command.new:
                    self._set_ref(edit, command)
        default = edit.repo.default_stream
        if any(one.space == HEADS for one in self._live()) and not edit.stream(default).head:
            fill = f"git push REMOTE BRANCH:{default}"
            notes.append(f"The default branch, {default}, is still empty. An admin runs: {fill}")
        return notes

    def _set_ref(self, edit: Edit, command: Command) -> None:
        if command.space == HEADS:
            if landed := self._landed.get(command):
                edit.ledger.landed(landed)
            forced = command in self._rewrites
            pushes_refs.set_branch(edit, command.name, command.new, forced=forced)
        else:
            changeset = command.new and self._targets[command.new].changeset
            pushes_refs.set_tag(edit, command.name, command.old, command.new, changeset)

    def _check_allowed(self, db: Db, command: Command) -> Standing:
        if command.space == UPLOADS:  # which needs only what every push does
            return Standing("", is_stream=False, is_default=False, has_policy=False)
        if not self._ctx.reaches_stream(command.name):
            reached = ", ".join(self._ctx.principal.authority.scope.streams)
            message = f"This token's scope reaches only {reached}. Push to one of those."
            raise Refusal(Code.forbidden, message)
        standing = pushes_refs.standing_of(db, self._ctx.repo, command)
        pushes_rules.check_allowed(command, standing, self._ctx.can, command in self._rewrites)
        return standing

    def _live(self) -> list[Command]:
        return [] if self.failure else [one for one in self._commands if one not in self.refused]

    def _tips(self) -> set[str]:
        return {command.new for command in self._live() if command.new}

    @contextmanager
    def _trying(self, command: Command) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.refused[command] = _with_advice(refusal)
            if self._is_atomic:
                message = f"The push is atomic, and {command.ref} was refused."
                raise Refusal(Code.failed_precondition, message) from None

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (Refusal, StorageUnavailable) as failure:
            self.failure = failure


def _publish(commits: NewCommits, edit: Edit) -> None:
    if added := repos.add_changesets(edit.db, edit.repo.id, commits):
        edit.audit("changeset.publish", commits[-1][0], new_changesets=added)


def _with_advice(refusal: Refusal) -> Refusal:
    return Refusal(refusal.code, refusal.message + _ADVICE.get(refusal.code, ""))
