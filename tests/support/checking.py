"""Service keys, policies with checks, and the commands that run unattended."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from edge.client.keys import create_key
from edge.common.tokens import new_id
from tests.support.process import SIGNALBOX, clean_environment


def enrolled(admin, folder, *roles, repo=None):
    """A new service's signer, with its `file`, `identity` and `key_id`."""
    name = new_id("ci")
    signer = create_key(folder / f"{name}.key")
    signer.file, signer.identity = folder / f"{name}.key", f"service:{name}"
    key = admin.call("Admin.EnrolServiceKey", subject=signer.identity, public_key=signer.public_key)
    signer.key_id = key["id"]
    for role in roles:
        admin.call("Admin.GrantRole", subject=signer.identity, role=role, repo=repo or admin.repo)
    return signer


def require_check(admin, signer, script, entry=(), policy=(), **run):
    """Makes `sh -c script` the check named `tests`."""
    check = {"check": "tests", "run": {"argv": ["sh", "-c", script], **run}, **dict(entry)}
    document = {
        "trusted_issuers": [{"identity": signer.identity, "public_key": signer.public_key}],
        "required_validations": [check],
        **dict(policy),
    }
    admin.call("Admin.SetPolicy", stream="main", document=json.dumps(document))


def ask_for_check(admin, proposal):
    """Gives a function that reads the job."""
    [job] = admin.call("Integration.RequestValidation", proposal=proposal)["jobs"]
    return lambda: admin.call("Execution.GetJob", job_id=job["id"])


def is_running(mark):
    """Whether any process has this in its command line."""

    def command_of(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    return any(mark.encode() in command_of(process) for process in Path("/proc").glob("[0-9]*"))


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


@contextmanager
def service(home, *arguments, program=(SIGNALBOX,), **variables):
    """The process, whose `log()` is what it has said so far."""
    file = home / f"{new_id('service')}.log"
    with file.open("w") as log:
        process = subprocess.Popen(
            [*program, *map(str, arguments)],
            env=clean_environment(home, **variables),
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    process.log = file.read_text
    try:
        yield process
    except AssertionError as failure:
        failure.add_note(process.log())
        raise
    finally:
        process.kill()
        process.wait()
