"""Downloadable samples. All requests go to a local mirror server."""

import errno
import gzip
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import wait_until
from tests.mirror import build_stub_sample, serve_mirror
from w2v_core import Corpus, ExplorerError, Model, Vectors
from w2v_core.common.config.text import TextConfig
from w2v_core.common.progress import ignore_progress
from w2v_core.corpus.samples import LANGUAGE_MODELS, fetching
from w2v_core.corpus.samples.catalogue import SAMPLES
from w2v_core.corpus.tokenization.word_list import parse_word_list
from w2v_core.workspace.sessions import VISITOR_LIMITS, CurrentText, import_sample

NOVEL = "".join(f"孔明曰：“此计可用{n}日。”玄德曰：“善。”\n" for n in range(4_000)).encode()
GLOVE = gzip.compress(b"4 2\nking 1 1\nman 1 0\nwoman 0 0.1\nqueen 0.1 1\n")


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    monkeypatch.setattr("w2v_core.corpus.corpus._sample_cache", {})
    monkeypatch.setattr(fetching, "_RETRY_DELAYS", (0, 0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_mirror() as server:
        monkeypatch.setenv(fetching.MIRROR_VARIABLE, server.url)
        for name, data in {"sample:sanguo": NOVEL, "sample:glove-50": GLOVE}.items():
            monkeypatch.setitem(SAMPLES, name, build_stub_sample(name, data))
            server.files[SAMPLES[name].download.file_name] = data
        yield server


def list_sample_files(home):
    return [path.name for path in (home / "samples").iterdir() if not path.name.startswith(".")]


def test_text_sample_is_announced_downloaded_once_and_uses_word_list(run, mirror):
    status, output, errors = run("vocab", "sample:sanguo")
    assert status == 0
    assert "Licence: public domain" in errors and "Downloading 0.3 MB from" in errors
    assert {"孔明\t4000", "玄德\t4000"} <= set(output.splitlines())
    second_result = run("vocab", "sample:sanguo")
    assert (
        second_result[1] == output
        and "Downloading" not in second_result[2]
        and len(mirror.requested_paths) == 1
    )


def test_user_word_list_extends_sample_word_list():
    corpus = Corpus.from_files(["sample:sanguo"], words=["刘备 = 玄德"])
    assert {"孔明", "刘备"} <= set(corpus.vocabulary.words)
    assert "玄德" not in corpus.vocabulary.words
    assert Corpus.from_files(corpus.files, words=corpus.config.words).config == corpus.config


def test_every_sample_word_list_parses():
    for sample in SAMPLES.values():
        names = parse_word_list(TextConfig(words=sample.word_list)).aliases
        assert len(names) >= 5 * len(sample.word_list)


def test_vector_sample_supports_limit_query_and_fine_tuning(run):
    assert Vectors.load("sample:glove-50", limit=2).words == ["king", "man"]
    assert run("similar", "sample:glove-50", "king - man + woman")[1].startswith("queen\t")
    assert run("train", "sample:world", "--from=sample:glove-50", "--out=m.w2v")[0] == 0
    assert Model.load("m.w2v").config.dim == 2


def test_sample_of_wrong_kind_is_rejected_before_download(run, mirror):
    assert "holds vectors, not a text" in run("vocab", "sample:glove-50")[2]
    assert "is a text, not vectors" in run("similar", "sample:sanguo", "king")[2]
    assert mirror.requested_paths == []


def _raise_disk_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("inject_fault", "cause"),
    [
        (lambda server, _: (server.shutdown(), server.server_close()), "127.0.0.1 did not answer"),
        (lambda server, _: server.files.clear(), "error 404"),
        (lambda server, _: setattr(server, "max_body_bytes", 100_000), "the connection was cut"),
        (lambda server, _: server.files.update({"三国演义.txt": NOVEL[::-1]}), "wrong checksum"),
        (lambda server, _: server.files.update({"三国演义.txt": NOVEL * 2}), "is longer than"),
        (
            lambda _, patch: patch.setattr(shutil, "move", _raise_disk_full),
            "No space left on device",
        ),
        (lambda _, patch: patch.setenv(fetching.MIRROR_VARIABLE, "nowhere"), "not a working"),
        (lambda _, patch: patch.setenv(fetching.MIRROR_VARIABLE, "http://["), "not a working"),
    ],
)
def test_download_failure_is_one_sentence_and_leaves_no_file(
    mirror, monkeypatch, home, inject_fault, cause
):
    inject_fault(mirror, monkeypatch)
    with pytest.raises(ExplorerError, match=cause) as caught:
        Corpus.from_files(["sample:sanguo"])
    path = home / "samples" / "三国演义.txt"
    assert str(caught.value).endswith(f"by hand and put it at {path}.")
    assert ". " not in str(caught.value) and list_sample_files(home) == []

    path.write_bytes(NOVEL)
    assert Corpus.from_files(["sample:sanguo"]).name == "三国演义"


def test_corrupt_cached_file_is_reported_then_replaced(mirror, home):
    download, files = SAMPLES["sample:sanguo"].download, mirror.files
    fetching.fetch(download).write_bytes(b"<html>")
    mirror.files = {}
    with pytest.raises(ExplorerError, match="the copy that is here is not the right file"):
        fetching.fetch(download)
    mirror.files = files
    assert fetching.fetch(download).read_bytes() == NOVEL


def test_concurrent_fetches_download_once(mirror):
    with ThreadPoolExecutor(6) as pool:
        paths = set(pool.map(fetching.fetch, [SAMPLES["sample:sanguo"].download] * 6))
    assert len(paths) == len(mirror.requested_paths) == 1


def test_mirror_supports_proxy_url_template(mirror, monkeypatch):
    monkeypatch.setenv(fetching.MIRROR_VARIABLE, mirror.url + "/{url}")
    fetching.fetch(download := SAMPLES["sample:glove-50"].download)
    assert mirror.requested_paths == [f"/{download.url}"]


def test_samples_command_lists_and_checks_without_downloading(run, mirror):
    rows = {row.split("\t")[0]: row.split("\t") for row in run("samples")[1].splitlines()[1:]}
    assert list(rows) == [*SAMPLES, "google", "wordsim353", "simlex999", *LANGUAGE_MODELS]
    assert rows["sample:glove-300"][1:5] == ["vectors", "394", "not downloaded", "PDDL 1.0"]
    status, output, _ = run("samples", "--check")
    available = [row.split("\t")[0] for row in output.splitlines() if row.endswith("\tok")]
    assert (status, available, mirror.requested_paths) == (
        1,
        ["sample:sanguo", "sample:glove-50"],
        [],
    )


def test_url_parameter_does_not_start_download(user, mirror):
    assert user.resolve_linked_text("sample:sanguo") is None and mirror.requested_paths == []
    assert user.text.with_sources(["sample:sanguo"]).latest.task.get_result().name == "三国演义"
    assert user.resolve_linked_text("sample:sanguo").latest.task.get_result().name == "三国演义"


def test_only_sample_selection_starts_download(user, mirror, home):
    selected = user.text.with_sources(["sample:sanguo"])
    assert "孔明" in selected.latest.task.get_result().vocabulary.words
    (home / "samples" / "三国演义.txt").write_bytes(NOVEL[::-1])
    for implicit_text in (
        selected.with_options(min_count=2),
        user.resolve_linked_text("sample:sanguo"),
    ):
        with pytest.raises(ExplorerError, match="missing or damaged; choose it under Sample"):
            implicit_text.latest.task.get_result()
    assert len(mirror.requested_paths) == 1


def test_option_change_does_not_cancel_download(user, mirror):
    mirror.max_body_bytes = len(NOVEL) // 2
    mirror.disconnect_event.clear()
    selected = user.text.with_sources(["sample:sanguo"])
    wait_until(lambda: mirror.requested_paths)
    changed = selected.with_options(min_count=2)
    selected.latest.task.stop()  # as the page does
    mirror.max_body_bytes = None
    mirror.disconnect_event.set()
    assert changed.latest.task.get_result().vocabulary.min_count == 2


def test_invalid_option_is_rejected_before_download(run, mirror):
    assert run("vocab", "sample:sanguo", "--min-count=0")[0] and mirror.requested_paths == []


def test_character_segmentation_ignores_sample_word_list():
    assert "孔明" not in Corpus.from_files(["sample:sanguo"], chinese="characters").vocabulary.words


def test_published_vectors_import_as_run(user):
    run = import_sample(user.workspace, user.limits, "sample:glove-50", 3, ignore_progress)
    assert (run.source, len(user.load_run(run).vectors)) == ("GloVe, 50 dimensions", 3)


def test_visitor_downloads_only_allowed_samples(user, mirror, monkeypatch, home):
    text = CurrentText.from_source(VISITOR_LIMITS, "sample:world")
    with pytest.raises(ExplorerError):
        text.with_sources(["sample:sanguo"])
    with pytest.raises(ExplorerError, match="does not download"):
        import_sample(user.workspace, VISITOR_LIMITS, "sample:glove-50", 3, ignore_progress)
    assert mirror.requested_paths == []

    monkeypatch.setenv("W2V_EXPLORER_ALLOW", "sanguo, sample:glove-50")
    with pytest.raises(ExplorerError, match="over this server's limit"):
        import_sample(user.workspace, VISITOR_LIMITS, "sample:glove-50", 400_000, ignore_progress)
    mirror.max_body_bytes = 10
    with pytest.raises(ExplorerError, match="tell whoever runs this server") as caught:
        text.with_sources(["sample:sanguo"]).latest.task.get_result()
    assert str(home) not in str(caught.value)
    mirror.max_body_bytes = None
    assert text.with_sources(["sample:sanguo"]).latest.task.get_result().tokens > 10_000
