"""The parts of an identity: `agent:NAME#RUN` is a run, and `agent:NAME@LOGIN` a person's agent."""

import hashlib

AGENT, USER = "agent:", "user:"


def identity_of(typed: str) -> str:
    """A bare name is a person's login."""
    return typed if ":" in typed else USER + typed


def principal_of(identity: str) -> str:
    return identity.partition("#")[0]


def run_of(identity: str) -> str:
    return identity.partition("#")[2]


def is_agent(identity: str) -> bool:
    return identity.startswith(AGENT)


def owner_of(identity: str) -> str:
    """The `user:` whose own agent this is, or ''."""
    login = principal_of(identity).partition("@")[2]
    return USER + login if login and is_agent(identity) else ""


def own_agent_name(checkout_id: str) -> str:
    """The NAME under which a person's agent works from that checkout."""
    return "mcp-" + hashlib.sha256(checkout_id.encode()).hexdigest()[:8]
