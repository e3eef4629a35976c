"""A local HTTP server that replaces the hosts of the downloadable samples."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urljoin

from w2v_core.corpus.samples.catalogue import SAMPLES


def build_stub_sample(name, data):
    """Return sample `name` with the size and checksum of `data`. A text's URL ends in TITLE.txt."""
    checksum = f"sha256:{hashlib.sha256(data).hexdigest()}"
    download = SAMPLES[name].download._replace(size=len(data), checksum=checksum)
    if not SAMPLES[name].shape:
        download = download._replace(url=urljoin(download.url, f"{SAMPLES[name].title}.txt"))
    return replace(SAMPLES[name], download=download)


class MirrorHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server = self.server
        range_header = self.headers["Range"] if server.supports_ranges else None
        data = server.files.get(unquote(self.path.rpartition("/")[2]))
        first_byte = int(range_header.removeprefix("bytes=").rstrip("-")) if range_header else 0
        status = (
            404
            if data is None
            else 416
            if first_byte >= len(data)
            else 206
            if range_header
            else 200
        )
        status = next(server.statuses, None) or status
        body = data[first_byte:] if status < 300 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 206:
            server.resumed_at.append(first_byte)
            self.send_header("Content-Range", f"bytes {first_byte}-{len(data) - 1}/{len(data)}")
        self.end_headers()
        return body

    def do_GET(self):
        self.server.requested_paths.append(self.path)
        with suppress(OSError):  # the client has disconnected
            self.wfile.write(self.do_HEAD()[: self.server.max_body_bytes])
            self.server.disconnect_event.wait()

    def log_message(self, *_):
        pass


@contextmanager
def serve_mirror(tls=None):
    """Yield a server of `files` that logs `requested_paths` and range offsets in `resumed_at`.

    It sends at most `max_body_bytes` of each file, then blocks until `disconnect_event` is set. It
    ignores Range headers unless `supports_ranges` is true. Each item of `statuses` that is not None
    overrides the status of one response.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), MirrorHandler) as server:
        server.files, server.requested_paths, server.resumed_at = {}, [], []
        server.max_body_bytes, server.supports_ranges, server.statuses = None, True, iter(())
        server.disconnect_event = threading.Event()
        server.disconnect_event.set()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.disconnect_event.set()
            server.shutdown()
