"""What every credential resolves to."""

from typing import Literal, NamedTuple

from edge.access import patterns
from edge.access.permissions import Authority, Grant
from edge.common.cleaning import scrub_line
from edge.common.identities import USER
from edge.core.clock import NEVER
from edge.core.errors import Code, Refusal

Kind = Literal[
    "anonymous", "room_key", "browser", "machine", "personal", "scoped", "oidc", "bootstrap"
]


class Principal(NamedTuple):
    kind: Kind
    identity: str
    # Names the credential for budgets and idempotency keys. It is not a secret.
    credential: str
    authority: Authority = Authority()
    valid_until: int = NEVER
    groups: tuple[str, ...] = ()
    # The login whose disabling ends this credential and all that is minted from it.
    sponsor: str | None = None
    # The run that an agent acts as: the one that its credential is bound to, or that it named.
    run_id: str = ""

    @property
    def actor(self) -> str:
        return f"{self.identity}#{self.run_id}" if self.run_id else self.identity

    @property
    def login(self) -> str:
        return self.identity.removeprefix(USER)

    def require(self, capability: str, repo: str) -> None:
        if not self.authority.can(capability, repo):
            where = "every repository" if repo == patterns.EVERYTHING else scrub_line(repo, 200)
            message = f"{self.identity} needs {capability} on {where}, by role and by scope."
            raise Refusal(Code.forbidden, message)


ANONYMOUS = Principal("anonymous", "anonymous", "anonymous")
BOOTSTRAP_ADMIN = Principal(
    "bootstrap",
    f"{USER}bootstrap-admin",
    "bootstrap",
    Authority((Grant(patterns.EVERYTHING, "admin"),)),
)
