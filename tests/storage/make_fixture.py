"""`make data-fixture`: fills a server through its public interfaces, and keeps its data folder.

The folder goes into formats/N.tar.gz, since Git cannot hold a bare repository's empty folders.
Beside it, N.json has what the server answered, which later releases must still answer.
"""

import base64
import json
import tarfile
import tempfile
from pathlib import Path

import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json
from edge.common.agwp.methods import METHODS, REPO_PLACEHOLDER
from storage.schema import migrations
from tests.git.client import Folder
from tests.support.agwp import REPO, HttpClient
from tests.support.attesting import CI, CI_KEY, TRUSTED_CI, attestation
from tests.support.fleet import Bot
from tests.support.formats import FORMATS, rows_in
from tests.support.github import standing_in
from tests.support.people import Browser, add_person, as_admin
from tests.support.server import answer_of, bearer, serving
from tests.support.time import START

_ROOM_READS = ("events", "claims", "collisions", "activity", "team", "room")
_LISTINGS = (
    *("Repository.Describe", "Stream.List", "History.Log", "Workspace.List", "Proposal.List"),
    *("Agent.List", "Agent.ListRuns", "Agent.ListTasks", "Agent.ListLeases", "Execution.ListJobs"),
    *("Admin.ListPins", "Admin.VerifyAudit", "Admin.ListAudit"),
)
_OF_A_STREAM = ("Admin.PolicyHistory", "Integration.ListQueue", "Stream.Reflog")


def path_of(operation):
    return METHODS[operation].path.replace(REPO_PLACEHOLDER, REPO)


async def sign_in_with_github(api, github):
    user, browser = github.user("gail"), Browser(api)
    github.repo("acme/elsewhere", user)
    await api.create_room("elsewhere", repo="acme/elsewhere")
    started = await browser.request("GET", "/auth/github/start")
    await browser.request("GET", github.authorize(started.headers["location"], user))


async def fill_room(room, alice):
    await alice.beside_key(room).edit("alice@laptop", git_branch="tax", symbols=["total"])
    await room.event("bob", "prompt", task_hint="round the total")
    await room.edit("bob", git_branch="rounding", change_summary="+1/-1 lines")
    await room.edit("bob", "README.md", git_branch="rounding")
    await room.claim("bob", "src/pay", headers={"Idempotency-Key": "once"})
    await room.write("/resolutions", "bob", file_path="src/cart.py", outcome="no_conflict")


async def import_history(api, admin, scratch):
    await admin("Repository.Create", name=REPO)
    clone = await Folder.init(scratch / "clone", api.url, admin.token)
    (clone.path / "README.md").write_text("A shop.\n")
    await clone.git("add", ".")
    await clone.git("commit", "--message", "Begin")
    await clone.git("tag", "--annotate", "--message", "The first", "v1")
    await clone.git("push", "--follow-tags", "origin", "main")
    await admin("Admin.Pin", name="first", rev="main", reason="to keep")
    await admin("Admin.Gc")  # so that there is a pack, as well as the loose objects to come


async def propose(author, name, path, **fields):
    change = {"path": path, "content": base64.b64encode(f"{name}\n".encode()).decode()}
    await author("Workspace.Create", name=name, stream="main")
    await author("Workspace.Modify", name=name, changes=[change])
    return await author("Proposal.Create", stream="main", head=f"@{name}", title=name, **fields)


async def fill_repository(admin, alice):
    reviewer = admin.using(alice.token)
    landed = (await propose(admin, "readme", "README.md"))["id"]
    await reviewer("Proposal.Review", id=landed, decision="approve", body="Clear.")
    await admin("Integration.Integrate", proposal=landed, idempotency_key="once")

    check = {"check": "tests", "run": {"argv": ["true"]}}
    policy = {"trusted_issuers": [TRUSTED_CI], "required_validations": [check]}
    await admin("Admin.SetPolicy", document=json.dumps(policy))
    await admin("Admin.EnrolServiceKey", subject=CI, public_key=CI_KEY.public_key)
    task = (await admin("Agent.CreateTask", title="Add tax"))["id"]
    await admin("Agent.CreateTask", title="Show tax", depends_on=[task])

    await admin("Admin.GrantRole", subject="agent:bot", role="writer", repo=REPO)
    bot = Bot(
        admin.using((await admin("Admin.MintCredential", subject="agent:bot"))["token"]), "bot"
    )
    await admin("Agent.Register", name="bot", public_key=bot.key.public_key)
    await bot.start(task_id=task)
    await bot.lease("src/**", task_id=task)
    proposal = await propose(bot, "tax", "src/tax.py", task_id=task)
    record = {"changeset": proposal["head"], "agent": "agent:bot", "created_at_ms": START}
    signature = bot.key.vouch(pb.ProvenanceRecord(**record))
    await bot("Agent.SubmitProvenance", record=record, signature=signature)
    await admin("Integration.RequestValidation", proposal=proposal["id"])
    await admin("Integration.Enqueue", proposal=proposal["id"])
    tree = (await admin("Integration.Prepare", proposal=proposal["id"]))["candidate_tree"]
    await admin("Admin.GrantRole", subject=CI, role="runner", repo=REPO)
    ci = admin.using(
        (await admin("Admin.ExchangeServiceKey", **to_json(CI_KEY.prove(START))))["token"]
    )
    await ci("Integration.SubmitAttestation", attestation=attestation(tree, issued_at_ms=START))


async def record_answers(api, room, admin_token):
    asked = [(room.key, f"/api/v1/{read}") for read in _ROOM_READS]
    asked += [(admin_token, path) for path in ("/users", "/v1/roles", "/v1/service-keys")]
    asked += [(admin_token, path_of(op)) for op in _LISTINGS]
    asked += [(admin_token, f"{path_of(op)}?stream=main") for op in _OF_A_STREAM]
    answers = []
    for token, path in asked:
        answer = answer_of(await api.http.get(path, headers=bearer(token)))
        text = json.dumps(answer).replace(api.url, "")
        answers.append({"token": token, "path": path, "answer": json.loads(text)})
    return answers


async def fill(scratch):
    async with (
        standing_in() as github,
        serving(scratch / "data", lambda: START, github=github.settings()) as api,
    ):
        alice = await add_person(api, "alice", "admin")
        room = await api.create_room(repo=REPO)
        await sign_in_with_github(api, github)
        await alice.personal_token()
        await as_admin(api, "POST", "/rooms/tokens", room=room, developer="dev")
        token = (await as_admin(api, "POST", "/admin/bootstrap/rotate"))["token"]
        admin = HttpClient(api, token)
        await import_history(api, admin, scratch)
        await fill_room(room, alice)
        await fill_repository(admin, alice)
        answer_of(await api.http.get("/healthz"))
        return {"now": START, "answers": await record_answers(api, room, alice.token)}


def _anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if entry.name.endswith("server.lock") else entry


def main():
    with tempfile.TemporaryDirectory() as scratch:
        recorded, data = trio.run(fill, Path(scratch)), Path(scratch, "data")
        if empty := [table for table, rows in rows_in(data).items() if not rows]:
            raise SystemExit(f"Nothing was put in {', '.join(empty)}. Extend {__file__}")
        FORMATS.mkdir(exist_ok=True)
        with tarfile.open(FORMATS / f"{len(migrations())}.tar.gz", "w:gz") as archive:
            archive.add(data, "data", filter=_anonymous)
    (FORMATS / f"{len(migrations())}.json").write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    main()
