"""The `samples` command, and the download of samples that other commands refer to."""

from argparse import Namespace
from pathlib import Path

from w2v_core.cli.terminal import print_message, print_row, show_progress_bar
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.samples import fetching
from w2v_core.corpus.samples.catalogue import (
    DEFAULT_WORD_LIMIT,
    SAMPLES,
    find_text_sample,
    find_vector_sample,
    is_sample,
    resolve_vector_file,
)
from w2v_core.corpus.samples.language_models import ModelFiles, find_cached_model, is_hub_model
from w2v_core.corpus.samples.published import LANGUAGE_MODELS, STANDARD_SETS
from w2v_core.corpus.samples.sample import Sample, StandardSet


def list_samples(options: Namespace) -> None:
    if options.check:
        _check_sample_urls()
        return
    print_row("name", "kind", "MB", "state", "licence", "title", "source")
    for name, sample in (SAMPLES | STANDARD_SETS).items():
        download_cells = ("-", "built in", "-")
        if download := sample.download:
            state = "downloaded" if fetching.is_downloaded(download) else "not downloaded"
            download_cells = (download.megabytes, state, download.licence)
        print_row(name, _get_kind(sample), *download_cells, sample.title, sample.description)
    for name, model in LANGUAGE_MODELS.items():
        state = "downloaded" if find_cached_model(name) else "not downloaded"
        print_row(
            name, "vectors", model.megabytes, state, model.licence, model.title, model.description
        )


def _get_kind(sample: Sample | StandardSet) -> str:
    if isinstance(sample, StandardSet):
        return "questions"
    return "vectors" if sample.shape else "text"


def fetch_texts(sources: list[str]) -> None:
    for sample in [find_text_sample(source) for source in sources if is_sample(source)]:
        fetch_sample(sample)


def resolve_vector_source(
    source: str, limit: int | None, pieces: bool = False
) -> tuple[Path | ModelFiles, int | None]:
    """Return the file and the word limit for `source`, downloading a sample or a Hub model."""
    if is_hub_model(source) and not (Path(source).exists() or find_cached_model(source)):
        print_message(f"Downloading the tokenizer and the embedding table of {source}")
        with show_progress_bar("Downloading") as on_progress:
            return resolve_vector_file(source, limit, on_progress, pieces)
    if is_sample(source) and not (pieces or Path(source).exists()):
        fetch_sample(find_vector_sample(source))
        if limit is None:
            print_message(f"Reading its first {DEFAULT_WORD_LIMIT:,} words; --limit sets how many.")
    return resolve_vector_file(source, limit, pieces=pieces)


def fetch_sample(sample: Sample | StandardSet) -> None:
    if not (download := sample.download):
        return
    if not fetching.is_downloaded(download):
        print_message(f"{sample.description} Licence: {download.licence}.")
        print_message(
            f"Downloading {download.megabytes} MB from {fetching.get_download_url(download)}"
        )
    with show_progress_bar("Downloading") as show:
        fetching.fetch(download, show)


def _check_sample_urls() -> None:
    failure_count = 0
    for name, sample in (SAMPLES | STANDARD_SETS).items():
        if sample.download:
            failure_reason = fetching.check_availability(sample.download)
            print_row(name, fetching.get_download_url(sample.download), failure_reason or "ok")
            failure_count += bool(failure_reason)
    if failure_count:
        raise ExplorerError(
            f"{failure_count} of the addresses failed; set {fetching.MIRROR_VARIABLE} to "
            "use a mirror."
        )
