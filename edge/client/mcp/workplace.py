"""Finds a checkout's hosted repository, and calls it as the signed-in person's own agent."""

from functools import cached_property
from typing import Any, NamedTuple

from edge.client.agwp import AgwpError, Client
from edge.client.agwp.renewing import RenewedToken
from edge.client.checkout import Checkout
from edge.client.clone import git_url, hosted_repos
from edge.client.home import Home
from edge.client.identity import checkout_id
from edge.client.keys import load_or_create_key
from edge.client.line import transport_to
from edge.client.room_link import enabled_layers
from edge.client.settings import options_in
from edge.common.identities import AGENT, own_agent_name
from edge.common.quoting import NAME, PATH, word, words
from edge.common.signing import Signer
from edge.common.times import SECOND

_KEY_FILE = "agent.key"
_RENEW_SECONDS = 1800  # half of a token's life. One that ends sooner is renewed when refused
_ROOM_TOOLS_WORK = "The other tools, such as claim_work, need no hosted repository."


class CannotDo(Exception):
    """Nothing was changed. The message tells an agent why, and what to do."""


class Address(NamedTuple):
    url: str
    login: str
    repo: str
    checkout: Checkout


def find_address(checkout: Checkout) -> Address:
    environ = checkout.own_environ
    enabled_layers(checkout, environ)
    if not (sign_in := Home(environ).sign_in()):
        raise CannotDo(
            "Nobody is signed in on this machine, and this tool acts as the agent of whoever is. "
            "Ask your user to run `signalbox login --server URL`, then call it again."
        )
    if not (repos := hosted_repos(checkout, sign_in.url)):
        raise CannotDo(
            f"This repository is not hosted on {sign_in.url}: none of its Git remotes is like "
            f"{git_url(sign_in.url, 'OWNER/NAME')}. So it has no tasks, leases or proposals there. "
            "Deliver your work as this project usually does, or ask your user to add that remote. "
            f"{_ROOM_TOOLS_WORK}"
        )
    if repos[1:]:
        raise CannotDo(
            f"The Git remotes name more than one repository on {sign_in.url}: "
            f"{words(repos, PATH)}. Ask your user to name the right one `origin`."
        )
    return Address(sign_in.url, sign_in.login, repos[0], checkout)


class Workplace:
    """The agent's token is held in memory alone."""

    def __init__(self, address: Address) -> None:
        self._address, self.checkout = address, address.checkout
        environ = self.checkout.environ
        self._home = Home(environ)
        self._name = own_agent_name(checkout_id(self.checkout, self._home))
        self.identity = f"{AGENT}{self._name}@{address.login}"
        self._tokens = RenewedToken(lambda: (self._register(), _RENEW_SECONDS))
        self._seconds = options_in(enabled_layers(self.checkout, environ)).mcp_timeout_ms / SECOND
        self.client = self._client(tokens=self._tokens, timeout=self._seconds, attempts=1)

    @cached_property
    def key(self) -> Signer:
        """It stays on disk, since a new key would void all that the agent has signed."""
        return load_or_create_key(self._home.place_for(_KEY_FILE))

    def patient_client(self, run_id: str) -> Client:
        """For uploads and merges, which take as long as the change is large."""
        return self._client(tokens=self._tokens, run_id=run_id)

    def _register(self) -> str:
        url, login, repo, _ = self._address
        again = f"Ask your user to run `signalbox login --server {url}`."
        sign_in = self._home.sign_in()
        if not sign_in or (sign_in.url, sign_in.login) != (url, login):
            raise NoAccess(f"{word(login, NAME)} has signed out. {again}", "unauthenticated")
        person = self._client(token=sign_in.token, timeout=self._seconds, attempts=1)
        asked = {"name": self._name, "public_key": self.key.public_key}
        try:
            return str(person.call("Agent.RegisterOwn", **asked)["token"])
        except AgwpError as error:
            who, where = word(login, NAME), word(repo, PATH)
            grant = f"An admin gives it with `signalbox role grant {who} writer --repo {where}`."
            explained = {
                "unauthenticated": f"The sign-in of {who} has ended. {again}",
                "permission_denied": f"{who} lacks the writer role on {where}. {grant}",
                "not_found": f"{url} hosts no {where}, or {who} has no role on it. {grant}",
            }
            if error.code not in explained:
                raise
            raise NoAccess(explained[error.code], error.code) from None

    def _client(self, **options: Any) -> Client:
        url, _, repo, checkout = self._address
        return Client(url, repo=repo, transport=transport_to(url, checkout.environ), **options)


class NoAccess(AgwpError):
    """In our own words, which say what the person can do."""
