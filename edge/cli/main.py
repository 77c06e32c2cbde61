"""The command group, to which each module here adds its commands."""

import click

from edge.cli.agent import agent
from edge.cli.agents import agents
from edge.cli.audit import audit, room_audit
from edge.cli.backup import backup
from edge.cli.bootstrap import bootstrap
from edge.cli.check import check
from edge.cli.claim import claim, release
from edge.cli.credential import credential
from edge.cli.doctor import doctor
from edge.cli.events import events
from edge.cli.git_credential import git_credential
from edge.cli.git_hook import git_hook
from edge.cli.hook import hook
from edge.cli.init import init, join, uninstall
from edge.cli.job import job
from edge.cli.key import key
from edge.cli.lease import lease
from edge.cli.login import login, logout, whoami
from edge.cli.mcp import mcp
from edge.cli.policy import policy
from edge.cli.proposal import proposal
from edge.cli.provenance import provenance
from edge.cli.queue import queue
from edge.cli.repo import repo
from edge.cli.restore import restore
from edge.cli.role import role
from edge.cli.room import room
from edge.cli.run import run
from edge.cli.runner import runner
from edge.cli.serve import serve
from edge.cli.status import status
from edge.cli.systemd import systemd
from edge.cli.task import task
from edge.cli.token import token
from edge.cli.user import user
from edge.cli.watch import watch


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="signalbox-edge")
def signalbox() -> None:
    """Lets a team's coding agents warn each other before they edit the same code."""


room.add_command(room_audit)
for command in (
    serve,
    login,
    logout,
    whoami,
    init,
    join,
    uninstall,
    status,
    watch,
    check,
    claim,
    release,
    doctor,
    mcp,
    agents,
    hook,
    room,
    repo,
    proposal,
    queue,
    policy,
    agent,
    run,
    task,
    lease,
    provenance,
    job,
    key,
    runner,
    events,
    git_credential,
    user,
    role,
    token,
    credential,
    bootstrap,
    git_hook,
    audit,
    systemd,
    backup,
    restore,
):
    signalbox.add_command(command)
