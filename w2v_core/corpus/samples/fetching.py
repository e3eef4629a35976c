"""Resumable, checksum-verified downloads of published files into the workspace."""

import hashlib
import os
import shutil
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, urlsplit

from filelock import FileLock

from w2v_core.common.errors import ExplorerError
from w2v_core.common.machine import get_home_directory
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress, ignore_progress, run_in_thread
from w2v_core.corpus.samples.sample import Download

MIRROR_VARIABLE = "W2V_EXPLORER_MIRROR"
_TIMEOUT_SECONDS = 20  # for an unresponsive host
_RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0)  # seconds, after each consecutive transient failure
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_INVALID_URL = Message("its address or mirror is not a working web address")


class FetchError(ExplorerError):
    """A failed download. `cause` omits the remedy, which contains a local path."""

    def __init__(self, download: Download, cause: str) -> None:
        super().__init__(
            Message(
                "{file_name} could not be downloaded, because {cause}; try again, set "
                "{mirror_variable} to a mirror, or fetch {address} by hand and put it at "
                "{download}.",
                file_name=download.file_name,
                cause=cause,
                mirror_variable=MIRROR_VARIABLE,
                address=download.url,
                download=get_download_path(download),
            )
        )
        self.cause = cause


class _ChecksumError(ValueError):
    pass


def get_download_path(download: Download) -> Path:
    return get_home_directory() / "samples" / download.file_name


def get_download_url(download: Download) -> str:
    """Return the URL of `download`. A mirror is a base URL, or a proxy template with {url}."""
    if not (mirror := os.environ.get(MIRROR_VARIABLE, "").strip()):
        return download.url
    if "{url}" in mirror:
        return mirror.replace("{url}", download.url)
    return f"{mirror.rstrip('/')}/{quote(download.file_name)}"


def is_downloaded(download: Download) -> bool:
    """Return whether the file exists with the expected size. `fetch` also verifies the checksum."""
    with suppress(OSError):
        return get_download_path(download).stat().st_size == download.size
    return False


def fetch(download: Download, on_progress: OnProgress = ignore_progress) -> Path:
    """Return the local path of `download`, downloading it if needed. Thread- and process-safe.

    `on_progress` is called even while no data arrives. If it raises, or the download fails, the
    partial file remains and the next call resumes it.
    """
    cancelled = threading.Event()
    try:
        run_in_thread(
            lambda: _ensure_downloaded(download, cancelled),
            lambda: on_progress(min(_count_received_bytes(download) / download.size, 1)),
        )
    finally:
        cancelled.set()
    return get_download_path(download)


def check_availability(download: Download) -> str | None:
    """Send a HEAD request for `download`. Return the cause of failure, or None on success."""
    import requests

    try:
        with _wrap_download_errors(download):
            response = requests.head(
                get_download_url(download), timeout=_TIMEOUT_SECONDS, allow_redirects=True
            )
    except FetchError as error:
        return error.cause
    return None if response.ok else Message("the server does not offer it")


def is_download_valid(download: Download) -> bool:
    path = get_download_path(download)
    return is_downloaded(download) and _has_checksum_cached(
        path, download.checksum, path.stat().st_mtime_ns
    )


@lru_cache
def _has_checksum_cached(path: Path, checksum: str, mtime_ns: int) -> bool:
    return _has_checksum(path, checksum)


def _has_checksum(path: Path, checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected


def _get_staging_directory(download: Download) -> Path:
    """Return the directory that contains the partial download."""
    return get_download_path(download).with_name(f".{download.file_name}.part")


def _count_received_bytes(download: Download) -> int:
    with suppress(OSError):
        return sum(file.stat().st_size for file in _get_staging_directory(download).iterdir())
    return 0


def _ensure_downloaded(download: Download, cancelled: threading.Event) -> None:
    path = get_download_path(download)
    with _wrap_download_errors(download):
        if not is_download_valid(download):
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(f".{path.name}.lock")):
                if not is_download_valid(download):
                    _download_and_verify(download, cancelled)


def _download_and_verify(download: Download, cancelled: threading.Event) -> None:
    path, staging, resumed_bytes = (
        get_download_path(download),
        _get_staging_directory(download),
        _count_received_bytes(download),
    )
    if shutil.disk_usage(path.parent).free < download.size - resumed_bytes:
        raise FetchError(
            download,
            Message("the disk has less than its {megabytes} MB free", megabytes=download.megabytes),
        )
    _download_with_retries(download, cancelled)
    if is_valid := _has_checksum(staging / path.name, download.checksum):
        (staging / path.name).replace(path)
    shutil.rmtree(staging)
    if not is_valid and not resumed_bytes:
        raise _ChecksumError
    if not is_valid:  # the resumed part may have been corrupt
        _download_and_verify(download, cancelled)


def _download_with_retries(download: Download, cancelled: threading.Event) -> None:
    """Download with retries, resetting the failure count whenever more bytes have arrived.

    gdown's own retries are too few for a large file on a poor connection, and do not cover a busy
    server.
    """
    from gdown import DownloadError

    failure_count = max_received_bytes = 0
    while True:
        try:
            return _download_once(download, cancelled)
        except (OSError, DownloadError) as error:
            if _count_received_bytes(download) > max_received_bytes:
                failure_count, max_received_bytes = 0, _count_received_bytes(download)
            if failure_count == len(_RETRY_DELAYS) or not _is_transient(error):
                raise
            if failure_count > 1 and isinstance(error, DownloadError) and not error.__cause__:
                shutil.rmtree(
                    _get_staging_directory(download)
                )  # the server does not support resuming
        cancelled.wait(_RETRY_DELAYS[failure_count])
        failure_count += 1


def _download_once(download: Download, cancelled: threading.Event) -> None:
    import gdown

    def check_length(received_bytes: int, _: int | None) -> None:
        if received_bytes > download.size:
            raise FetchError(download, Message("what arrived is longer than the right file"))

    _get_staging_directory(download).mkdir(exist_ok=True)
    try:
        gdown.download(
            get_download_url(download),
            str(_get_staging_directory(download) / download.file_name),
            resume=True,
            progress=check_length,
            cancel=cancelled,
            timeout=_TIMEOUT_SECONDS,
            quiet=True,
            use_cookies=False,
            user_agent="word2vec-explorer",
        )
    except FetchError:
        shutil.rmtree(_get_staging_directory(download))
        raise


def _is_transient(error: Exception) -> bool:
    from gdown import DownloadError
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return error.response.status_code in _TRANSIENT_STATUSES
    is_network_error = isinstance(
        error, DownloadError | exceptions.ConnectionError | exceptions.Timeout
    )
    return is_network_error and not _find_certificate_error(error)


def _find_certificate_error(error: BaseException | None) -> str | None:
    """Return the TLS failure, such as "certificate has expired", in the chain of `error`."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return error.verify_message.rstrip(".")
    return _find_certificate_error(error.__cause__ or error.__context__) if error else None


@contextmanager
def _wrap_download_errors(download: Download) -> Iterator[None]:
    from gdown import DownloadError

    try:
        yield
    except ExplorerError:
        raise
    except (OSError, ValueError, DownloadError) as error:
        cause = _describe_failure(error, download)
        if os.path.lexists(get_download_path(download)):
            cause = Message("{cause} and the copy that is here is not the right file", cause=cause)
        raise FetchError(download, cause) from error


def _describe_failure(error: Exception, download: Download) -> str:
    from gdown import DownloadError
    from requests import exceptions

    if isinstance(error, _ChecksumError):
        return Message("what arrived has the wrong checksum")
    if isinstance(error, ValueError):
        return _INVALID_URL
    host = urlsplit(get_download_url(download)).hostname
    if certificate_error := _find_certificate_error(error):
        return Message(
            "the certificate of {host} could not be verified ({fault})",
            host=host,
            fault=certificate_error,
        )
    if isinstance(error, exceptions.SSLError):
        return Message("no secure connection to {host} could be made", host=host)
    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return Message(
            "the server answered with error {status_code}", status_code=error.response.status_code
        )
    if isinstance(error, DownloadError):
        return Message("the connection was cut")
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return Message("{host} did not answer", host=host)
    if isinstance(error, exceptions.RequestException):
        return _INVALID_URL
    assert isinstance(error, OSError)
    return Message("it could not be saved ({strerror})", strerror=error.strerror)
