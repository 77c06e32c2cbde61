"""Real nginx on a loopback port, with the shipped example changed only where an operator would."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from importlib.resources import files

import pytest

_AROUND = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    {example}
}}
"""


@contextmanager
def nginx_before(upstream_port, issued, folder):
    """Gives its port. Its logs are in `folder`."""
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.fail("nginx is needed. On Debian: apt-get install nginx-light", pytrace=False)
    with socket.socket() as held:
        # Bound and not listening, it keeps the port from other tests and lets nginx have it.
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        example = files("config").joinpath("nginx.conf").read_text()
        for shipped, ours in {
            "listen 443": f"listen 127.0.0.1:{port}",
            "127.0.0.1:8787": f"127.0.0.1:{upstream_port}",
            "/etc/ssl/certs/signalbox.pem": issued.certificate,
            "/etc/ssl/private/signalbox.key": issued.key,
            "/var/log/nginx": folder,
        }.items():
            assert shipped in example
            example = example.replace(shipped, str(ours))
        (folder / "nginx.conf").write_text(_AROUND.format(example=example))
        nginx = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        try:
            while not (folder / "nginx.pid").exists():  # it is written once nginx listens
                assert nginx.poll() is None, "nginx did not start"
                time.sleep(0.01)
            yield port
        finally:
            nginx.kill()
            nginx.wait()
