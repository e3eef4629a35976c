"""Atomic file writes: a reader sees either the old file or the complete new one.

The bytes go into a partial file, which is then renamed. Its name identifies the machine and the
process that own it, so that a later write in the directory can delete what a killed process left.
"""

import os
import platform
import re
import secrets
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from w2v_core.common.errors import ExplorerError

_MACHINE_ID = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_PARTIAL_FILE_PATTERN = re.compile(
    r"\.(?P<machine>\w{8})-(?P<process>\d{1,9})-[0-9a-f]{16}\.partial"
)
_RETRY_DELAYS = (0.01, 0.05, 0.2, 0.5, 1, 2)  # seconds
_STALE_AGE_SECONDS = 24 * 3600  # for an owner process that cannot be checked


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` once it is complete and synced to disk.

    A symbolic link is followed. A pipe or a device cannot be replaced, so it is written directly.
    """
    with report_write_failure(path):
        target = _resolve_symlinks(path)
        if is_stream(target):
            # Reopening /dev/stdout by name would truncate a file that the shell appends to.
            is_descriptor = _is_descriptor(target)
            with (
                os.fdopen(os.dup(int(target.name)), "wb")
                if is_descriptor
                else target.open("wb") as file
            ):
                yield file
            return
        with _open_partial_file(target) as (partial_path, file):
            yield file
            file.flush()
            os.fsync(file.fileno())
            file.close()
            _copy_permissions(target, partial_path)
            rename_with_retry(partial_path, target)


def rename_with_retry(source: Path, destination: Path) -> Path:
    """Rename `source` to `destination`, retrying on PermissionError.

    Windows raises that while a virus scanner or a reader has the file open.
    """
    for delay in _RETRY_DELAYS:
        with suppress(PermissionError):
            return source.replace(destination)
        time.sleep(delay)
    return source.replace(destination)


def check_writable(path: Path) -> None:
    """Test `path` with a harmless write, since permission bits are not conclusive."""
    with report_write_failure(path):
        if is_stream(target := _resolve_symlinks(path)):
            return  # opening and closing a pipe would send EOF to its reader
        with suppress(FileNotFoundError):
            os.close(os.open(target, os.O_WRONLY))
        with _open_partial_file(target) as (_, file):
            file.write(b"\0")


def is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe, a device, or a file descriptor such as /dev/stdout."""
    with suppress(OSError):
        file_type = stat.S_IFMT(path.stat().st_mode)
        return file_type not in (stat.S_IFREG, stat.S_IFDIR) or _is_descriptor(
            _resolve_symlinks(path)
        )
    return False


def delete_stale_partial_files(directory: Path) -> None:
    """Delete the partial files in `directory` whose writer has exited or that are too old."""
    for partial_path in directory.glob(".*.partial"):
        with suppress(OSError):
            if owner := _PARTIAL_FILE_PATTERN.fullmatch(partial_path.name):
                is_owner_dead = owner["machine"] == _MACHINE_ID and not psutil.pid_exists(
                    int(owner["process"])
                )
                if is_owner_dead or time.time() - partial_path.stat().st_mtime > _STALE_AGE_SECONDS:
                    partial_path.unlink()


@contextmanager
def report_write_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ExplorerError(
            "{path} could not be written ({strerror}); check its directory and the free space.",
            path=path,
            strerror=error.strerror,
        ) from error


@contextmanager
def _open_partial_file(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    delete_stale_partial_files(target.parent)
    partial_path = target.parent / f".{_MACHINE_ID}-{os.getpid()}-{secrets.token_hex(8)}.partial"
    mode = 0o600 if target.exists() else 0o666  # the old file may be private
    try:
        with open(
            partial_path, "xb", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            yield partial_path, file
    finally:
        with suppress(OSError):
            partial_path.unlink()


def _copy_permissions(source: Path, destination: Path) -> None:
    """Copy the group, owner, mode and ACL, where the user and the file system allow it."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(destination, -1, source.stat().st_gid)
            os.chown(destination, source.stat().st_uid, -1)
    with suppress(OSError):
        shutil.copymode(source, destination)
        if sys.platform == "linux":
            acl_attribute = "system.posix_acl_access"
            os.setxattr(destination, acl_attribute, os.getxattr(source, acl_attribute))


def _resolve_symlinks(path: Path) -> Path:
    with suppress(FileNotFoundError):
        path.stat()  # raises on a symlink loop
    while path.is_symlink() and not _is_descriptor(path):
        path = path.parent / path.readlink()
    return path


def _is_descriptor(path: Path) -> bool:
    return path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve()
