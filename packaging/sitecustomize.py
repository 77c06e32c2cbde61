"""Runs in every process of the single file's Python, including those that no launcher starts."""

import fcntl
import os
import sys

# Debian and Ubuntu; RHEL and Fedora; SUSE.
_HOST_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)


def _default(variable: str, *places: str) -> None:
    if not os.environ.get(variable):
        os.environ[variable] = next(filter(os.path.exists, places))


# This OpenSSL does not know where the host keeps its CAs, and pygit2 fails to import without any.
_default("SSL_CERT_FILE", *_HOST_BUNDLES, f"{sys.prefix}/ssl/cacert.pem")
_default("SSL_CERT_DIR", "/etc/ssl/certs", f"{sys.prefix}/ssl")

# Held until the process ends, so that an upgrade leaves this build in place.
fcntl.flock(os.open(f"{sys.prefix}/start.py", os.O_RDONLY), fcntl.LOCK_SH)
