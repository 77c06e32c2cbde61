"""Keys on disk, and the tokens that a client gets with one."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from edge.client.agwp import AgwpError, Client, renewing
from edge.client.keys import BadKey, create_key, load_key, load_or_create_key
from tests.support.checking import enrolled
from tests.support.hosting import propose


def test_a_key_is_private_and_never_replaced(tmp_path):
    made = create_key(file := tmp_path / "new/ci.key")
    assert file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(FileExistsError):
        create_key(file)
    assert load_key(file).public_key == made.public_key
    assert list(file.parent.iterdir()) == [file]


def test_callers_that_race_share_one_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        keys = pool.map(load_or_create_key, [tmp_path / "ci.key"] * 8)
        assert len({key.public_key for key in keys}) == 1


def test_openssl_agrees_on_the_format(tmp_path):
    made = create_key(file := tmp_path / "ci.key")
    public = subprocess.check_output(["openssl", "pkey", "-in", file, "-pubout", "-outform", "DER"])
    assert public.hex().endswith(made.public_key)


@pytest.mark.parametrize(
    "saved",
    [
        lambda pem: b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n"),
        lambda pem: b"# the runner's\n\n" + pem.strip(),
    ],
)
def test_a_key_loads_as_editors_and_systemd_keep_it(tmp_path, saved):
    made = create_key(file := tmp_path / "ci.key")
    file.write_bytes(saved(file.read_bytes()))
    file.chmod(0o440)
    assert load_key(file).public_key == made.public_key


def test_an_unfit_file_is_refused_with_the_cause(tmp_path):
    create_key(file := tmp_path / "ci.key")
    file.chmod(0o644)
    with pytest.raises(BadKey, match="chmod 600"):
        load_key(file)
    for options, cause in (
        ("x25519", "not an Ed25519"),
        ("ed25519 -aes128 -pass pass:abcd", "passph"),
    ):
        subprocess.check_call(["openssl", "genpkey", "-out", file, "-algorithm", *options.split()])
        with pytest.raises(BadKey, match=cause):
            load_key(file)
    file.write_text("agt_secret")
    with pytest.raises(BadKey, match="not an Ed25519"):
        load_key(file)


@pytest.fixture
def signer(admin, tmp_path):
    return enrolled(admin, tmp_path, "writer")


@pytest.fixture
def client(server, admin, signer):
    with Client(server.url, key=signer, repo=admin.repo) as client:
        yield client


def credential_of(client):
    return client.call("Protocol.Whoami")["credential_id"]


def test_a_token_is_renewed_half_way_through_its_life(client, monkeypatch):
    clock = SimpleNamespace()
    monkeypatch.setattr(renewing, "time", clock)
    seen = []
    for minutes in (0, 7, 8, 15):
        clock.monotonic = lambda minutes=minutes: minutes * 60
        seen.append(credential_of(client))
    assert seen[0] == seen[1] != seen[2] == seen[3]


def test_calls_uploads_and_events_go_on_after_a_token_ends(client, admin):
    def end_token():
        admin.call("Admin.RevokeCredential", credential_id=credential_of(client))

    end_token()
    assert client.upload(b"hello") == admin.upload(b"hello")
    events = client.events(topics="proposal")
    for name in "ab":
        proposal = propose(admin, {name: b"a"})
        assert next(events)["payload"]["target"] == proposal
        end_token()


def test_a_revoked_key_ends_everything(client, admin, signer):
    events = client.events()
    propose(admin, {"a": b"a"})
    next(events)
    admin.call("Admin.RevokeServiceKey", key_id=signer.key_id)
    with pytest.raises(AgwpError, match="revoked"):
        list(events)
    with pytest.raises(AgwpError, match="revoked"):
        credential_of(client)
