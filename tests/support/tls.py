"""A server process with a certificate from a private CA."""

import ssl
from contextlib import contextmanager

import httpx

from tests.support.oidc.certificates import write_certificates
from tests.support.process import server_process


class Issued:
    """Files for 127.0.0.1 from a CA of their own. Making it again replaces all three."""

    def __init__(self, folder):
        self.ca, both = write_certificates(folder)
        self.certificate, self.key = folder / "certificate.pem", folder / "key.pem"
        key, begin, certificate = both.read_text().partition("-----BEGIN CERTIFICATE")
        self.certificate.write_text(begin + certificate)
        self.key.write_text(key)
        self.trust = ssl.create_default_context(cafile=self.ca)

    @property
    def variables(self):
        return {
            "SIGNALBOX_TLS__CERTIFICATE": str(self.certificate),
            "SIGNALBOX_TLS__KEY": str(self.key),
        }

    def client(self, url, headers=None):
        return httpx.Client(base_url=url, headers=headers, verify=self.trust, trust_env=False)


@contextmanager
def tls_server(home, *arguments, **variables):
    issued = Issued(home)
    with server_process(home, *arguments, **issued.variables, **variables) as server:
        server.issued = issued
        yield server
