import re
from pathlib import Path

import pytest

import config
from config.loader import SettingsError, load_settings, setting_keys
from config.settings import Settings
from tests.support.oidc.certificates import write_certificates

SHIPPED = Path(config.__file__).with_name("signalbox.toml")


@pytest.fixture
def load(tmp_path):
    def load(content=None, environ=None, flags=None):
        file = tmp_path / "signalbox.toml"
        file.write_bytes(content.encode() if isinstance(content, str) else content or b"")
        return load_settings(file, environ or {}, flags or {})

    return load


def test_flags_beat_the_environment_which_beats_the_file(load):
    file = '[server]\nbind = "a:1"\n[limits]\nburst = 1\nreads_per_minute = 2'
    environ = {"SIGNALBOX_SERVER__BIND": "b:2", "SIGNALBOX_LIMITS__BURST": "7"}
    assert str(load(file, environ).server.bind) == "b:2"
    settings = load(file, environ, {"--bind": "[::1]:3", "--data": None})
    assert settings.server.bind == ("::1", 3)
    assert (settings.limits.burst, settings.limits.reads_per_minute) == (7, 2)


def test_the_protocols_own_variables_are_read(load):
    assert load(environ={"AGENTMASH_SCOPE": "dir"}).rooms.scope == "dir"
    both = {"AGENTMASH_WINDOW_MIN": "5", "SIGNALBOX_ROOMS__WINDOW_MINUTES": "9"}
    assert load(environ=both).rooms.window_minutes == 9


def test_variables_that_commands_use_are_not_settings(load):
    assert load(environ={"SIGNALBOX_URL": "x", "SIGNALBOX_TOKEN": "y"}) == Settings()


@pytest.mark.parametrize(
    ("content", "environ", "message"),
    [
        (
            "[limits]\nreads_per_minut = 1",
            {},
            "limits.reads_per_minut .*did you mean limits.reads_per_minute",
        ),
        ("bind = 'a:1'", {}, "unknown setting bind .*did you mean server.bind"),
        ("[limit]", {}, "unknown setting limit "),
        ("", {"SIGNALBOX_LIMIT__BURST": "1"}, "from SIGNALBOX_LIMIT__BURST"),
        ("", {"SIGNALBOX_LIMITS_BURST": "1"}, "from SIGNALBOX_LIMITS_BURST.*limits.burst"),
        ("", {"SIGNALBOX_LIMITS__BURST": "many"}, r"limits.burst \(from SIGNALBOX_LIMITS__BURST\)"),
        ("[limits]\nburst = 0", {}, "bad value for limits.burst .*signalbox.toml"),
        ("[limits]\nburst = true", {}, "limits.burst.*expected a number"),
        ("[server]\nbind = '8787'", {}, "server.bind.*HOST:PORT"),
        ("[server]\nbind = 'http://a:1'", {}, "server.bind.*HOST:PORT"),
        ("[server]\npublic_url = 'example.com'", {}, "server.public_url"),
        ("[server]\nbind = '127..1:80'", {}, "server.bind"),
        ("[server]\ndata_dir = '~nobody-at-all/x'", {}, "server.data_dir"),
        ("", {"SIGNALBOX_SERVER__TRUSTED_PROXIES": "10.0.0.1,nginx"}, "server.trusted_proxies"),
        ("[oidc]\nissuer = 'https://id.test'", {}, "oidc.*client_id and allowed_groups must be"),
        ("[github]\nurl = 'http://git.test'", {}, "github.url.*https"),
        ("[github]\nallowed_organisations = ['@acme']", {}, "github.allowed_organisations"),
        ("", {"SIGNALBOX_OIDC__CA_FILE": __file__}, "oidc.ca_file.*PEM"),
        ("[rooms]\nscope = 'repo'", {}, "rooms.scope.*'file' or 'dir'"),
        ("[tls]\nkey = 'key.pem'", {}, "tls.*certificate must be set too"),
        ("[telemetry]\notlp_endpoint = 'collector:4318'", {}, "telemetry.otlp_endpoint"),
        ("[telemetry]\nsample_ratio = 10", {}, "telemetry.sample_ratio"),
        (
            f"[telemetry]\nmetrics_token = '{'x' * 16}'",
            {"SIGNALBOX_BOOTSTRAP_TOKEN": "x" * 16},
            "^telemetry.metrics_token must not be the bootstrap token",
        ),
        ("[limits\n", {}, "not valid TOML.*line 1"),
        ("[limits]".encode("utf-16"), {}, "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named(load, content, environ, message):
    with pytest.raises(SettingsError, match=message):
        load(content, environ)


def test_secrets_come_from_systemd_or_else_from_beside_the_file(load, tmp_path):
    def token(**environ):
        return load("[github]", environ).telemetry.metrics_token.get_secret_value()

    (credentials := tmp_path / "credentials").mkdir()
    (tmp_path / "secrets.toml").write_text('[telemetry]\nmetrics_token = " beside-the-settings "')
    assert token(CREDENTIALS_DIRECTORY=str(credentials)) == "beside-the-settings"
    (credentials / "secrets.toml").write_text('telemetry.metrics_token = "handed-by-systemd"')
    assert token(CREDENTIALS_DIRECTORY=str(credentials)) == "handed-by-systemd"
    assert (
        token(SIGNALBOX_TELEMETRY__METRICS_TOKEN="from-the-environment") == "from-the-environment"
    )


@pytest.mark.parametrize(
    "secrets",
    [
        "[telemetry]\nmetrics_token = 'hunter2'",
        "[telemetry]\nmetrics_token = hunter2",
        "[telemetry]\nmetric_token = 'hunter2'",
        '[telemetry]\notlp_authorization = "Bearer\\nhunter2"',
        "[telemetry]\notlp_endpoint = 'https://me:hunter2@collector.test'",
        "[oidc]\nclient_secret = ['hunter2']",
    ],
)
def test_a_mistake_in_a_secret_names_its_file_and_not_the_secret(load, tmp_path, secrets):
    (tmp_path / "secrets.toml").write_text(secrets)
    with pytest.raises(SettingsError, match=r"secrets\.toml") as refused:
        load()
    assert "hunter2" not in str(refused.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"cannot read .*absent\.toml"):
        load_settings(tmp_path / "absent.toml", {}, {})


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load("\ufeff[limits]\r\nburst = 9\r\n").limits.burst == 9


def test_the_shipped_file_explains_every_setting_and_shows_its_default(load, monkeypatch):
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    text = SHIPPED.read_text()
    assert load(re.sub(r"(?m)^#(\w+ = )", r"\1", text)) == Settings()
    sections = dict(re.findall(r"(?ms)^\[(\w+)\]\n(.*?)(?=^\[|\Z)", text))
    for key in setting_keys():
        section, name = key.split(".")
        assert re.search(rf"(?m)^# .+\n(#\w+ = .*\n)*#{name} = ", sections[section]), key


def test_a_relative_path_in_the_file_is_beside_the_file(tmp_path, monkeypatch):
    (folder := tmp_path / "etc").mkdir()
    ca, _ = write_certificates(folder)
    (folder / "signalbox.toml").write_text(
        '[server]\ndata_dir = "data "\n[tls]\ncertificate = "tls/a.pem"\nkey = "/a.key"\n'
        '[telemetry]\nca_file = "ca.pem"\n[github]\nca_file = ""'
    )
    monkeypatch.chdir(tmp_path)
    settings = load_settings(Path("etc/signalbox.toml"), {}, {})
    assert (settings.server.data_dir, settings.telemetry.ca_file) == (folder / "data", str(ca))
    assert (settings.tls.certificate, settings.tls.key) == (folder / "tls/a.pem", Path("/a.key"))
    typed = load_settings(Path("etc/signalbox.toml"), {}, {"--data": "here"})
    assert typed.server.data_dir == Path("here")
