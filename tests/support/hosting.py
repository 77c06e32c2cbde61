"""A server process that hosts repositories, and a link to it that can be made to fail."""

import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from edge.client.agwp import Client
from edge.common.tokens import new_id
from tests.support.everyday import QUICK_PASSWORDS
from tests.support.process import server_process


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with server_process(tmp_path_factory.mktemp("server"), **QUICK_PASSWORDS) as running:
        running.token = running.admin["Authorization"].removeprefix("Bearer ")
        yield running


@pytest.fixture
def admin(server):
    """On a new, empty repository."""
    with Client(server.url, server.token, repo=new_id("acme/shop")) as client:
        client.call("Repository.Create", name=client.repo)
        yield client


def token_for(admin, subject, *roles):
    for role in roles:
        admin.call("Admin.GrantRole", subject=subject, role=role, repo=admin.repo)
    return admin.call("Admin.MintCredential", subject=subject)["token"]


def propose(client, files, **fields):
    """A proposal for `main`, made in a workspace."""
    name = new_id("w")
    client.call("Workspace.Create", name=name, stream="main")
    changes = [{"path": path, "content": content} for path, content in files.items()]
    client.call("Workspace.Modify", name=name, changes=changes, message=fields.get("title"))
    fields = {"stream": "main", "head": f"@{name}", "title": "A change", **fields}
    return client.call("Proposal.Create", **fields)["id"]


def land(client, files):
    outcome = client.call("Integration.Integrate", proposal=propose(client, files))["outcome"]
    assert outcome["status"] == "integrated"


class Link:
    """Forwards to the server. Each of `cuts` ends one answer after that many bytes."""

    def __init__(self, listener, port):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.cuts, self._open = [], []
        threading.Thread(target=self._accept, args=(listener, port), daemon=True).start()

    def sever(self):
        while self._open:
            with self._open.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener, port):
        with suppress(OSError):
            while True:
                near = listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", port))
                self._open += near, far
                for ends in ((near, far, []), (far, near, self.cuts)):
                    threading.Thread(target=self._forward, args=ends, daemon=True).start()

    def _forward(self, source, sink, cuts):
        with suppress(OSError):
            while (data := source.recv(65536)) and not (cuts and len(data) >= cuts[0]):
                if cuts:  # first, or a cut that the reader then adds would be charged for this
                    cuts[0] -= len(data)
                sink.sendall(data)
            if data:
                sink.sendall(data[: cuts.pop(0)])
            sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def link_to(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link = Link(listener, server.port)
        try:
            yield link
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            link.sever()
