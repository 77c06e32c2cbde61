"""The operator's certificate, which can be replaced while connections go on."""

import ssl
from pathlib import Path
from typing import NamedTuple, NoReturn

from config.loader import SettingsError
from config.settings import TlsSettings


class Certificate(NamedTuple):
    context: ssl.SSLContext
    pem: str  # the server's own, without its chain or key
    expires: float  # in Unix seconds


def load_certificate(settings: TlsSettings) -> Certificate | None:
    """None if TLS is off. Raises SettingsError, which names the file and what is wrong with it."""
    if not settings.certificate:
        return None
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    chain, key = settings.certificate, settings.key or settings.certificate
    try:
        own = x509.load_pem_x509_certificates(_read(chain, "tls.certificate"))[0]
    except ValueError:
        raise SettingsError(f"{chain} (tls.certificate) holds no PEM certificate") from None
    if b"PRIVATE KEY-----" not in _read(key, "tls.key"):
        raise SettingsError(f"{key} holds no PEM private key. Name the key's file in tls.key")

    def refuse_passphrase() -> NoReturn:
        raise SettingsError(f"{key} has a passphrase, which a service cannot type")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.options |= ssl.OP_NO_RENEGOTIATION
    context.set_alpn_protocols(["h2", "http/1.1"])
    try:
        context.load_cert_chain(chain, key, refuse_passphrase)
    except OSError as error:
        reason = getattr(error, "reason", None) or "a file is damaged"
        if reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            reason = "it is not the key of the first certificate there"
        raise SettingsError(f"cannot use {key} with {chain}: {reason}") from None
    pem = own.public_bytes(Encoding.PEM).decode()
    return Certificate(context, pem, own.not_valid_after_utc.timestamp())


def _read(file: Path, setting: str) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise SettingsError(f"cannot read {file} ({setting}): {error.strerror}") from None
