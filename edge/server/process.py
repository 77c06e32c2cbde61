"""The server as a process: its log, its limits and its signals."""

import faulthandler
import gc
import logging
import os
import pwd
import resource
import signal
import sys
import time
from contextlib import suppress

import trio

from config.loader import SettingsError
from config.settings import Settings
from edge.access.principal import BOOTSTRAP_ADMIN
from edge.common.times import iso
from edge.server.listeners import ListenError
from edge.server.log import log_to_stderr
from edge.server.quickstart import quickstart_key, quickstart_text
from edge.server.service_manager import ServiceManager
from edge.server.tls import load_certificate
from edge.server.wiring import Server, running_server
from storage.folder import DataFolder, FolderError

log = logging.getLogger("signalbox")

# Their messages are for the operator, and say what to change.
START_ERRORS = (SettingsError, FolderError, ListenError)
# Descriptors for everything that is not a stream: requests, the database, the log.
_SPARE_DESCRIPTORS = 256


def serve(settings: Settings, *, quickstart: bool) -> None:
    """Returns after SIGTERM or SIGINT. Raises one of START_ERRORS, or exits with 1 on a fault."""
    _refuse_root_on_anothers_data(DataFolder(settings.server.data_dir))
    os.umask(0o077)
    log_to_stderr(settings.server.log_level, settings.server.log_format)
    faulthandler.enable()  # the watchdog's SIGABRT then shows where each thread was stuck
    _allow_descriptors(settings.limits.streams_per_server + _SPARE_DESCRIPTORS)
    # What was imported lives for ever, and walking it again would be most of a full collection.
    gc.freeze()
    # With the usual 10 and 10, long streams that had ended would wait a quarter of an hour for a
    # full collection. Python still holds one back until the oldest objects have grown by a quarter.
    gc.set_threshold(10_000, 1, 1)
    try:
        trio.run(_serve, settings, quickstart)
    except START_ERRORS:
        raise
    except Exception:
        # Python's own report could quote a request.
        log.critical("the server failed", exc_info=True)
        raise SystemExit(1) from None


async def _serve(settings: Settings, quickstart: bool) -> None:
    systemd, token = ServiceManager(os.environ), settings.accounts.bootstrap_token
    had_terminal = sys.stderr.isatty()
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async with (
            running_server(settings, token.get_secret_value(), sockets=systemd.sockets) as server,
            trio.open_nursery() as nursery,
        ):
            log.info("listening on %s, with data in %s", server.url, settings.server.data_dir)
            if (ends := server.services.tallies.certificate_expires) and ends < time.time():
                log.warning("the certificate ended %s, so clients refuse it", iso(int(ends * 1000)))
            if quickstart:
                key = await server.services.access.act(BOOTSTRAP_ADMIN, quickstart_key)
                print(quickstart_text(server.url, key), flush=True)
            systemd.notify(READY=1, STATUS=f"Listening on {server.url}")
            nursery.start_soon(systemd.feed_watchdog, server.services.database.writer)
            async for number in signals:
                # Closing the terminal sends SIGHUP too, and must not leave a server behind.
                if number != signal.SIGHUP or (had_terminal and not sys.stderr.isatty()):
                    break
                systemd.notify(STATUS=f"Listening on {server.url}; {await _reload(server)}")
            log.info("stopping")
            systemd.notify(STOPPING=1)
            nursery.cancel_scope.cancel()


async def _reload(server: Server) -> str:
    """Logs how it went, and says the same."""
    try:
        certificate = await trio.to_thread.run_sync(load_certificate, server.services.settings.tls)
        if certificate and (refusal := certificate.why_out_of_date(time.time())):
            raise SettingsError(f"the new one {refusal}")
    except SettingsError as error:
        log.error(outcome := f"kept the earlier certificate: {error}")
        return outcome
    if certificate:
        server.present(certificate)
        outcome = f"reloaded the certificate, which ends {iso(int(certificate.expires * 1000))}"
    else:
        outcome = "SIGHUP reloads only a TLS certificate, and other settings need a restart"
    log.info(outcome)
    return outcome


def _refuse_root_on_anothers_data(folder: DataFolder) -> None:
    """As when the service's command is tried with sudo. It could not use what root then wrote."""
    if os.geteuid() == 0 and folder.database.exists() and (uid := folder.database.stat().st_uid):
        try:
            user = pwd.getpwuid(uid).pw_name
        except KeyError:
            user = f"user {uid}"
        raise FolderError(
            f"the data in {folder.path} belongs to {user}, who could not use what root wrote "
            "there. Run the server as that user"
        )


def _allow_descriptors(needed: int) -> None:
    """The usual soft limit of 1024 is less than the stream budget needs."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS refuses "unlimited"
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < needed:
        log.warning("only %d files may be open, and the stream budget needs %d", allowed, needed)
