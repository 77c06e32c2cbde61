"""The operator's certificate, which can be replaced while connections go on."""

import re
import ssl
from pathlib import Path
from typing import NamedTuple, NoReturn

from config.loader import SettingsError
from config.settings import TlsSettings
from edge.common.times import iso

# OpenSSL passes over a block whose first line is not just so, and would then send half a chain.
_MARKER = re.compile(r"(BEGIN|END) [A-Z ]*(CERTIFICATE|PRIVATE KEY)-")
_MARKER_LINE = re.compile(r"-----(BEGIN|END) [A-Z ]+-----\s*")
# A certificate is often installed the moment it is issued, by a CA with a clock of its own.
_CLOCKS_DIFFER_SECONDS = 3600
_REASONS = dict.fromkeys(
    ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"),
    "it is not the key of the first certificate there, which must be the server's own",
) | {
    "EE_KEY_TOO_SMALL": "the key is too short. RSA needs 2048 bits",
    "BAD_END_LINE": "a file is cut short",
}


class Certificate(NamedTuple):
    context: ssl.SSLContext
    pem: str  # the server's own, without its chain or key
    begins: float  # in Unix seconds
    expires: float

    def why_out_of_date(self, now: float) -> str | None:
        if now + _CLOCKS_DIFFER_SECONDS < self.begins:
            return f"is not valid until {iso(int(self.begins * 1000))}"
        return f"ended {iso(int(self.expires * 1000))}" if now > self.expires else None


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
        raise SettingsError(
            f"{chain} (tls.certificate) holds no PEM certificate, or a damaged one. "
            "Convert DER, PKCS #12 or UTF-16 first"
        ) from None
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
        raise SettingsError(
            f"cannot use {key} with {chain}: {_REASONS.get(reason, reason)}"
        ) from None
    pem = own.public_bytes(Encoding.PEM).decode()
    dates = own.not_valid_before_utc.timestamp(), own.not_valid_after_utc.timestamp()
    return Certificate(context, pem, *dates)


def _read(file: Path, setting: str) -> bytes:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise SettingsError(f"cannot read {file} ({setting}): {error.strerror}") from None
    # OpenSSL takes a byte order mark where a file began, even after `cat` has joined several.
    text = re.sub(r"(?<=-\n)\ufeff|(?<=-\r\n)\ufeff", "", content.decode("utf-8-sig", "replace"))
    for number, line in enumerate(text.split("\n"), 1):
        if _MARKER.search(line) and not _MARKER_LINE.fullmatch(line):
            raise SettingsError(
                f"{file}, line {number}: -----BEGIN …----- and -----END …----- each need a line "
                "of their own, with five dashes and no indent or byte order mark"
            )
    return content
