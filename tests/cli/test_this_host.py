"""Admin commands on the host of a server that systemd runs, with no flag and no sign-in."""

import json
import os
from datetime import UTC, datetime

import pytest
import trio
from click.testing import CliRunner
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from config import loader
from edge.cli.main import signalbox
from storage.folder import DataFolder
from tests.support.everyday import dead_address
from tests.support.people import PASSWORD
from tests.support.process import clean_environment
from tests.support.server import ADMIN_TOKEN, serving
from tests.support.tls import Issued


@pytest.fixture
def data(tmp_path, monkeypatch):
    data, file = tmp_path / "var/signalbox", tmp_path / "signalbox.toml"
    # The section is not whole without its secret, which only the server needs.
    file.write_text(f'[server]\ndata_dir = "{data}"\n[github]\nclient_id = "x"\n')
    monkeypatch.setattr(loader, "SYSTEM_CONFIG", file)
    return data


@pytest.fixture
def sudo(tmp_path, data):
    async def sudo(line, stdin=None, **variables):
        environ = dict.fromkeys(os.environ) | clean_environment(tmp_path / "root", **variables)
        invoke = CliRunner(catch_exceptions=False).invoke
        return await trio.to_thread.run_sync(invoke, signalbox, line.split(), stdin, environ)

    return sudo


@pytest.fixture
def tls(tmp_path):
    """A certificate that has expired, for another name, from a CA that nothing trusts."""
    issued = Issued(tmp_path)
    key = serialization.load_pem_private_key(issued.key.read_bytes(), None)
    issuer, subject = map(x509.Name.from_rfc4514_string, ("CN=Unknown", "CN=signalbox.example"))
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(2021, 1, 1, tzinfo=UTC)
    made = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, *dates)
    issued.certificate.write_bytes(
        made.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    )
    return {"certificate": issued.certificate, "key": issued.key}


async def test_commands_find_the_server_its_certificate_and_its_token(sudo, data, clock, tls):
    async with serving(data, clock, token=None, tls=tls) as api:
        with dead_address() as proxy:
            for line in (
                "user add alice --admin --password-stdin",
                "repo create acme/shop",
                "bootstrap recover",
                f"user list --data {data}",
            ):
                result = await sudo(line, f"{PASSWORD}\n", HTTPS_PROXY=proxy)
                assert result.exit_code == 0, result.output
        assert (api.count("accounts"), api.count("repos")) == (1, 1)


async def test_the_token_goes_to_no_other_certificate(sudo, data, clock, tls, tmp_path):
    (other := tmp_path / "other").mkdir()
    async with serving(data, clock, token=None, tls=tls) as api:
        DataFolder(data).announce(api.url, Issued(other).certificate.read_text())
        refused = await sudo("user list")
        assert (refused.exit_code, "CERTIFICATE_VERIFY_FAILED" in refused.stderr) == (1, True)
        assert not api.services.tallies.requests


async def test_a_token_in_the_secrets_is_used_until_it_is_rotated(sudo, data, clock, tmp_path):
    async with serving(data, clock, token=None):
        pass  # leaves a token in the folder, which the configured one then outranks
    (tmp_path / "secrets.toml").write_text(f'[accounts]\nbootstrap_token = "{ADMIN_TOKEN}"\n')
    async with serving(data, clock):
        for line in ("user list", "bootstrap rotate", "user list"):
            assert (await sudo(line)).exit_code == 0, line


async def test_a_users_own_server_comes_before_the_systems(sudo, data, clock, tmp_path):
    own = tmp_path / "root/.local/share/signalbox"
    async with serving(data, clock, token=None), serving(own, clock, token=None) as api:
        assert json.loads((await sudo("whoami --json")).stdout)["server"] == api.url


async def test_with_no_server_or_no_right_to_its_folder_the_way_on_is_named(
    sudo, data, monkeypatch
):
    data.mkdir(parents=True)
    assert f"no server is running on {data}" in (await sudo("user list")).stderr
    monkeypatch.setattr(os, "access", lambda *_: False)  # root is never refused
    assert "run this command with sudo" in (await sudo("user list")).stderr
