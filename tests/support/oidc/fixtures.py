"""A plugin for tests that need the provider. Each test process starts its own."""

import subprocess
from pathlib import Path

import pytest

from edge.core.clock import system_clock
from tests.support.npm import INSTALLED
from tests.support.oidc.certificates import write_certificates
from tests.support.oidc.client import client_of
from tests.support.oidc.idp import Idp


@pytest.fixture(scope="session")
def idp_process(tmp_path_factory):
    if not (INSTALLED / "node").exists():
        pytest.fail("oidc-provider is not installed. `make test` installs it.", pytrace=False)
    folder = tmp_path_factory.mktemp("oidc")
    ca_file, server_file = write_certificates(folder)
    command = [INSTALLED / "node", Path(__file__).with_name("provider.mjs"), INSTALLED, server_file]
    log = folder / "provider.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        issuer = process.stdout.readline().strip()
        assert issuer.startswith("https://"), log.read_text()
        idp = Idp(issuer, ca_file)
        with idp.http:
            yield idp


@pytest.fixture
def idp(idp_process, clock):
    # The provider dates its tokens by the real time.
    clock.now = system_clock()
    idp_process.reset()
    return idp_process


@pytest.fixture
def oidc(idp, clock):
    return client_of(idp, clock)
