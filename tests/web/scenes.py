"""An hour of a small team's work, for tests of a full board and for the README's picture."""

import random

from edge.common.times import MINUTE
from tests.support.agwp import REPO, HttpClient
from tests.support.server import ADMIN_TOKEN
from tests.support.workspaces import put

PUBLIC_KEY = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"  # from RFC 8032
# Who, with which agent, on which branch, between which minutes before now, for what, and where.
# fmt: off
_WORK = [
    ("alice", "claude-code", "vat-rates", (52, 0), "Add VAT to the cart total, by country",
     ["src/tax/rates.py", "tests/test_cart.py", "src/cart/totals.py"]),
    ("bob", "codex", "coupons", (34, 1), "Let coupons stack with sale prices",
     ["src/cart/coupons.py", "src/api/checkout.py", "src/cart/totals.py"]),
    ("carol", "cursor", "payment-retries", (58, 9), "Retry declined payments with backoff",
     ["src/pay/gateway.py", "src/pay/retry.py", "src/api/checkout.py"]),
]
# fmt: on


async def an_hour_of_work(room, now):
    chance, events = random.Random(7), []
    for name, agent, branch, (began, ended), task, paths in _WORK:
        about = {"git_branch": branch, "task_hint": task, "agent_type": agent}
        moments = [*sorted(chance.choices(range(ended, began), k=23), reverse=True), ended]
        events.append((began, name, "prompt", about))
        for count, minutes in enumerate(moments):
            summary = f"+{chance.randint(2, 40)}/-{chance.randint(0, 12)} lines"
            edit = {"file_path": paths[count % 3], "change_summary": summary}
            events.append((minutes, name, "edit", about | edit))
    await room.claim("carol", "src/pay/", task="Rework the payment gateway", ttl_minutes=95)
    for minutes, name, kind, fields in sorted(events, key=lambda event: -event[0]):
        await room.event(name, kind, timestamp=now - minutes * MINUTE, **fields)


async def hosted_work(api):
    """An agent's lease and its open proposal, whose id this gives."""
    admin = HttpClient(api, ADMIN_TOKEN)
    await admin("Repository.Create", name=REPO, description="The storefront and its checkout")
    await admin("Admin.GrantRole", subject="agent:indexer", role="writer", repo=REPO)
    await admin("Agent.Register", name="indexer", public_key=PUBLIC_KEY)
    agent = admin.using((await admin("Admin.MintCredential", subject="agent:indexer"))["token"])
    await agent("Agent.AcquireLease", scope="src/search", exclusive=True, ttl_ms=25 * MINUTE)
    await agent("Workspace.Create", name="index", stream="main")
    await agent("Workspace.Modify", name="index", changes=[put("src/search/index.py", "x")])
    title = "Index product names for search"
    return (await agent("Proposal.Create", stream="main", head="@index", title=title))["id"]
