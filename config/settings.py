"""Every setting, with its type and default. `signalbox.toml` explains each one."""

import json
import os
import re
import ssl
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    SecretStr,
    model_validator,
)

USABLE_TOKEN = re.compile(r"[\x21-\x7e]{16,}")
TOKEN_RULE = "must be 16 or more ASCII characters, with no space"

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _parse_address(text: object) -> Address:
    host, _, port = str(text).strip().rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:8787")
    host.encode("idna")  # raises a ValueError for a name that could never be looked up
    return Address(host.strip("[]"), int(port))


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _parse_path(value: object) -> Path:
    if not isinstance(value, str | Path) or not str(value).strip():
        raise ValueError("expected a path")
    path = os.path.expanduser(value)  # noqa: PTH111 (Path's raises RuntimeError)
    if path.startswith("~"):
        raise ValueError("there is no such user's home")
    return Path(path)


def _base_url(text: str) -> str:
    return str(HttpUrl(text)).rstrip("/") if text else text


def _provider_url(text: str) -> str:
    """Kept as it was written, since an issuer must match its tokens exactly."""
    if text and (url := HttpUrl(text)).scheme != "https" and url.host not in _LOOPBACK:
        raise ValueError("expected an https:// address")
    return text


def _parse_list(value: object) -> object:
    """A variable gives a list as JSON, or with commas."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return json.loads(value)
    return [item for item in value.split(",") if item.strip()]


def _parse_optional_path(value: object) -> Path | None:
    return None if value in ("", None) else _parse_path(value)


def _token(secret: SecretStr) -> SecretStr:
    token = secret.get_secret_value().strip()
    if token and not USABLE_TOKEN.fullmatch(token):
        raise ValueError(f"it {TOKEN_RULE}")
    return SecretStr(token)


def _header_value(secret: SecretStr) -> SecretStr:
    """An HTTP library would refuse anything else by quoting it in the log."""
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("expected one line of ASCII")
    return SecretStr(value)


def _collector_url(text: str) -> str:
    if text and ((url := HttpUrl(text)).username or url.password or url.query):
        raise ValueError("expected no password or query here; set telemetry.otlp_authorization")
    return _base_url(text)


def _ca_file(text: str) -> str:
    try:
        if text:
            ssl.create_default_context(cafile=text)
    except OSError as error:
        raise ValueError(f"expected a PEM file of certificates ({error.strerror})") from None
    return text


def _network(text: str) -> str:
    return str(ip_network(text, strict=False))


def _zero_or_30(seconds: int) -> int:
    if 0 < seconds < 30:
        raise ValueError("expected 0, or at least 30")
    return seconds


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "signalbox"


Count = Annotated[int, BeforeValidator(_refuse_boolean), Field(ge=1, le=10**9)]
Quota = Annotated[int, BeforeValidator(_refuse_boolean), Field(ge=0, le=2**53)]
Days = Annotated[int, BeforeValidator(_refuse_boolean), Field(ge=1, le=365)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
ProviderUrl = Annotated[str, AfterValidator(_provider_url)]
CaFile = Annotated[str, AfterValidator(_ca_file)]
Names = Annotated[tuple[str, ...], BeforeValidator(_parse_list)]
Organisations = Annotated[
    tuple[Annotated[str, Field(pattern=r"^[\w-]+$")], ...], BeforeValidator(_parse_list)
]
Networks = Annotated[
    tuple[Annotated[str, AfterValidator(_network)], ...], BeforeValidator(_parse_list)
]
UserPath = Annotated[Path, BeforeValidator(_parse_path)]
OptionalPath = Annotated[Path | None, BeforeValidator(_parse_optional_path)]
Token = Annotated[SecretStr, AfterValidator(_token)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


def _require(section: Section, *keys: str) -> None:
    """A section is either left alone or set up whole, so that half a set-up is not ignored."""
    missing = [key for key in keys if not getattr(section, key)]
    if missing and section.model_dump() != type(section).model_construct().model_dump():
        raise ValueError(f"{' and '.join(missing)} must be set too")


class ServerSettings(Section):
    bind: Annotated[Address, BeforeValidator(_parse_address)] = Address("127.0.0.1", 8787)
    data_dir: UserPath = Field(default_factory=_default_data_dir)
    public_url: BaseUrl = ""
    trusted_proxies: Networks = ()
    request_timeout_seconds: Count = 10
    log_level: Literal["info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"


class TlsSettings(Section):
    certificate: OptionalPath = None
    key: OptionalPath = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _require(self, "certificate")
        return self


class TelemetrySettings(Section):
    metrics_token: Token = SecretStr("")
    otlp_endpoint: Annotated[str, AfterValidator(_collector_url)] = ""
    otlp_authorization: Annotated[SecretStr, AfterValidator(_header_value)] = SecretStr("")
    sample_ratio: Annotated[float, BeforeValidator(_refuse_boolean), Field(ge=0, le=1)] = 1.0
    ca_file: CaFile = ""


class Limits(Section):
    checks_per_minute: Count = 1200
    reads_per_minute: Count = 600
    writes_per_minute: Count = 600
    streams_per_credential: Count = 5
    streams_per_server: Count = 1000
    requests_per_second: Count = 200
    burst: Count = 400


class RoomSettings(Section):
    window_minutes: Count = 30
    scope: Literal["file", "dir"] = "file"
    retention_days: Days = 7
    memory_days: Days = 7
    open_creation: bool = False


class RepoSettings(Section):
    default_deadline_ms: Count = 60_000
    idempotency_ttl_secs: Annotated[Quota, Field(le=10**9)] = 7 * 24 * 60 * 60
    stale_run_seconds: Annotated[Quota, Field(le=10**9), AfterValidator(_zero_or_30)] = 900
    require_job_fencing: bool = False
    max_total_object_bytes: Quota = 0
    max_object_bytes: Quota = 0
    max_streams: Annotated[Quota, Field(lt=2**32)] = 0
    max_open_proposals: Annotated[Quota, Field(lt=2**32)] = 0
    requests_per_second: Annotated[Quota, Field(lt=2**32)] = 0
    burst: Annotated[Quota, Field(lt=2**32)] = 0


class AccountSettings(Section):
    bootstrap_token: Token = SecretStr("")
    passwords: bool = True
    reauth_days: Days = 7
    argon2_time_cost: Annotated[Count, Field(le=100)] = 3
    argon2_memory_mib: Annotated[Count, Field(le=4096)] = 64
    audit_retention_days: Count = 365


class OidcSettings(Section):
    issuer: ProviderUrl = ""
    client_id: str = ""
    client_secret: SecretStr = SecretStr("")
    allowed_groups: Names = ()
    audiences: Names = ()
    scopes: Names = ("openid", "profile", "groups")
    name_claim: str = "preferred_username"
    groups_claim: str = "groups"
    label: str = "single sign-on"
    ca_file: CaFile = ""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _require(self, "issuer", "client_id", "allowed_groups")
        return self


class GitHubSettings(Section):
    url: ProviderUrl = "https://github.com"
    client_id: str = ""
    client_secret: SecretStr = SecretStr("")
    allowed_organisations: Organisations = ()
    token: SecretStr = SecretStr("")
    ca_file: CaFile = ""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _require(self, "url", "client_id", "client_secret", "allowed_organisations")
        return self


class Settings(Section):
    server: ServerSettings = Field(default_factory=ServerSettings)
    tls: TlsSettings = TlsSettings()
    telemetry: TelemetrySettings = TelemetrySettings()
    limits: Limits = Limits()
    rooms: RoomSettings = RoomSettings()
    repos: RepoSettings = RepoSettings()
    accounts: AccountSettings = AccountSettings()
    oidc: OidcSettings = OidcSettings()
    github: GitHubSettings = GitHubSettings()

    @model_validator(mode="after")
    def _tokens_differ(self) -> Self:
        token = self.telemetry.metrics_token
        if token and token == self.accounts.bootstrap_token:
            raise ValueError("telemetry.metrics_token must not be the bootstrap token")
        return self
