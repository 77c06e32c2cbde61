"""How the server reaches a provider."""

import ssl

import httpx

# A person is waiting, and a provider that is down must say so before they give up.
TIMEOUT_SECONDS = 10


def tls_context(ca_file: str) -> ssl.SSLContext:
    """The system's CAs, and the operator's own."""
    context = ssl.create_default_context()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def http_client(tls: ssl.SSLContext) -> httpx.AsyncClient:
    return httpx.AsyncClient(verify=tls, timeout=TIMEOUT_SECONDS)


def refused_certificate(error: BaseException | None) -> ssl.SSLCertVerificationError | None:
    """httpx reports one as a failure to connect, with the cause further down."""
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error
