"""The room's tools. A listed method's docstring and arguments are its schema."""

from typing import Annotated, Literal

from pydantic import Field

from edge.client.desk import check_in_words
from edge.client.mcp.session import Session
from edge.common import claim_wording, overviews
from edge.common.cleaning import scrub
from edge.common.masking import mask_secrets
from edge.common.times import now_ms

Cwd = Annotated[
    str | None,
    Field(description="Absolute path of your checkout, if this server was started elsewhere."),
]
Minutes = Annotated[int, Field(ge=1, le=10080, description="How far back to look.")]
IncludeSelf = Annotated[bool, Field(description="Also list your own user's work.")]
RepoPath = Annotated[
    str,
    Field(min_length=1, max_length=1024, description="From the repository's root, or absolute."),
]
Symbols = Annotated[
    list[str] | None, Field(max_length=100, description="Functions or types that you will change.")
]


class RoomTools:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.reads = (
            self.who_is_working_on_what,
            self.has_anyone_touched,
            self.list_contested_files,
            self.list_claims,
            self.get_collisions,
            self.check_before_edit,
        )
        self.writes = (self.claim_work, self.release_claim, self.mark_resolved)

    def who_is_working_on_what(
        self, minutes: Minutes = 60, include_self: IncludeSelf = False, cwd: Cwd = None
    ) -> str:
        """Lists teammates' tasks, files, claims and unmerged branches. Call it before you plan."""
        activity = self._session.desk(cwd).read("/activity", minutes=minutes)
        return overviews.who_is_working(activity, include_self=include_self)

    def has_anyone_touched(
        self,
        path: RepoPath,
        minutes: Minutes = 480,
        include_self: IncludeSelf = False,
        cwd: Cwd = None,
    ) -> str:
        """Says who lately edited or claimed a file, or anything in a folder."""
        desk = self._session.desk(cwd)
        place = desk.path_in_repository(path)
        activity = desk.read("/activity", minutes=minutes)
        return overviews.who_touched(activity, place, include_self=include_self)

    def list_contested_files(self, minutes: Minutes = 60, cwd: Cwd = None) -> str:
        """Lists the files that two or more people have edited."""
        return overviews.contested_files(self._session.desk(cwd).read("/activity", minutes=minutes))

    def list_claims(self, include_self: IncludeSelf = False, cwd: Cwd = None) -> str:
        """Lists the paths that teammates mean to work on."""
        claims = self._session.desk(cwd).read("/claims")["claims"]
        return claim_wording.claims_listed(claims, now_ms(), include_self=include_self)

    def get_collisions(self, minutes: Minutes = 60, cwd: Cwd = None) -> str:
        """Lists the files that both your user and a teammate changed, and that are unresolved."""
        answer = self._session.desk(cwd).read("/collisions", minutes=minutes, memory=1)
        return overviews.own_collisions(answer, now_ms())

    def check_before_edit(self, path: RepoPath, symbols: Symbols = None, cwd: Cwd = None) -> str:
        """Warns if a teammate is in a file, or changed a name that it uses.

        Call it before each edit, unless [AgentMash: ...] notes already reach you by themselves.
        """
        return check_in_words(path, self._session.desk(cwd).check(path, symbols or ()))

    def claim_work(
        self,
        task: Annotated[str, Field(min_length=3, max_length=300, description="What you will do.")],
        paths: Annotated[list[RepoPath], Field(min_length=1, max_length=50)],
        symbols: Symbols = None,
        ttl_minutes: Annotated[
            int | None,
            Field(ge=1, description="5 to 480, and 120 if left out. Unused until merged."),
        ] = None,
        until_merged: Annotated[
            bool, Field(description="On a feature branch, keep the claim until it is merged.")
        ] = True,
        cwd: Cwd = None,
    ) -> str:
        """Tells teammates' agents which files or folders you are about to work on.

        A claim warns them, and locks nothing. The answer lists their claims that overlap.
        """
        desk = self._session.desk(cwd)
        with self._session.claiming(desk):
            answer = desk.claim(task, paths, symbols or (), ttl_minutes, until_merged)
        return claim_wording.claim_made(answer, now_ms())

    def release_claim(
        self,
        claim_id: Annotated[str | None, Field(min_length=1, max_length=200)] = None,
        paths: Annotated[list[RepoPath] | None, Field(min_length=1, max_length=50)] = None,
        cwd: Cwd = None,
    ) -> str:
        """Releases a claim by id, or your claims on `paths`. With neither, all this session's."""
        releases = self._session.desk(cwd).release([claim_id] if claim_id else [], paths or [])
        return claim_wording.claims_released(*releases, now_ms())

    def mark_resolved(
        self,
        file_path: RepoPath,
        outcome: Literal["pr", "merged", "no_conflict", "dismissed"],
        url: Annotated[str | None, Field(description="The pull request, if any.")] = None,
        note: Annotated[str | None, Field(max_length=500)] = None,
        cwd: Cwd = None,
    ) -> str:
        """Records that a collision in a file has been dealt with. A later edit reopens it."""
        desk = self._session.desk(cwd)
        [path] = desk.sendable([file_path])
        answer = desk.write(
            "/resolutions",
            file_path=path,
            outcome=outcome,
            url=url and mask_secrets(url),
            note=note and scrub(note, 500),
        )
        return overviews.resolution_made(answer)
