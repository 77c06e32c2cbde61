"""Who a policy's lists of identity patterns name."""

from collections.abc import Iterable

from edge.access import patterns
from edge.common.identities import principal_of

ANY_PERSON = ("user:*",)


def is_among(identity: str, listed: Iterable[str]) -> bool:
    names = {identity, principal_of(identity)}
    return any(patterns.matches(pattern, name) for pattern in listed for name in names)
