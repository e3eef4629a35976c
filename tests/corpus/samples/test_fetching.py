"""Downloads over an unreliable connection. All requests go to a local mirror server."""

import random
import ssl
import subprocess
import sys
import threading
from itertools import repeat

import pytest
import trustme

from tests.helpers import wait_until
from tests.mirror import build_stub_sample, serve_mirror
from w2v_core.corpus.samples import fetching
from w2v_core.corpus.samples.fetching import (
    FetchError,
    check_availability,
    fetch,
    get_download_path,
)

MB = 2**20
DATA = random.Random(0).randbytes(8 * MB)
DOWNLOAD = build_stub_sample("sample:glove-50", DATA).download


class CancelError(Exception):
    pass


def make_cancelling_callback(threshold):
    def on_progress(fraction):
        if fraction >= threshold:
            raise CancelError

    return on_progress


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    monkeypatch.setattr(fetching, "_RETRY_DELAYS", (0, 0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_mirror() as server:
        monkeypatch.setenv(fetching.MIRROR_VARIABLE, server.url)
        server.files[DOWNLOAD.file_name] = DATA
        yield server


def stall_mirror(mirror, byte_count):
    mirror.max_body_bytes = byte_count
    mirror.disconnect_event.clear()


def cancel_download_at_midpoint(mirror):
    stall_mirror(mirror, 4 * MB)
    with pytest.raises(CancelError):
        fetch(DOWNLOAD, make_cancelling_callback(0.5))
    assert not get_download_path(DOWNLOAD).exists()
    mirror.max_body_bytes = None


def test_fetch_resumes_after_disconnects_and_removes_partial_files(mirror):
    mirror.max_body_bytes = MB
    assert fetch(DOWNLOAD).read_bytes() == DATA
    assert mirror.resumed_at == list(range(MB, 8 * MB, MB))
    remaining = [
        path for path in get_download_path(DOWNLOAD).parent.iterdir() if path.suffix != ".lock"
    ]
    assert remaining == [get_download_path(DOWNLOAD)]


def test_fetch_resumes_after_timeout(mirror, monkeypatch):
    monkeypatch.setattr(fetching, "_TIMEOUT_SECONDS", 1)
    stall_mirror(mirror, 4 * MB)
    assert (fetch(DOWNLOAD).read_bytes(), mirror.resumed_at) == (DATA, [4 * MB])


def test_fetch_resumes_after_cancelling_stalled_download(mirror):
    cancel_download_at_midpoint(mirror)
    assert (fetch(DOWNLOAD).read_bytes(), mirror.resumed_at) == (DATA, [4 * MB])


def test_fetch_resumes_partial_file_of_killed_process(mirror):
    stall_mirror(mirror, 4 * MB)
    script = f"from w2v_core.corpus.samples.fetching import *; fetch({DOWNLOAD!r})"
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        try:
            wait_until(lambda: fetching._count_received_bytes(DOWNLOAD) == 4 * MB)
        finally:
            process.kill()
    assert (fetch(DOWNLOAD).read_bytes(), mirror.resumed_at) == (DATA, [4 * MB])


def test_fetch_retries_busy_server_without_losing_received_bytes(mirror):
    cancel_download_at_midpoint(mirror)
    mirror.statuses = iter([None, 503, 429])
    assert (fetch(DOWNLOAD).read_bytes(), mirror.resumed_at) == (DATA, [4 * MB])


@pytest.mark.parametrize(("status", "attempt_count"), [(503, 5), (404, 1)])
def test_fetch_retries_only_transient_errors(mirror, status, attempt_count):
    mirror.statuses = repeat(status)
    with pytest.raises(FetchError, match=f"error {status}"):
        fetch(DOWNLOAD)
    assert len(mirror.requested_paths) == attempt_count


def test_fetch_succeeds_without_range_support(mirror):
    cancel_download_at_midpoint(mirror)
    mirror.supports_ranges = False
    assert fetch(DOWNLOAD).read_bytes() == DATA


def test_fetch_fails_without_range_support_or_progress(mirror):
    mirror.supports_ranges, mirror.max_body_bytes = False, MB
    with pytest.raises(FetchError, match="the connection was cut"):
        fetch(DOWNLOAD)


def test_fetch_restarts_after_corrupt_partial_file(mirror):
    mirror.files[DOWNLOAD.file_name] = DATA[::-1]
    cancel_download_at_midpoint(mirror)
    mirror.files[DOWNLOAD.file_name] = DATA
    assert fetch(DOWNLOAD).read_bytes() == DATA


def test_cancellation_does_not_wait_for_checksum(monkeypatch):
    fetch(DOWNLOAD)
    fetching._has_checksum_cached.cache_clear()
    checksum_done = threading.Event()
    monkeypatch.setattr(fetching, "_has_checksum", lambda *_: checksum_done.wait())
    with pytest.raises(CancelError):
        fetch(DOWNLOAD, make_cancelling_callback(0))
    checksum_done.set()


def test_certificate_error_is_reported_and_resolved_by_ca_bundle(monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with serve_mirror(tls) as server:
        server.files[DOWNLOAD.file_name] = DATA
        monkeypatch.setenv(fetching.MIRROR_VARIABLE, server.url)
        with pytest.raises(FetchError, match=r"certificate of 127\.0\.0\.1 could not be") as caught:
            fetch(DOWNLOAD)
        assert check_availability(DOWNLOAD) == caught.value.cause

        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
        assert fetch(DOWNLOAD).read_bytes() == DATA
