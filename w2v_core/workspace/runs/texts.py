"""The corpora of a workspace, each stored once under the hash of its content."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from weakref import WeakKeyDictionary

from w2v_core.common.atomic import write_atomically
from w2v_core.common.container import parse_container, read_partial_container, report_corruption
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.documents import SourceText
from w2v_core.corpus.serialization import pack_corpus, unpack_corpus
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.store import FileStore

_digest_cache: WeakKeyDictionary[Corpus, str] = WeakKeyDictionary()


def compute_digest(corpus: Corpus) -> str:
    if corpus not in _digest_cache:
        _digest_cache[corpus] = _hash_bytes(pack_corpus(corpus).to_version_1_bytes())
    return _digest_cache[corpus]


def find_loaded_corpus(digest: str | None) -> Corpus | None:
    """Return the corpus with `digest`, if it is in memory."""
    corpora = (reference() for reference in _digest_cache.keyrefs())
    return next((c for c in corpora if c and _digest_cache.get(c) == digest), None)


def match_corpus_to_digest(corpus: Corpus, digest: str, words: list[str]) -> Corpus | None:
    """Return the variant of `corpus` that has `digest`, or None.

    Older releases stored no documents, and ordered words of equal count as in `words`.
    """
    if digest == compute_digest(corpus):
        return corpus
    if (reordered := corpus.reorder_vocabulary(words)) is corpus:
        return None
    return next(
        (c for c in (reordered, replace(reordered, documents=None)) if compute_digest(c) == digest),
        None,
    )


class CorpusStore:
    def __init__(self, store: FileStore) -> None:
        self.directory, self._store = store.home / "corpora", store
        self._valid_states: set[object] = set()  # digests, with their files' sizes and mtimes
        self._fingerprint_cache: dict[str, set[object]] = {}

    def get_path(self, digest: str) -> Path:
        return self.directory / f"{digest}.corpus"

    def read_corpus(self, digest: str, display_name: str) -> Corpus:
        with report_corruption(display_name):
            data = files.read_bytes(self.get_path(digest), display_name)
            container = parse_container(data, display_name, ("corpus",))
            if (
                not container.has_checksums and _hash_bytes(data) != digest
            ):  # version 1 has no checksums
                raise ValueError("the hash does not match")
            corpus = unpack_corpus(container, partial(self._open_source_text, digest))
        _digest_cache[corpus] = digest
        return corpus

    def is_valid(self, digest: str) -> bool:
        """Return whether the corpus can be read. Success is cached until its files change."""
        try:
            file_stats = [path.stat() for path in self._get_paths(digest) if path.exists()]
            state = (
                digest,
                *((file_stat.st_size, file_stat.st_mtime_ns) for file_stat in file_stats),
            )
            if state not in self._valid_states:
                self.read_corpus(digest, digest)
        except (OSError, ExplorerError):
            return False
        self._valid_states.add(state)
        return True

    def is_same_text(self, first: str, second: str) -> bool:
        """Return whether two digests are of the same text, regardless of tokenization."""
        return first == second or not self._get_fingerprints(first).isdisjoint(
            self._get_fingerprints(second)
        )

    def save_corpus(self, corpus: Corpus) -> None:
        """Store `corpus`, unless a valid copy exists.

        Hold the lock until a file references its digest, or it may be deleted as unused.
        """
        if self.is_valid(digest := compute_digest(corpus)):
            return
        self.directory.mkdir(parents=True, exist_ok=True)
        data, (path, source_text_path) = pack_corpus(corpus).to_bytes(), self._get_paths(digest)
        if corpus.documents:  # written first, so that no corpus lacks its source text
            self._store.check_quota(len(data) + corpus.documents.source_text.size)
            with write_atomically(source_text_path) as file:
                file.writelines(corpus.documents.source_text.iter_blocks())
        self._store.write_file(path, data)

    def list_digests(self) -> set[str]:
        """Return the digests of the stored corpora, including those with a file missing."""
        return {
            path.stem
            for path in self.directory.glob("*")
            if files.DIGEST_PATTERN.fullmatch(path.stem)
        }

    def delete_corpora(self, digests: set[str]) -> None:
        for path in chain.from_iterable(map(self._get_paths, digests)):
            with suppress(OSError):  # the next cleanup retries
                path.unlink()

    def _get_paths(self, digest: str) -> tuple[Path, Path]:
        return self.get_path(digest), self.directory / f"{digest}.wording"

    def _open_source_text(self, digest: str) -> SourceText:
        try:
            return SourceText.from_file(self._get_paths(digest)[1])
        except OSError as error:
            raise ValueError("the source text is missing") from error

    def _get_fingerprints(self, digest: str) -> set[object]:
        """Return hashes of the source text and the word counts; older corpora have only counts."""
        if digest not in self._fingerprint_cache:
            with suppress(ExplorerError, OSError):
                container = read_partial_container(
                    self.get_path(digest), "", ("corpus",), lambda _: {"counts": None}
                )
                counts = zip(
                    container.document["words"], container.arrays["counts"].tolist(), strict=True
                )
                source_text_key = container.document.get("documents", {}).get("wording", [digest])
                self._fingerprint_cache[digest] = {hash(frozenset(counts)), tuple(source_text_key)}
        return self._fingerprint_cache.get(digest, set())


def _hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
