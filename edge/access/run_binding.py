"""Acting as one of an agent's runs: by naming it, or with a credential that is bound to it."""

from edge.access import patterns
from edge.access.permissions import Scope
from edge.access.principal import Principal
from edge.common.identities import AGENT
from edge.common.times import iso
from edge.core.errors import Code, Refusal
from storage import repos, runs
from storage.database import Db
from storage.runs import Run


def how_it_ended(run: Run) -> str:
    if run.status == "abandoned":
        silence = f"no heartbeat since {iso(run.last_heartbeat_ms)}"
        return f"{run.run_id} was abandoned at {iso(run.finished_at_ms)}, with {silence}."
    return f"{run.run_id} {run.status} at {iso(run.finished_at_ms)}."


def acting_as(db: Db, principal: Principal, run_id: str, repo: str) -> Principal:
    """`run_id` is what the request's `ag-run` says. `repo` is '' for a call that names none."""
    if run_id in ("", principal.run_id):
        return principal
    if principal.run_id:
        raise Refusal(Code.forbidden, f"ag-run: this credential acts only as {principal.run_id}.")
    run = runs.by_id(db, run_id)
    if not run or AGENT + run.agent != principal.identity:
        raise Refusal(Code.forbidden, f"ag-run: {principal.identity} has no such run.")
    if repo not in ("", repos.by_id(db, run.repo_id).name):
        raise Refusal(Code.forbidden, "ag-run: that run is in another repository.")
    if run.status != "running":
        raise Refusal(Code.forbidden, f"ag-run: {how_it_ended(run)}")
    return principal._replace(run_id=run_id)


def check_binding(db: Db, minter: Principal, subject: str, scope: Scope) -> None:
    """Refuses a credential that may not be bound to its scope's run."""
    if len(scope.repos) != 1 or not patterns.is_literal(name := scope.repos[0]):
        message = "scope.repos: a credential for a run names one repository, the run's."
        raise Refusal(Code.invalid_request, message)
    minter.require("agent.run", name)
    run = runs.by_id(db, scope.run_id)
    if not run or repos.by_id(db, run.repo_id).name != name:
        raise Refusal(Code.not_found, "scope.run_id: that repository has no such run.")
    if AGENT + run.agent != subject:
        raise Refusal(Code.invalid_request, f"scope.run_id: that is a run of {AGENT}{run.agent}.")
    if run.status != "running":
        raise Refusal(Code.failed_precondition, f"scope.run_id: {how_it_ended(run)}")
