"""When the same bytes may be sent again, and how long to wait first."""

import random

from edge.client.agwp.errors import AgwpError
from edge.common.agwp.methods import Method

# Reads that need a body, and writes whose second run changes nothing and answers alike.
IDEMPOTENT = frozenset(
    {
        "Admin.EnrolServiceKey",
        "Admin.Fsck",
        "Admin.GrantRole",
        "Admin.Pin",
        "Admin.RevokeServiceKey",
        "Admin.SetPolicy",
        "Agent.AddDependency",
        "Agent.ExtendLease",
        "Agent.Heartbeat",
        "Execution.HeartbeatJob",
        "History.Ancestors",
        "Integration.Prepare",
        "Integration.RequestValidation",
        "Object.Missing",
        "Object.Upload",
        "Object.Verify",
        "Proposal.Update",
        "Repository.Configure",
        "Tree.Diff",
    }
)
# A longer wait is the caller's decision.
LONGEST_PAUSE_SECONDS = 30
_FIRST_PAUSE_SECONDS = 0.2
_MOST_DOUBLINGS = 5


def takes_key(method: Method) -> bool:
    return method.has_body and "idempotency_key" in method.request.DESCRIPTOR.fields_by_name


def is_repeatable(method: Method) -> bool:
    """The client gives a key to every call that takes one."""
    return method.verb == "GET" or method.name in IDEMPOTENT or takes_key(method)


def pause_after(error: AgwpError, failures: int) -> float:
    """Seconds: what the server asked for, and a random share so that callers spread out."""
    backoff = _FIRST_PAUSE_SECONDS * (1 << min(failures - 1, _MOST_DOUBLINGS))
    return error.retry_after_ms / 1000 + random.uniform(backoff / 2, backoff)
