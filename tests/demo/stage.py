"""What an admin sets up, by the commands: a server, the shop, its policy, a runner and a queue."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.demo.shop import FILES
from tests.support.checkouts import Developer
from tests.support.process import SIGNALBOX, clean_environment, run_signalbox, server_process

REPO = "acme/shop"
SUITE = [str(Path(sys.executable).resolve()), "-B", "-m", "unittest"]


class Stage:
    def __init__(self, folder, cleanup):
        self.folder, self._cleanup = folder, cleanup
        self.admin = Developer(folder, "admin")
        self.server = cleanup.enter_context(server_process(self.admin.home))
        self.url, self.services = self.server.url, {}

    def command(self, line, *more):
        """Run by the admin, on the server's host."""
        ended = run_signalbox(self.admin.home, *line.split(), *more, "--json")
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    def start(self, program, variables, **options):
        """With a home of its own, so that it cannot find the admin's token."""
        home = self.folder / "nobody"
        home.mkdir(exist_ok=True)
        environ = clean_environment(home, SIGNALBOX_URL=self.url, **variables)
        options |= {"stderr": subprocess.STDOUT, "start_new_session": True}
        process = subprocess.Popen(program, cwd=home, env=environ, **options)
        self._cleanup.callback(_stop, process)
        return process

    def start_service(self, name, role, *arguments):
        """Gives the entry that trusts its key."""
        key = self.folder / f"{name}.key"
        enrolled = self.command(f"key enrol {name} --role {role} --repo {REPO}", key)
        with (self.folder / f"{name}.log").open("w") as log:
            program = [SIGNALBOX, *arguments, "--repo", REPO, "--key", key]
            self.services[name] = self.start(program, {}, stdout=log)
        return enrolled["trusted_issuer"]

    def require_services(self):
        for name, process in self.services.items():
            if process.poll() is not None:
                raise AssertionError(f"{name} stopped: {(self.folder / f'{name}.log').read_text()}")


@contextmanager
def staged(folder, say):
    with ExitStack() as cleanup:
        stage = Stage(folder, cleanup)
        say("admin", f"started a server at {stage.url}")
        stage.command("repo create", REPO)
        shop = stage.clone = stage.admin.new_repo(files=FILES, remote=f"{stage.url}/git/{REPO}.git")
        token = stage.server.admin["Authorization"]
        shop.git("config", "http.extraHeader", f"Authorization: {token}")
        shop.git("push", "origin", "main")
        say("admin", f"pushed {REPO}, a small shop with a test suite")

        python = [] if sys.base_prefix.startswith("/usr") else ["--read-only", sys.base_prefix]
        runner = stage.start_service("ci", "runner", "runner", *python)
        stage.start_service("queue", "integrator", "queue", "run", "--watch")
        say("admin", "started a runner and a queue, each on an enrolled key")
        policy = {
            "integrators": ["service:queue"],
            "agent_autonomy": {"allowed_paths": ["shop/**", "tests/**"], "max_files": 2},
            "trusted_issuers": [runner],
            "required_validations": [{"check": "tests", "run": {"argv": SUITE}}],
            "require_provenance_for_agents": True,
        }
        (folder / "policy.json").write_text(json.dumps(policy))
        stage.command(f"policy set --repo {REPO}", folder / "policy.json")
        say("admin", "set the policy: an agent's change lands if it is signed and the tests pass")

        stage.command(f"role grant agent:* writer --repo {REPO}")
        stage.command(f"role grant service:orchestrator delegator --repo {REPO}")
        stage.orchestrator_token = stage.command("credential mint service:orchestrator")["token"]
        say("admin", "made the orchestrator a delegator, and has nothing more to do")
        yield stage


def _stop(process):
    with process:
        process.terminate()
        try:
            process.wait(10)
        finally:
            process.kill()
