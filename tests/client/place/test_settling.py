import pytest

from edge.client.git_hook_report import report_commit
from edge.client.settling import settle_merged
from tests.support.checkouts import Developer

LINES = "".join(f"line {number}\n" for number in range(30))


@pytest.fixture
def origin(tmp_path):
    return Developer(tmp_path, "forge").new_repo(files={"cart.py": LINES})


@pytest.fixture
def repo(site, alice, origin):
    repo = alice.clone(origin).join(site.url, site.room())
    repo.git("checkout", "-b", "tax")
    return repo


def post(repo, path, **fields):
    link = repo.link()
    link.call("POST", path, timeout=5, developer=link.developer, session_id="1", **fields)


def edit(repo, name, content="new\n"):
    repo.write(name, content)
    where = {"git_branch": repo.checkout.branch(), "checkout_id": repo.link().checkout_id}
    post(repo, "/events", event_type="edit", file_path=name, **where)


def claim(repo):
    post(repo, "/claims", task="add tax", paths=["src"], branch="tax", until="merged")


def work(repo, *, reported=False):
    for name, content in {"cart.py": LINES + "tax\n", "tax.py": "rate\n"}.items():
        edit(repo, name, content)
        sha = repo.commit()
        if reported:
            report_commit(repo.checkout, repo.environ, sha, repo.checkout.branch())
    repo.git("push", "origin", "HEAD")


def land(origin, repo, how, branch="tax"):
    if how != "fast-forward":
        origin.commit({"cart.py": "header\n" + LINES})
    if how == "rebase":
        origin.git("cherry-pick", f"main..{branch}")
    else:
        origin.git("merge", *["--squash"] * (how == "squash"), branch, "-m", "Merge")
    origin.commit()
    origin.commit({"tax.py": "changed since\n"})
    origin.git("branch", "-D", branch)
    repo.git("fetch", "--prune")


def open_after_settling(repo):
    link = repo.link()
    settle_merged(link, seconds=30)
    answer = link.call("GET", "/branches", timeout=5, developer=link.developer, claims=1)
    return {work["branch"]: sorted(work["files"]) for work in answer["branches"]}


@pytest.mark.parametrize("how", ["merge", "fast-forward", "squash", "rebase"])
def test_work_settles_once_it_has_landed(repo, origin, how):
    claim(repo)
    work(repo)
    assert open_after_settling(repo) == {"tax": ["cart.py", "tax.py"]}
    land(origin, repo, how)
    assert open_after_settling(repo) == {}


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_uncommitted_work_stays_open(repo, origin, how):
    tree = repo.worktree("fees")
    work(tree)
    land(origin, repo, how, "fees")
    edit(tree, "cart.py")
    assert open_after_settling(repo) == {"fees": ["cart.py"]}


def test_commits_after_a_squash_stay_open(repo, origin):
    work(repo)
    land(origin, repo, "squash")
    edit(repo, "cart.py")
    repo.commit()
    assert open_after_settling(repo) == {"tax": ["cart.py"]}


def test_a_new_branch_is_not_a_merged_one(repo):
    claim(repo)
    assert open_after_settling(repo) == {"tax": ["src"]}
    edit(repo, "cart.py")
    repo.git("stash")
    assert open_after_settling(repo) == {"tax": ["cart.py"]}


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_a_claim_alone_ends_with_its_branch(repo, origin, how):
    claim(repo)
    repo.commit({"tax.py": "rate\n"})
    repo.git("push", "origin", "tax")
    land(origin, repo, how)
    assert open_after_settling(repo) == {}


def test_a_merge_that_is_not_pushed_settles_nothing(repo):
    work(repo)
    repo.git("checkout", "main")
    repo.git("merge", "tax")
    assert open_after_settling(repo) == {"tax": ["cart.py", "tax.py"]}


def test_a_branch_is_gone_only_when_its_pushed_copy_is_too(repo):
    work(repo, reported=True)
    repo.git("checkout", "main")
    repo.git("branch", "-D", "tax")
    assert open_after_settling(repo) == {"tax": ["cart.py", "tax.py"]}
    repo.git("push", "origin", ":tax")
    assert open_after_settling(repo) == {}


def test_work_settles_after_its_worktree_is_removed(repo, origin):
    landed, dropped = repo.worktree("vat"), repo.worktree("trial")
    work(landed)
    edit(dropped, "trial.py")
    land(origin, repo, "squash", "vat")
    for tree in (landed, dropped):
        repo.git("worktree", "remove", "--force", tree.root)
    repo.git("branch", "-D", "trial")
    assert open_after_settling(repo) == {}


def test_a_renamed_branch_is_not_gone(repo):
    work(repo, reported=True)
    repo.git("push", "origin", ":tax")
    repo.git("branch", "-m", "vat")
    assert open_after_settling(repo) == {"tax": ["cart.py", "tax.py"]}


@pytest.mark.parametrize("edited", [["tax.py"], ["src"]])
def test_edits_and_claims_follow_a_renamed_branch_until_it_lands(repo, origin, edited):
    claim(repo)
    if edited == ["tax.py"]:
        edit(repo, "tax.py")
    repo.git("branch", "-m", "duty")
    repo.git("branch", "-m", "feature/vat")
    assert open_after_settling(repo) == {"tax": edited}
    repo.commit({"tax.py": "rate\n"})
    repo.git("push", "origin", "HEAD")
    land(origin, repo, "squash", "feature/vat")
    assert open_after_settling(repo) == {}


def test_an_earlier_branch_of_the_same_name_is_not_followed(repo):
    repo.environ["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    repo.git("branch", "-m", "vat")
    repo.git("checkout", "-b", "tax")
    edit(repo, "tax.py")
    repo.git("checkout", "main")
    repo.git("branch", "-D", "tax")
    assert open_after_settling(repo) == {}


def test_another_clone_settles_only_what_it_can_prove(repo, origin, alice):
    other = alice.clone(origin, "other")
    work(repo, reported=True)
    edit(repo, "draft.py")
    assert open_after_settling(other) == {"tax": ["cart.py", "draft.py", "tax.py"]}
    land(origin, other, "merge")
    assert open_after_settling(other) == {"tax": ["draft.py"]}
