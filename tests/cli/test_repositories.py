"""The commands for hosted repositories, against a real server."""

import json
import os
import signal
import subprocess

import pytest
from click.testing import CliRunner

from edge.cli.main import signalbox
from tests.support.checkouts import Developer
from tests.support.hosting import admin, land, propose, server, token_for
from tests.support.process import SIGNALBOX, run_signalbox

__all__ = ["admin", "server"]

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202eVec<T>\rReady to land"


@pytest.fixture
def clone(tmp_path, server, admin):
    """A clone whose `main` is on the server too."""
    alice = Developer(tmp_path, SIGNALBOX_URL=server.url, SIGNALBOX_TOKEN=server.token)
    repo = alice.new_repo(files={"a.txt": "a\n"}, remote=f"{server.url}/git/{admin.repo}.git")
    repo.git("config", "http.extraHeader", f"Authorization: Bearer {server.token}")
    repo.git("push", "origin", "main")
    return repo


@pytest.fixture
def run(clone, monkeypatch):
    def run(line, *more, status=0, cwd=clone.root, stdin=None, **variables):
        with monkeypatch.context() as patch:
            patch.chdir(cwd)
            environ = dict.fromkeys(os.environ) | clone.environ | variables
            words = [*line.split(), *map(str, more)]
            # With colour on, click passes escape sequences through as it does to a terminal.
            result = CliRunner().invoke(
                signalbox, words, stdin, environ | {"NO_COLOR": "1"}, False, color=True
            )
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run


def test_the_repository_is_that_of_a_remote_on_this_server(run, clone, server, admin):
    hosted = f"{server.url}/git/{admin.repo}"
    clone.git("remote", "set-url", "origin", "git@example.com:other/name.git")
    for url in (hosted, hosted.replace("//", "//me:pw@") + ".git/", f"box:{admin.repo.upper()}"):
        clone.git("config", f"url.{server.url}/git/.insteadOf", "box:")
        clone.git("config", "remote.box.url", url)
        assert run("repo show --json")["name"] == admin.repo
    assert run("repo show --json", cwd=clone.worktree("side").root)["name"] == admin.repo
    clone.git("remote", "add", "second", f"{server.url}/git/acme/other.git")
    assert "more than one repository" in run("repo show", status=1)


def test_a_clone_from_another_server_is_not_taken_for_this_ones(run, clone, admin):
    clone.git("remote", "set-url", "origin", f"https://example.com/git/{admin.repo}.git")
    assert "Give --repo OWNER/NAME" in run("proposal list", status=1)
    private = clone.commit({"private.txt": "private\n"})
    assert "Give --head" in run(f"proposal create --repo {admin.repo}", status=2)
    assert admin.call("Object.Missing", object_ids=[private])["missing"] == [private]


def test_a_repository_is_listed_configured_and_checked(run, admin):
    assert f"/git/{admin.repo}.git" in run(f"repo list --prefix {admin.repo}")
    run("repo configure --quota max_streams 7")
    quota = run("repo configure --json --description Shop --quota max_open_proposals 9")["quota"]
    assert (quota["max_streams"], quota["max_open_proposals"]) == (7, 9)
    assert "max_streams" in run("repo configure --quota streams 7", status=2)
    assert "Begin" in run("repo log")
    assert "main" in run("repo streams")
    assert "No damage" in run("repo fsck")
    assert "Would delete 0 of" in run("repo gc --dry-run")


def test_local_commits_are_proposed_updated_and_landed(run, clone, admin):
    assert "Commit your change first" in run("proposal create", status=1)
    land(admin, {"theirs.txt": b"not fetched\n"})
    clone.commit({"dir/b.txt": "b\n"})
    head = clone.commit({"c.txt": "c\n"}, "Add c\n\nBecause.")
    made = run("proposal create --json")
    assert (made["head"], made["title"], made["description"]) == (head, "Add c", "Because.")
    assert f"{made['id']} already proposes" in run("proposal create")

    run("proposal review --approve --head", head[:8], made["id"])
    clone.commit({"c.txt": "c2\n"})
    run("proposal update", made["id"])
    assert "does not count" in run("proposal show", made["id"])
    clone.git("push", "origin", f"HEAD:refs/heads/{head[:8]}")  # to pass for what was read
    for read in (head, head[:8]):
        assert "head is now" in run("proposal review --approve --head", read, made["id"], status=1)
    assert "a commit's id" in run("proposal review --approve --head", "", made["id"], status=2)

    before = run("proposal diff", made["id"])
    assert ("+b\n" in before, "+c2\n" in before, "theirs" in before) == (True, True, False)
    assert "(merge)" in run("proposal land", made["id"])
    assert run("proposal diff", made["id"]) == before


def test_a_diff_can_be_applied(run, clone):
    files = {"a.txt": "a\n\tif a < b: 'é'", "dos.txt": "one\r\ntwo\r\n"}
    head = clone.commit(files)
    proposal = run("proposal create --json")["id"]
    clone.git("checkout", "-q", "HEAD~")
    command = [SIGNALBOX, "proposal", "diff", proposal]
    patch = subprocess.check_output(command, cwd=clone.root, env=clone.environ)
    clone.write("../change.patch", patch)
    clone.git("apply", "--index", "../change.patch")
    assert clone.git("write-tree") == clone.git("rev-parse", f"{head}^{{tree}}")


def test_a_diff_has_every_file_and_shows_a_move_as_one(run, clone):
    clone.git("mv", "a.txt", "moved.txt")
    clone.commit({f"many/{number:03}": f"{number}\n" for number in range(501)})
    diff = run("proposal diff --json", run("proposal create --json")["id"])
    assert [file["status"] for file in diff["files"]] == ["added"] * 501 + ["renamed"]
    assert not diff["truncated"]


def test_a_proposal_whose_stream_was_deleted_is_shown_with_the_way_back(run, clone):
    clone.git("push", "origin", "HEAD:next")
    was = clone.git("rev-parse", "HEAD")
    clone.commit({"b.txt": "b\n"})
    proposal = run("proposal create --json --stream next")["id"]
    clone.git("push", "origin", ":next")
    for said in (run("proposal show", proposal), run("proposal land", proposal, status=1)):
        assert f"deleted the stream next at {was}" in said
    clone.git("push", "origin", f"{was}:refs/heads/next")
    assert "Landed" in run("proposal land", proposal)


def test_a_proposal_for_an_empty_stream_shows_all_its_commits(run, clone, admin):
    admin.call("Stream.Create", name="fresh")
    clone.commit({"b.txt": "b\n"})
    proposal = run("proposal create --json --stream fresh")["id"]
    files = run("proposal diff --json", proposal)["files"]
    assert [file["path"] for file in files] == ["a.txt", "b.txt"]
    assert "+b\n" in run("proposal diff", proposal, "./b.txt")
    assert "changes nothing at those paths" in run("proposal diff", proposal, "c.txt")


def test_a_change_that_does_not_land_says_why(run, admin):
    clash = propose(admin, {"a.txt": b"mine\n"})
    land(admin, {"a.txt": b"theirs\n"})
    assert "a.txt: " in run("proposal land", clash, status=1)
    run("policy set -", stdin='{"approvals": {"min": 1}}')
    waiting = propose(admin, {"b.txt": b"b\n"})
    assert "(insufficient_approvals)" in run("proposal land", waiting, status=1)
    assert run("proposal land --json", waiting, status=1)["outcome"]["status"] == "blocked"
    reviewer = token_for(admin, "user:dana", "reviewer")
    run("proposal review --request-changes -m No", waiting, SIGNALBOX_TOKEN=reviewer)
    assert "(changes_requested)" in run("proposal show", waiting)
    assert run("proposal list --json --limit 1")["truncated"]
    run("proposal close", clash)
    assert [row["id"] for row in run("proposal list --json")["proposals"]] == [waiting]


def test_the_queue_goes_on_past_a_bad_entry(run, admin):
    for files in ({"a.txt": b"1\n"}, {"a.txt": b"2\n"}, {"b.txt": b"3\n"}):
        run("queue add", propose(admin, files))
    assert run("queue list").count("queued") == 3
    processed = run("queue run --json", status=1)["processed"]
    assert [entry["state"] for entry in processed] == ["done", "rejected", "done"]
    assert "The queue is empty" in run("queue run")


def test_other_peoples_text_stays_text(run, admin):
    files = {"b\u202e.txt": f"{HOSTILE}\n".encode()}
    proposal = propose(admin, files, title=HOSTILE, description=f"x\nReady to land\n{HOSTILE}")
    admin.call("Proposal.Review", id=proposal, decision="comment", body=HOSTILE)
    admin.call("Repository.Configure", description=HOSTILE)
    lines = ["proposal list", f"proposal show {proposal}", f"proposal diff {proposal}"]
    lines += [f"repo log {proposal}", "repo show", "events --no-follow"]
    for printed in map(run, lines):
        assert "Vec" in printed
        assert printed.replace("\n", "").replace("\t", "").isprintable()
    assert r"+\x1b]0;owned\x07\x1b[2J\x9b31m\u202eVec<T>\rReady" in run("proposal diff", proposal)
    assert run("proposal show", proposal).count("\nReady to land") == 1
    assert run("proposal show --json", proposal)["proposal"]["title"] == HOSTILE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_policy_is_read_as_editors_save_it(run, clone, encoding):
    text = '{\r\n"protected_paths": [{"glob": "é/**", "min_approvals": 1}]}\r\n'
    assert "is now version 1" in run("policy set", clone.write("p.json", text.encode(encoding)))
    shown = run("policy show").removeprefix("Version 1:\n")
    assert json.loads(shown)["protected_paths"][0]["glob"] == "é/**"
    assert "was already" in run("policy set -", stdin=shown)
    assert len(run("policy history --json")["versions"]) == 1


def test_a_bad_policy_names_its_fault(run):
    for content, cause in [
        (b'{"admins": [],\n"admins": []}', "given twice"),
        (b'{\n"admins": [],\n}', "trailing comma"),
        (b'{\n"admins": ["user:\xe9"]}', "line 2 is not UTF-8"),
        (b" " * 2**21, "too large"),
        (b"", "required"),
    ]:
        assert cause in run("policy set -", stdin=content, status=1)


def test_events_are_followed_until_interrupted(clone, admin):
    command = [SIGNALBOX, "events", "--json", "--topic", "proposal"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=clone.root, env=clone.environ, **pipes) as following:
        try:
            assert "Following" in following.stderr.readline()
            proposal = propose(admin, {"b.txt": b"b\n"})
            assert json.loads(following.stdout.readline())["payload"]["target"] == proposal
            following.send_signal(signal.SIGINT)
            assert following.wait(10) == 0
        finally:
            following.kill()


def test_help_does_not_load_the_agwp_client(tmp_path):
    loaded = run_signalbox(tmp_path, "--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "edge.cli.proposal" in loaded
    assert [name for name in ("protobuf", "agwp", "edge.repos", "httpx") if name in loaded] == []
