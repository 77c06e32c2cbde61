"""An OTLP/HTTP collector on a loopback port."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


@contextmanager
def collector(identity=None, *, keep=True):
    """With `identity`, a PEM file of a key and its certificate, it speaks TLS."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.count += 1
            if keep:
                sent = ExportTraceServiceRequest.FromString(body)
                server.posts.append((self.path, self.headers, sent))
                server.spans += sent.resource_spans[0].scope_spans[0].spans
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if identity:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(identity)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.posts, server.spans, server.count = [], [], 0
        server.url = f"http{'s' * bool(identity)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
