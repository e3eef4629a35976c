"""A minimal local reverse proxy that handles one request per connection."""

import socket
import threading
from contextlib import contextmanager, suppress
from itertools import takewhile
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


@contextmanager
def serve_proxy(address, prefix, keeps_cookies):
    """Yield a proxy URL for `address`. The proxy strips `prefix` and adds X-Forwarded-For."""
    app = urlsplit(address)

    class ProxyHandler(StreamRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((app.hostname, app.port)) as server:
                head = takewhile(bytes.strip, self.rfile)
                server.sendall(b"".join(_rewrite_headers(list(head), prefix, keeps_cookies)))
                copy_args = (self.rfile.read1, server)
                threading.Thread(target=_copy_stream, args=copy_args, daemon=True).start()
                _copy_stream(server.recv, self.connection)

    with ThreadingTCPServer(("127.0.0.1", 0), ProxyHandler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://localhost:{proxy.server_address[1]}{prefix}{app.path}"
        finally:
            proxy.shutdown()


def _rewrite_headers(head, prefix, keeps_cookies):
    for line in head:
        if line is head[0]:
            yield line.replace(prefix.encode(), b"", 1)
        elif keeps_cookies or not line.lower().startswith(b"cookie:"):
            yield line.replace(b"keep-alive", b"close")
    yield b"X-Forwarded-For: 192.0.2.7\r\n\r\n"


def _copy_stream(read, destination):
    with suppress(OSError, ValueError):
        while data := read(65_536):
            destination.sendall(data)
        destination.shutdown(socket.SHUT_RDWR)
