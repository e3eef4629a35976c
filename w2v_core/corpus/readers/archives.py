"""Unpacking of gz, bz2, xz, zst, zip and tar, detected by magic bytes, within a size limit."""

import bz2
import gzip
import io
import lzma
import posixpath
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from unicodedata import normalize
from urllib.parse import unquote

from lxml import etree

from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.readers.budget import UNPACKED, Budget
from w2v_core.corpus.readers.decoding import detect_file_name_encoding

_BASE_LIMIT_BYTES = 256_000_000  # always allowed; above it, the compression ratio is limited
_MAX_COMPRESSION_RATIO = 100  # real text has a ratio of 3 to 10
_MAX_DEPTH = 3
MAX_MEMBERS = 100_000
_OPENERS_BY_MAGIC: dict[bytes, Any] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}  # a zip that is one document
_EPUB_CONTAINER, _EPUB_ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_CORRUPTION_ERRORS = [
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
]
if sys.version_info >= (3, 14):  # benchmarks/gpu.py imports this module on 3.12
    from compression import zstd

    _OPENERS_BY_MAGIC[rb"\(\xb5/\xfd"] = zstd.open
    _CORRUPTION_ERRORS.append(zstd.ZstdError)

ArchiveMember = tuple[str, IO[bytes]]


class Unpacker:
    """An unpacker for one file of `size` bytes, limited by `max_bytes` and `total_budget`."""

    def __init__(self, name: str, size: int, max_bytes: int, total_budget: Budget) -> None:
        self._name = name
        self.budget = total_budget.create_child(
            name, min(max_bytes, max(_BASE_LIMIT_BYTES, _MAX_COMPRESSION_RATIO * size))
        )
        self.budget.check_size(size)

    def read_block(self, stream: IO[bytes], size: int) -> bytes:
        """Read up to `size` bytes from `stream`, and charge them to the budget."""
        with self._report_corruption():
            data = stream.read(size)
        self.budget.charge_bytes(UNPACKED, len(data))
        return data

    def iter_members(self, name: str, stream: IO[bytes], depth: int = 0) -> Iterator[ArchiveMember]:
        """Yield an archive's members, or `stream` itself. Read each before requesting the next."""
        if depth > _MAX_DEPTH:
            raise ExplorerError(
                "{name} has archives nested too deeply; unpack it first.", name=self._name
            )
        with self._report_corruption():
            head = stream.read(512)
            stream.seek(0)
            opener = next(
                (o for magic, o in _OPENERS_BY_MAGIC.items() if re.match(magic, head)), None
            )
            if opener:
                inner_name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", name)
                yield from self.iter_members(inner_name, opener(stream), depth + 1)
            elif head.startswith(_ZIP_MAGIC):
                yield from self._iter_zip_members(name, stream, depth)
            elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:100]:
                yield from self._iter_tar_members(name, stream, depth)
            else:
                yield name, stream

    def _iter_zip_members(
        self, name: str, stream: IO[bytes], depth: int
    ) -> Iterator[ArchiveMember]:
        archive = zipfile.ZipFile(stream)
        self.budget.check_size(sum(entry.file_size for entry in archive.infolist()))
        if _OFFICE_PARTS & set(archive.namelist()) and _EPUB_CONTAINER not in archive.namelist():
            extra_bytes = sum(max(0, e.file_size - e.compress_size) for e in archive.infolist())
            self.budget.charge_bytes(
                UNPACKED, extra_bytes
            )  # the rest is counted when the file is read
            stream.seek(0)
            yield name, stream
            return
        self._check_member_count(len(archive.infolist()))
        entries = _list_zip_entries(archive)
        if any(entry.flag_bits & 1 for _, entry in entries):
            raise ExplorerError("{name} is protected by a password; unpack it first.", name=name)
        if _EPUB_CONTAINER in archive.namelist():
            entries = _read_epub_spine(name, archive, dict(entries))
        for inner_name, entry in entries:  # a missing chapter is reported as an empty one
            member = archive.open(entry) if entry else io.BytesIO()
            yield from self.iter_members(f"{name}/{inner_name}", member, depth + 1)

    def _iter_tar_members(
        self, name: str, stream: IO[bytes], depth: int
    ) -> Iterator[ArchiveMember]:
        with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8") as archive:
            for count, entry in enumerate(archive, 1):
                self._check_member_count(count)
                self.budget.check_size(entry.offset_data + entry.size)
                if (
                    entry.isfile()
                    and is_content_file(entry.name)
                    and (file := archive.extractfile(entry))
                ):
                    member = io.BytesIO(file.read())  # a compressed tar cannot cheaply seek back
                    path = _decode_tar_name(entry.name)
                    yield from self.iter_members(f"{name}/{path}", member, depth + 1)

    def _check_member_count(self, member_count: int) -> None:
        if member_count > MAX_MEMBERS:
            raise ExplorerError(
                "{name} contains over {max_files:,} files; concatenate them.",
                name=self._name,
                max_files=MAX_MEMBERS,
            )

    @contextmanager
    def _report_corruption(self) -> Iterator[None]:
        try:
            yield
        except ExplorerError:
            raise
        except (
            *_CORRUPTION_ERRORS,
            NotImplementedError,
            ValueError,
            KeyError,
            etree.LxmlError,
        ) as error:
            raise ExplorerError(
                "{name} cannot be unpacked ({error}); it may be truncated or corrupt.",
                name=self._name,
                error=str(error),
            ) from error


def _decode_tar_name(name: str) -> str:
    """Decode a member's `name` again, since tarfile has assumed UTF-8."""
    if name.isascii():
        return name
    raw = name.encode("utf-8", "surrogateescape")
    return normalize("NFC", raw.decode(detect_file_name_encoding(raw), "replace"))


def _list_zip_entries(archive: zipfile.ZipFile) -> list[tuple[str, Any]]:
    """Return (name, entry) for content files. Names with no UTF-8 flag use an OS code page."""
    entries = archive.infolist()
    raw_names = {e: e.orig_filename.encode("cp437") for e in entries if not e.flag_bits & 0x800}
    encoding = detect_file_name_encoding(b" ".join(raw_names.values()))
    names = (
        raw_names[e].decode(encoding, "replace") if e in raw_names else e.filename for e in entries
    )
    named_entries = zip(
        (normalize("NFC", n).replace("\\", "/") for n in names), entries, strict=True
    )
    return [
        (name, entry)
        for name, entry in named_entries
        if is_content_file(name) and not name.endswith("/")
    ]


def _read_epub_spine(
    name: str, book: zipfile.ZipFile, entries: dict[str, Any]
) -> list[tuple[str, Any]]:
    """Return an EPUB's chapters in reading order, without its table of contents."""

    def find_elements(path: str, tag: str) -> list[Any]:
        root = etree.fromstring(book.read(entries[path]), etree.XMLParser(recover=True))
        return [] if root is None else root.findall(f".//{{*}}{tag}")

    def resolve_path(href: str, directory: str = "") -> str:
        return normalize("NFC", posixpath.normpath(posixpath.join(directory, unquote(href))))

    package = next(
        (root.get("full-path", "") for root in find_elements(_EPUB_CONTAINER, "rootfile")),
        "rootfile",
    )
    items = (
        i for i in find_elements(package, "item") if "nav" not in i.get("properties", "").split()
    )
    paths = {
        i.get("id"): resolve_path(i.get("href", ""), posixpath.dirname(package)) for i in items
    }
    chapters = dict.fromkeys(
        paths.get(ref.get("idref"), "") for ref in find_elements(package, "itemref")
    )
    encrypted_parts = (
        find_elements(_EPUB_ENCRYPTION, "CipherReference") if _EPUB_ENCRYPTION in entries else []
    )
    if any(resolve_path(part.get("URI", "")) in chapters for part in encrypted_parts):
        raise ExplorerError("{name} is locked by DRM; use a copy without it.", name=name)
    return [(path, entries.get(path)) for path in chapters if path]


def is_content_file(name: str) -> bool:
    """Return whether the path `name` is neither hidden nor operating system metadata."""
    system_files = ("__MACOSX", "Thumbs.db", "desktop.ini")
    return not any(
        part in system_files or (part.startswith(".") and part not in (".", ".."))
        for part in name.split("/")
    )
