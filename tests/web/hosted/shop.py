"""A hosted repository with people, an agent and a runner, for tests of its pages."""

import html
import json
import re
from itertools import count

from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json
from tests.support.agwp import REPO, HttpClient
from tests.support.attesting import CI, TRUSTED_CI, attestation
from tests.support.fleet import Bot
from tests.support.history import History
from tests.support.people import Browser, add_person
from tests.support.proposing import Proposing
from tests.support.server import ADMIN_TOKEN

HOME = f"/repos/{REPO}"
TESTS_REQUIRED = {
    "trusted_issuers": [TRUSTED_CI],
    "required_validations": [{"check": "tests", "run": {"argv": ["make", "test"]}}],
}
CART = '''"""A customer's cart."""

from decimal import Decimal


class Cart:
    def __init__(self):
        self.lines = []

    def add(self, product, quantity=1):
        # The same product twice is two lines.
        self.lines.append((product, quantity))

    def subtotal(self):
        return sum(product.price * quantity for product, quantity in self.lines)

    def total(self):
        return self.subtotal() * Decimal("1.19")
'''
TAXED_CART = CART.replace(
    "total(self):\n        return self", "total(self, country):\n        return self"
).replace('Decimal("1.19")', "(1 + rate_for(country))")
TAX = 'RATES = {"DE": 0.19, "FR": 0.20}\n\n\ndef rate_for(country):\n    return RATES[country]\n'
TAX_CHANGE = {"src/cart.py": TAXED_CART, "src/tax.py": TAX}
_serial = count()


class Shop:
    def __init__(self, api):
        self.api, self.admin = api, HttpClient(api, ADMIN_TOKEN)

    async def create(self):
        await self.admin("Repository.Create", name=REPO, description="The web shop.")
        self.history = History(self.api)

    async def fill(self, files=None):
        usual = {"README.md": "# Shop\n\nRun `make test` first.\n", "src/cart.py": CART}
        base = await self.push(usual | (files or {}), message="Start the shop")
        self.propose = Proposing(self.admin, self.history, base)

    async def push(self, files, message="Move on"):
        stream = await self.admin("Stream.ReadHead", stream="main")
        head = await self.history.commit(files, *filter(None, [stream["head"]]), message=message)
        move = {"expected_version": stream["version"], "new_head": head}
        await self.admin("Stream.CompareAndSwap", stream="main", **move)
        return head

    async def client(self, subject, role):
        await self.admin("Admin.GrantRole", subject=subject, role=role, repo=REPO)
        return self.admin.using(
            (await self.admin("Admin.MintCredential", subject=subject))["token"]
        )

    async def bot(self, name="coder"):
        bot = Bot(await self.client(f"agent:{name}", "writer"), name)
        await self.admin("Agent.Register", name=name, public_key=bot.key.public_key)
        return bot

    async def vouch(self, bot, changeset, **fields):
        record = pb.ProvenanceRecord(changeset=changeset, agent=f"agent:{bot.name}", **fields)
        await bot("Agent.SubmitProvenance", record=to_json(record), signature=bot.key.vouch(record))

    async def update(self, proposal, files, by=None):
        head = await self.history.commit(files, (await self.propose.get(proposal))["head"])
        await (by or self.admin)("Proposal.Update", id=proposal, new_head=head)
        return head

    async def finish_job(self, verdict, result=None, **more):
        """Claims the next job, and gives its id."""
        runner = await self.client(CI, "runner")
        job = (await runner("Execution.ClaimJob", repo=REPO, worker="box"))["job"]
        asked = job["validation"]
        about = {"check": asked["check"], "policy_version": asked["policy_version"]}
        signed = attestation(asked["tree_id"], id=f"a{next(_serial)}", result=verdict, **about)
        result = {"verdict": verdict, **more} if result is None else result
        done = {"job_id": job["id"], "worker": "box", "fencing_token": job["attempts"]}
        await runner("Execution.CompleteJob", **done, attestation=signed, result=result)
        return job["id"]

    async def reviews(self, proposal):
        given = (await self.admin("Proposal.Get", id=proposal))["reviews"]
        return [(one["decision"], one["head"], one["body"]) for one in given]

    async def rules(self):
        return json.loads((await self.admin("Admin.GetPolicy"))["document"])

    async def viewer(self, login, role):
        await add_person(self.api, login, role, REPO)
        viewer = Viewer(self.api)
        await viewer.sign_in(login)
        return viewer


class Viewer(Browser):
    """Paths are below the repository's."""

    async def get(self, path=""):
        return await self.request("GET", HOME + path)

    async def post(self, path, /, **form):
        return await self.request("POST", HOME + path, **form)

    async def read(self, path=""):
        response = await self.get(path)
        assert response.status_code == 200, response.text
        return words_of(response)


def words_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())
