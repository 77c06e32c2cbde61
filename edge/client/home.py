"""What this machine keeps in `~/.agentmash`: its sign-in, and its developer tokens."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from edge.common.files import replace_file
from edge.common.times import iso, now_ms

_DEFAULT_PORTS = {"http": 80, "https": 443}


class SignIn(NamedTuple):
    url: str
    token: str
    login: str


def server_address(url: str) -> str:
    """One spelling for a server's URL, since a saved token goes only to its own server.

    Raises ValueError, saying what a URL should look like.
    """
    if len(url.split()) > 1:
        raise ValueError("a server's URL has no space in it, and no comment after it")
    parts = urlsplit(url.strip())
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or parts.username:
        raise ValueError("a server's URL looks like https://signalbox.example.com")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}{parts.path.rstrip('/')}"


def file_name_for(*parts: str) -> str:
    """A name that is safe in any file system, and shows nothing of the parts."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Home:
    def __init__(self, environ: Mapping[str, str]) -> None:
        user_home = Path(environ.get("HOME") or Path.home())
        self.path = Path(environ.get("AGENTMASH_HOME") or user_home / ".agentmash")

    def sign_in(self) -> SignIn | None:
        saved = self.read("user.json")
        fields = [saved.get(name) for name in SignIn._fields]
        return SignIn._make(fields) if all(isinstance(field, str) for field in fields) else None

    def save_sign_in(self, sign_in: SignIn) -> None:
        self.write("user.json", {**sign_in._asdict(), "created_at": iso(now_ms())})

    def forget_sign_in(self) -> None:
        (self.path / "user.json").unlink(missing_ok=True)

    def developer_tokens(self) -> dict[str, dict[str, str]]:
        """`token` and `developer`, by `<url>|<ref>`."""
        return self.read_table("credentials.json", "tokens")

    def save_developer_token(self, url: str, room_ref: str, token: str, developer: str) -> None:
        saved = self.developer_tokens()
        saved[f"{url}|{room_ref}"] = {"token": token, "developer": developer}
        self.write("credentials.json", {"version": 1, "tokens": saved})

    def read(self, name: str) -> dict[str, Any]:
        """Empty if the file is missing or damaged: signing in again writes it anew."""
        try:
            saved = json.loads((self.path / name).read_bytes())
        except (OSError, ValueError):
            return {}
        return saved if isinstance(saved, dict) else {}

    def read_table(self, name: str, field: str) -> dict[str, dict[str, str]]:
        """A field that maps names to records of text. Whatever has another shape is left out."""
        table = self.read(name).get(field)
        return {
            key: {column: text for column, text in record.items() if isinstance(text, str)}
            for key, record in (table.items() if isinstance(table, dict) else ())
            if isinstance(record, dict)
        }

    def write(self, name: str, content: Mapping[str, object]) -> None:
        replace_file(self.place_for(name), json.dumps(content, indent=2).encode() + b"\n")

    def place_for(self, name: str) -> Path:
        """The file's path, with the private folders above it made."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.path / name
