"""Registering agents, each with the key that signs its provenance."""

import re

from edge.access import scoped_tokens
from edge.access.service_keys import checked_public_key
from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import AGENT, is_agent, owner_of, principal_of
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.limits import invalid
from storage import agents
from storage.agents import Agent
from storage.database import Db

OPERATE = "agent.operate"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def existing_agent(db: Db, repo_id: int, name: str) -> Agent:
    """`name` may be its identity."""
    if agent := agents.by_name(db, repo_id, name.removeprefix(AGENT)):
        return agent
    message = "No agent of that name is registered with this repository."
    raise Refusal(Code.not_found, message, agent=name[:255])


def answers_for(ctx: RepoContext, identity: str) -> bool:
    """Whether the caller is that identity, the person whose own agent it is, or an operator."""
    is_theirs = ctx.principal.identity in (principal_of(identity), owner_of(identity))
    return is_theirs or ctx.can(OPERATE)


@operation("Agent.Register")
async def register(ctx: RepoContext, request: pb.RegisterAgentRequest) -> pb.Agent:
    name, public_key = _checked_name(request.name), checked_public_key(request.public_key)
    if (role := request.role or "agent") not in ("agent", "reviewer"):
        raise invalid("role: expected agent or reviewer.")
    if request.replace or (is_agent(ctx.actor) and ctx.principal.identity != AGENT + name):
        ctx.require(OPERATE)
    return await ctx.write(lambda edit: _save(edit, name, public_key, role, request.replace))


@operation("Agent.RegisterOwn")
async def register_own(ctx: RepoContext, request: pb.RegisterOwnAgentRequest) -> pb.OwnAgent:
    name = f"{_checked_name(request.name)}@{ctx.principal.login}"
    public_key = checked_public_key(request.public_key)

    def record(edit: Edit) -> pb.OwnAgent:
        act = ctx.act_in(edit)
        credential, token = scoped_tokens.mint_for_own_agent(act, AGENT + name, edit.repo.name)
        agent = _save(edit, name, public_key, "agent", replace=True)
        return pb.OwnAgent(agent=agent, token=token, expires_at_ms=credential.expires_ts)

    return await ctx.write(record)


@operation("Agent.List")
async def list_agents(ctx: RepoContext, _request: pb.RepoRequest) -> pb.ListAgentsResponse:
    found = await ctx.read(lambda db: agents.every(db, ctx.repo.id))
    return pb.ListAgentsResponse(agents=map(_message, found))


def _save(edit: Edit, name: str, public_key: str, role: str, replace: bool) -> pb.Agent:
    known = agents.by_name(edit.db, edit.repo.id, name)
    agent = Agent(name, public_key, role, known.created_at_ms if known else edit.now)
    if agent != known:
        if known and not replace:
            message = f"{name} is registered with another key or role. `replace` changes them."
            raise Refusal(Code.already_exists, message, agent=name)
        agents.save(edit.db, edit.repo.id, agent)
        edit.audit("agent.register", name, public_key=public_key, role=role, replaced=bool(known))
    return _message(agent)


def _checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise invalid("name: a lower-case letter or digit, then up to 63 of those, `_` or `-`.")
    return name


def _message(agent: Agent) -> pb.Agent:
    return pb.Agent(**agent._asdict(), identity=AGENT + agent.name)
