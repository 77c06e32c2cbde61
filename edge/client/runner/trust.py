"""Whether a policy would count this runner's verdict."""

import json
from collections.abc import Iterable, Mapping
from typing import Any


def distrust(policy: Mapping[str, Any], check: str, identity: str, public_key: str) -> str:
    """Why it would not, to follow "the policy", or ''."""
    holders = (i["identity"] for i in policy["trusted_issuers"] if i["public_key"] == public_key)
    if not _may_name(holders, identity):
        entry = json.dumps({"identity": identity, "public_key": public_key})
        return f"does not trust this runner's key. Add to its trusted_issuers: {entry}"
    for entry in policy["required_validations"]:
        if entry["check"] == check and not _may_name(entry["issuers"] or ["*"], identity):
            return f"does not have {identity} among the issuers of {check}"
    return ""


def _may_name(listed: Iterable[str], identity: str) -> bool:
    """A pattern is the server's to judge."""
    return any(name == identity or not set("*?[{").isdisjoint(name) for name in listed)
