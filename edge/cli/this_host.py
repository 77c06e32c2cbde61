"""Finds the server that runs on this host, its certificate and its bootstrap token."""

import os
from pathlib import Path

import click

from config import loader
from config.settings import Settings
from edge.client.home import server_address
from edge.client.http import CallFailed, Server, know_own_server
from storage.folder import DataFolder

_NEEDED = (
    "server.bind",
    "server.data_dir",
    "server.public_url",
    "tls.certificate",
    "accounts.bootstrap_token",
)


def host_settings(data: str | None, config: Path | None) -> Settings:
    """With neither flag, this user's own server comes before the one that systemd runs."""
    settings = _load(data, config)
    if os.path.exists(loader.SYSTEM_CONFIG) and not config:  # noqa: PTH110 (Path's can raise)
        system, folder = _load(None, loader.SYSTEM_CONFIG), DataFolder(settings.server.data_dir)
        is_named = folder.path.resolve() == system.server.data_dir.resolve()
        if is_named or not (data or folder.running_server()):
            return system
    return settings


def running_url(folder: DataFolder, public_url: str = "") -> str | None:
    if not ((running := folder.running_server()) and running.url):
        return None
    know_own_server(running.url, running.certificate, public_url)
    return server_address(running.url)


def server_on_this_host(
    data: str | None, config: Path | None, url: str, token: str, for_backup: bool
) -> Server:
    """`url` and `token` are what the environment gave, if anything."""
    settings = host_settings(data, config)
    folder = DataFolder(settings.server.data_dir)
    local = running_url(folder, settings.server.public_url)
    if token:
        scheme = "https" if settings.tls.certificate else "http"
        guess = settings.server.public_url or f"{scheme}://{settings.server.bind}"
        return Server(local or guess, token)
    # The folder's token goes only to the folder's own server.
    own_urls = (local, settings.server.public_url) if local else ()
    if url and url.replace("//localhost:", "//127.0.0.1:") not in own_urls:
        raise click.ClickException(f"to call {url}, run `signalbox login` or set SIGNALBOX_TOKEN")
    if not local:
        raise click.ClickException(_why_not_found(folder.path, is_named=bool(data or config)))
    if for_backup and (running := folder.running_server()):
        return Server(local, running.backup_token)
    return Server(local, _bootstrap_token(local, folder, settings))


def _load(data: str | None, config: Path | None) -> Settings:
    try:
        return loader.load_settings(config, os.environ, {"--data": data}, only=_NEEDED)
    except loader.SettingsError as error:
        raise click.ClickException(str(error)) from None


def _why_not_found(folder: Path, *, is_named: bool) -> str:
    is_closed = os.path.exists(folder) and not os.access(folder, os.X_OK)  # noqa: PTH110
    if is_named:  # signing in would not help, since the flags pass over a sign-in
        if is_closed:
            return f"{folder} is another user's. Run this command with sudo"
        return f"no server is running on {folder}. Start it, or name another folder with --data"
    if is_closed:
        return (
            f"you are not signed in, and {folder} is another user's. "
            "Run `signalbox login --server URL`, or run this command with sudo"
        )
    return (
        f"you are not signed in, and no server is running on {folder}. "
        "Start it, run `signalbox login --server URL`, or name a server's folder with --data"
    )


def _bootstrap_token(url: str, folder: DataFolder, settings: Settings) -> str:
    configured = settings.accounts.bootstrap_token.get_secret_value()
    kept = folder.read_bootstrap_token()
    if configured and kept:  # the server takes the configured one, until that is rotated
        try:
            Server(url, configured).call("GET", "/v1/whoami")
        except CallFailed:
            return kept
    if not (token := configured or kept):
        raise click.ClickException(
            f"{folder.path} holds no bootstrap token. Sign in, set SIGNALBOX_TOKEN, "
            "or run `signalbox bootstrap recover`"
        )
    return token
