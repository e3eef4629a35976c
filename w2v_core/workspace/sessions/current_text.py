"""The text that a user has selected, and the task that loads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple, Self

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress, scale_progress
from w2v_core.corpus.corpus import Corpus, load_sample_corpus, read_corpus
from w2v_core.corpus.reader import Source, add_sample_word_lists, get_source_name
from w2v_core.corpus.readers.opening import get_natural_sort_key
from w2v_core.corpus.readers.sources import InlineText, Upload
from w2v_core.corpus.retokenization import FILE_OPTIONS, retokenize_corpus
from w2v_core.corpus.samples.catalogue import SAMPLES
from w2v_core.corpus.samples.fetching import is_download_valid, is_downloaded
from w2v_core.corpus.tokenization.word_list import (
    get_detected_names,
    remove_detected_names,
    set_detected_names,
)
from w2v_core.workspace.jobs import Task
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.sessions.limits import Limits

_FILE_OPTIONS = ("encoding", "column", "as_is")
_DOWNLOAD_FRACTION = 0.8  # of the progress bar
_WORD_LIST_OPTIONS = ("words", "stop_words")


class CorpusLoad(NamedTuple):
    """One attempt to load a corpus. It keeps `sources`, to reload them with other options."""

    sources: Sequence[Source]
    config: TextConfig
    task: Task[Corpus]
    previous_config: TextConfig | None = None  # of the previous text, if it had word lists
    may_download: bool = False  # set by an explicit user action, never by a link
    previous_fingerprint: int | None = None  # of the corpus before its word lists changed
    published_digest: str | None = None  # of the published text that it was opened from

    @property
    def corpus(self) -> Corpus | None:
        return self.task.value

    @property
    def is_unchanged(self) -> bool:
        """Whether its word lists changed without affecting any word or count."""
        corpus = self.corpus
        return bool(
            self.previous_fingerprint
            and corpus
            and _compute_fingerprint(corpus) == self.previous_fingerprint
        )

    @property
    def sample(self) -> str | None:
        """The sample's name. None for other sources, and if word lists make a link too long."""
        first, has_lists = (
            next(iter(self.sources), None),
            self.config.words or self.config.stop_words,
        )
        return first if isinstance(first, str) and not has_lists else None

    @property
    def link_id(self) -> str | None:
        """The sample's name, or else the corpus's digest."""
        return self.sample or (compute_digest(self.corpus) if self.corpus else None)


@dataclass
class CurrentText:
    """The selected text. A new one replaces the previous one only after it has loaded.

    Each change returns a new `CurrentText`, so every tab can keep the one that it displays.
    """

    limits: Limits
    latest: CorpusLoad
    previous: CorpusLoad | None = None  # the last successful load
    uploads: tuple[Upload, ...] = ()  # the files that a further upload is added to

    @classmethod
    def from_source(cls, limits: Limits, source: str | Corpus, **options: Any) -> Self:
        """Create one from `source`: a sample's name, or a corpus such as that of a saved run."""
        if isinstance(source, str):
            return cls(limits, _start_load(limits, [source], TextConfig(**options), None))
        sample = next(iter(source.files), "") if len(source.files) == 1 else ""
        is_sample = sample in limits.get_allowed_samples() and SAMPLES[sample].title == source.name
        if is_sample and not needs_download(sample):  # a sample can be reloaded with any options
            lines = remove_detected_names(source.config).words
            user_lines = (line for line in lines if line not in SAMPLES[sample].word_list)
            return cls.from_source(
                limits, sample, **vars(source.config) | {"words": tuple(user_lines)}
            )
        return cls(limits, _start_load(limits, [], source.config, source))

    @property
    def current(self) -> CorpusLoad:
        """The latest load, finished or not, or the previous one if the latest failed."""
        if self.latest.corpus:
            self.previous = None  # to free its memory
        return self.previous if self.previous and self.latest.task.error else self.latest

    @property
    def last_loaded(self) -> CorpusLoad | None:
        """The most recent load that succeeded."""
        return next((load for load in (self.latest, self.previous) if load and load.corpus), None)

    @property
    def error(self) -> str | None:
        return self.latest.task.error

    def get_option(self, name: str) -> Any:
        """Return the option `name` as the user entered it, even if loading with it failed."""
        return getattr(self._get_load_for_options(name).config, name)

    def with_options(self, **values: Any) -> Self:
        owner = self._get_load_for_options(*values)
        sources, config = owner.sources, replace(owner.config, **values)
        loaded_corpus = (
            self.last_loaded.corpus
            if self.last_loaded and self.last_loaded.sources is sources
            else None
        )
        may_download = owner.may_download and not owner.corpus  # its download may be in progress
        load = _start_load(self.limits, sources, config, loaded_corpus, may_download)
        uploads = self.uploads if sources is self.latest.sources else _filter_uploads(sources)
        changes_lists = not values.keys().isdisjoint(_WORD_LIST_OPTIONS)
        if changes_lists and loaded_corpus:
            load = load._replace(previous_fingerprint=_compute_fingerprint(loaded_corpus))
        load = load._replace(
            previous_config=None if changes_lists else owner.previous_config,
            published_digest=owner.published_digest,
        )
        return self._create_successor(load, uploads)

    def with_settings_of(self, run_config: TextConfig) -> Self:
        """Apply `run_config`, except its file options. Its word lists are appended to ours."""
        current_options, run_options = (
            vars(self.current.config),
            vars(remove_detected_names(run_config)),
        )
        values = {name: run_options[name] for name in run_options.keys() - FILE_OPTIONS}
        values |= {
            name: tuple(dict.fromkeys(current_options[name] + run_options[name]))
            for name in _WORD_LIST_OPTIONS
        }
        changed = {name: value for name, value in values.items() if value != current_options[name]}
        return self.with_options(**changed) if changed else self

    def with_sources(self, sources: Sequence[Source]) -> Self:
        """Load `sources` with the current options.

        The word lists and file options are reset unless a current source is among `sources`.
        """
        config = remove_detected_names(self.current.config)
        overlapping = (
            old for old in (self.latest, self.current) if _has_common_source(old.sources, sources)
        )
        file_config = next((old.config for old in overlapping), TextConfig())
        is_new = not _has_common_source(self.current.sources, sources)
        config = replace(config, **{name: getattr(file_config, name) for name in _FILE_OPTIONS})
        config = replace(config, drop_residue=config.drop_residue and not is_new)
        has_lists = any(getattr(config, name) for name in _WORD_LIST_OPTIONS)
        previous = config if is_new and has_lists else self.current.previous_config
        config = replace(config, words=(), stop_words=()) if is_new else config
        load = _start_load(
            self.limits, self._validate_sources(sources), config, None, may_download=True
        )
        return self._create_successor(
            load._replace(previous_config=previous), _filter_uploads(sources)
        )

    def with_uploads(self, added: Sequence[Upload] = (), removed: Sequence[Upload] = ()) -> Self:
        """Add and remove uploads, numbering duplicate names. If none remains, keep the text."""
        files = {file.name: file for file in self.uploads if file not in removed}
        for file in added:
            names = (_add_name_suffix(file.name, number) for number in count(1))
            name = next(name for name in names if files.get(name, file).data == file.data)
            files[name] = replace(file, name=name)
        if files:  # a browser sends them in arbitrary order
            return self.with_sources(
                [files[name] for name in sorted(files, key=get_natural_sort_key)]
            )
        return replace(self.without_error(), uploads=())

    def with_previous_lists(self) -> Self:
        previous = self.current.previous_config or self.current.config
        lists = {name: getattr(previous, name) for name in _WORD_LIST_OPTIONS}
        return self.without_error().with_options(**lists)

    def without_previous_lists(self) -> Self:
        return replace(self, latest=self.current._replace(previous_config=None))

    def without_error(self) -> Self:
        return replace(self, latest=self.current, uploads=_filter_uploads(self.current.sources))

    def _get_load_for_options(self, *options: str) -> CorpusLoad:
        """Return the load that `options` apply to. File options may fix a load that failed."""
        is_same_text = self.latest.sources is self.current.sources
        return self.latest if is_same_text or {*options} <= {*_FILE_OPTIONS} else self.current

    def _create_successor(self, load: CorpusLoad, uploads: tuple[Upload, ...]) -> Self:
        previous = self.current if self.current.corpus else self.previous or self.current
        return type(self)(self.limits, load, previous, uploads)

    def _validate_sources(self, sources: Sequence[Source]) -> list[Source]:
        """Return `sources`, or raise unless each is a sample, an upload or pasted text.

        The app must never read a path.
        """
        if not all(
            isinstance(s, Upload | InlineText) or s in self.limits.get_allowed_samples()
            for s in sources
        ):
            raise ExplorerError("Only samples, uploads and pasted text can be read here.")
        return list(sources)


def _filter_uploads(sources: Sequence[Source]) -> tuple[Upload, ...]:
    return tuple(source for source in sources if isinstance(source, Upload))


def _compute_fingerprint(corpus: Corpus) -> int:
    return hash((*corpus.vocabulary.all_words, corpus.vocabulary.all_counts.tobytes()))


def _has_common_source(old: Sequence[Source], new: Sequence[Source]) -> bool:
    return not set(map(get_source_name, old)).isdisjoint(map(get_source_name, new))


def _add_name_suffix(name: str, number: int) -> str:
    """Return "notes (2).txt" for "notes.txt" and 2. The extensions, which give the type, stay."""
    directory, slash, file = name.rpartition("/")
    stem, dot, extensions = file.partition(".")
    return name if number == 1 else f"{directory}{slash}{stem} ({number}){dot}{extensions}"


def needs_download(source: Source) -> bool:
    download = SAMPLES[source].download if isinstance(source, str) else None
    return bool(download and not is_downloaded(download))


def _start_load(
    limits: Limits,
    sources: Sequence[Source],
    config: TextConfig,
    loaded_corpus: Corpus | None,
    may_download: bool = False,
) -> CorpusLoad:
    def load_corpus(on_progress: OnProgress) -> Corpus:
        for source in sources:
            if isinstance(source, str) and (download := SAMPLES[source].download):
                if not (may_download or is_download_valid(download)):
                    raise ExplorerError(
                        "The file of {title} is missing or damaged; choose it under Sample to "
                        "download it again.",
                        title=SAMPLES[source].title,
                    )
                download_fraction = _DOWNLOAD_FRACTION if needs_download(source) else 0
                limits.fetch_sample(source, scale_progress(on_progress, 0, download_fraction))
                on_progress = scale_progress(on_progress, download_fraction, 1)
        if len(sources) == 1 and isinstance(sources[0], str) and config == TextConfig():
            return load_sample_corpus(sources[0], on_progress)
        full_config = add_sample_word_lists(config, sources)
        if loaded_corpus and sources:  # reuse its detected names, which would not change
            full_config = set_detected_names(full_config, get_detected_names(loaded_corpus.config))
        corpus = loaded_corpus and loaded_corpus.reprune_vocabulary(full_config)
        if not corpus and loaded_corpus and not sources:
            corpus = retokenize_corpus(loaded_corpus, config, on_progress)
        corpus = corpus or read_corpus(sources, config, on_progress, True, limits.max_upload_bytes)
        _ = compute_digest(corpus), corpus.segments  # both are cached, and slow for a long text
        return corpus

    return CorpusLoad(sources, config, Task(load_corpus).start(), may_download=may_download)
