"""Whose hosted work is whose, so that nobody is warned about their own."""

from functools import lru_cache
from typing import Literal, NamedTuple

from edge.common.identities import (
    AGENT,
    USER,
    is_agent,
    own_agent_name,
    owner_of,
    principal_of,
    run_of,
)
from edge.common.paths import match_key
from edge.rooms.naming import Person
from storage import runs
from storage.database import Db
from storage.hosted import Work


@lru_cache(maxsize=4096)  # the same few come up in check after check
def shown_name(identity: str) -> str:
    """As a room names it: a person by their login, and an agent without its run."""
    return principal_of(identity).removeprefix(USER)


@lru_cache(maxsize=4096)
def developer_key(identity: str) -> str:
    """Who asks the room on its behalf. The hook of a person's own agent asks as that person."""
    return match_key(shown_name(owner_of(identity) or identity))


class Reader(NamedTuple):
    selves: list[str]  # the identities that they act as
    # What they hear of their person's other agents. A lease stops a landing whoever holds it.
    of_own_agents: Literal["nothing", "exclusive leases", "everything"]

    @classmethod
    def of(cls, asker: Person, checkout_id: str | None = None, own: str | None = None) -> "Reader":
        selves = [key if is_agent(key) else USER + key for key in asker.keys]
        if not checkout_id:
            return cls(selves, "nothing")  # any of their agents may be the one that asks
        agent = AGENT + own_agent_name(checkout_id)
        selves += [f"{agent}@{key}" for key in asker.keys]
        return cls(selves, "everything" if own == "session" else "exclusive leases")

    def hears_of(self, db: Db, work: Work) -> bool:
        principal = match_key(principal_of(work.identity))
        if same := [one for one in self.selves if principal_of(one) == principal]:
            return all(_is_another_run(db, work.identity, one) for one in same)
        if self.of_own_agents == "everything" or not self.shares_a_person_with(work):
            return True
        return bool(work.exclusive) and self.of_own_agents == "exclusive leases"

    def shares_a_person_with(self, work: Work) -> bool:
        key = developer_key(work.identity)
        return not is_agent(key) and key in map(developer_key, self.selves)


def _is_another_run(db: Db, theirs: str, mine: str) -> bool:
    """Two runs of an agent can undo each other's work. What an ended one left is the next one's."""
    if run_of(mine) in ("", run_of(theirs)) or not (run := runs.by_id(db, run_of(theirs))):
        return False
    return run.status == "running"
