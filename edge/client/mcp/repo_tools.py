"""The tools for a hosted repository, from taking a task to landing its change."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from edge.client.agwp import AgwpError
from edge.client.mcp import proposing, repo_wording
from edge.client.mcp.own_agent import OwnAgent
from edge.client.mcp.session import Session
from edge.client.mcp.tools import Cwd, RepoPath
from edge.client.mcp.workplace import CannotDo
from edge.common.identities import principal_of
from edge.common.masking import mask_secrets
from edge.common.quoting import NAME, PATH, word

_Id = Annotated[str, Field(min_length=1, max_length=128)]
_Short = Annotated[str, Field(min_length=1, max_length=300)]
_Paths = Annotated[list[RepoPath], Field(min_length=1, max_length=50)]
_Proposal = Annotated[_Id | None, Field(description="Your latest if left out.")]
_TASKS_READ = 100


class RepoTools:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.reads = (self.list_tasks, self.proposal_status)
        self.writes = (
            self.take_task,
            self.lease_paths,
            self.release_leases,
            self.propose,
            self.enqueue_proposal,
            self.finish_task,
        )

    def list_tasks(self, cwd: Cwd = None) -> str:
        """Lists the repository's tasks: those ready to take, in progress, and waiting."""
        with self._session.agent(cwd) as agent:
            kinds = ({"ready_only": True}, {"state": "in_progress"}, {"state": "open"})
            pages = [
                agent.client.call("Agent.ListTasks", page_size=_TASKS_READ, **kind)
                for kind in kinds
            ]
            return repo_wording.tasks_listed(pages, agent.place.identity)

    def take_task(
        self,
        task_id: Annotated[_Id | None, Field(description="The oldest ready if left out.")] = None,
        cwd: Cwd = None,
    ) -> str:
        """Takes a task, so that no other agent does, and gives its description.

        You have one at a time. If this session ends first, it is opened for others again.
        """
        with self._session.agent(cwd) as agent:
            return repo_wording.task_taken(agent.take(task_id))

    def lease_paths(
        self,
        paths: Annotated[_Paths, Field(description="Files, folders or globs.")],
        exclusive: Annotated[bool, Field(description="False only lets others know.")] = True,
        cwd: Cwd = None,
    ) -> str:
        """Keeps others' changes to these paths from landing until yours has. Takes all or none.

        Unlike a claim, it is enforced, so lease only what you will change. It needs no task.
        """
        with self._session.agent(cwd) as agent:
            scopes = _scopes(agent, paths)
            try:
                return repo_wording.leases_made(scopes, exclusive, agent.lease(scopes, exclusive))
            except AgwpError as error:
                if error.code != "lease_conflict":
                    raise
                refused = repo_wording.lease_refused(error.details, agent.place.identity)
                raise CannotDo(refused) from None

    def release_leases(self, paths: _Paths | None = None, cwd: Cwd = None) -> str:
        """Releases this session's leases at or under `paths`, or all of them."""
        with self._session.agent(cwd) as agent:
            released = agent.release(_scopes(agent, paths or ()))
            return repo_wording.leases_released(released, agent.leases)

    def propose(
        self,
        title: Annotated[_Short | None, Field(description="The commit's if left out.")] = None,
        description: Annotated[str | None, Field(max_length=20_000)] = None,
        model: Annotated[_Short | None, Field(description="Your model's name.")] = None,
        checks_run: Annotated[
            list[_Short] | None, Field(max_length=20, description="Commands that you ran on it.")
        ] = None,
        stream: Annotated[_Short | None, Field(description="If not the default branch.")] = None,
        proposal_id: Annotated[_Id | None, Field(description="One of yours to update.")] = None,
        cwd: Cwd = None,
    ) -> str:
        """Proposes this checkout's commits for landing, as a pull request does. Commit first.

        No push is needed. After more commits, call it again: the same proposal is updated, and
        keeps its title and description. The answer says what blocks it.
        """
        record = {
            "model": mask_secrets(model or ""),
            "checks_run": list(map(mask_secrets, checks_run or ())),
            "parameters": {"client": self._session.client},
        }
        with self._session.agent(cwd) as agent:
            made = proposing.propose(agent, proposal_id, stream, title, description, record)
            return repo_wording.proposed(made, proposing.standing(agent, made.proposal["id"]))

    def proposal_status(self, proposal_id: _Proposal = None, cwd: Cwd = None) -> str:
        """Says whether a proposal has landed, or what blocks it and what to do next.

        It gives conflicts, reviewers' words, and the output of a check that failed.
        """
        with self._session.agent(cwd) as agent:
            return repo_wording.status(proposing.standing(agent, proposal_id))

    def enqueue_proposal(
        self,
        proposal_id: _Proposal = None,
        last: Annotated[
            bool, Field(description="Its landing finishes your task and ends your leases.")
        ] = True,
        cwd: Cwd = None,
    ) -> str:
        """Puts your proposal in the merge queue, which runs its checks and lands it when allowed.

        You need not wait. proposal_status says how it went.
        """
        with self._session.agent(cwd) as agent:
            proposal = proposing.chosen(agent, proposal_id)["proposal"]
            if principal_of(proposal["author"]) != agent.place.identity:
                raise CannotDo("That proposal is not yours. Its author decides when it is ready.")
            if proposal["state"] != "open":
                return repo_wording.status(proposing.standing(agent, proposal["id"]))
            finishes_task = agent.enqueue(proposal, last)
            return repo_wording.enqueued(proposing.standing(agent, proposal["id"]), finishes_task)

    def finish_task(self, outcome: Literal["done", "give_back"], cwd: Cwd = None) -> str:
        """Ends your task and your leases: as done, or given back for another agent to take.

        Not needed after enqueue_proposal. `done` lets the tasks that depend on it start.
        """
        with self._session.agent(cwd) as agent:
            if not (task_id := agent.task_id):
                return "This session has no unfinished task."
            if outcome == "done" and (unlanded := proposing.open_for_task(agent)):
                raise CannotDo(
                    f"{word(unlanded['id'], NAME)} has not landed, so what depends on this task "
                    "would start without it. Call enqueue_proposal: its landing finishes the task."
                )
            state = agent.finish(is_done=outcome == "done")
            said = {"open": "is open for others", "in_progress": "ends when its queued work lands"}
            return f"{word(task_id, NAME)} {said.get(state, 'is done')}. Your leases have ended."


def _scopes(agent: OwnAgent, paths: Sequence[str]) -> list[str]:
    checkout, scopes = agent.place.checkout, []
    for typed in paths:
        spelled = typed.strip().replace("\\", "/")
        if spelled.startswith("~/") or not (path := checkout.relative(spelled, checkout.root)):
            raise CannotDo(
                f"{word(typed, PATH)} is not a file, folder or glob inside {checkout.root}."
            )
        scopes.append(path + "/" * (spelled.endswith("/") and "*" in path))
    return scopes
