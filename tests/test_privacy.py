"""An exported model must reveal no more of its corpus than its vectors do."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from pages.components import server
from tests.helpers import import_bytes, run_training
from w2v_core import Corpus, ExplorerError, Model, TrainConfig, Vectors, train
from w2v_core.workspace.sessions.transfers import export_run

TEXT = "Jane met Mr Smith at the clinic, said Zelda. " * 9 + "Quentin has measles, phone 0770123."
WORD_LISTS = {"words": ["participant7 = Jane", "Mr Smith", "Mrs Nobody"], "stop_words": ["zelda"]}
PRIVATE_WORDS = ("jane", "zelda", "nobody", "quentin", "measles", "0770123")
FAST_CONFIG = TrainConfig(aim="classic", epochs=1)


@pytest.fixture
def corpus():
    return Corpus.from_text(TEXT, min_count=2, **WORD_LISTS)


def find_leaked_words(data):
    return [word for word in PRIVATE_WORDS if word.encode() in data.lower()]


def test_saved_model_contains_only_vocabulary_words(corpus, tmp_path):
    (model := train(corpus, FAST_CONFIG)).save(path := tmp_path / "m.w2v")
    assert find_leaked_words(path.read_bytes()) == []
    for vectors in (Model.load(path).vectors, Vectors.load(path)):
        assert vectors.most_similar("Mr. Smith") == model.vectors.most_similar("Mr. Smith")
        with pytest.raises(ExplorerError, match=r"may have been absent .* fewer than 2 times"):
            vectors["measles"]


def test_vocabulary_order_does_not_reveal_text_order(tmp_path):
    train(Corpus.from_text("Zelda has measles, phone Quentin"), FAST_CONFIG).save(
        tmp_path / "m.w2v"
    )
    assert Vectors.load(tmp_path / "m.w2v").words == ["has", "measles", "phone", "quentin", "zelda"]


def test_cli_output_files_contain_no_private_words(run, tmp_path):
    (tmp_path / "text.txt").write_text(TEXT)
    for name, lines in WORD_LISTS.items():
        (tmp_path / name).write_text("\n".join(lines))
    text = "text.txt --min-count 2 --words words --stop-words stop_words --epochs 1"
    assert run(*f"train {text} --out m.w2v".split())[0] == 0
    for status in ("finished", "skipped"):
        assert f"status={status}" in run(*f"sweep {text} --vary dim=3 --out .".split())[1]
    assert [find_leaked_words(path.read_bytes()) for path in tmp_path.glob("*.w2v")] == [[], []]


def test_private_words_are_stored_in_workspace_and_omitted_on_export(user, corpus, run):
    loaded_run = user.load_run(run_training(user, corpus).run)
    assert ("Jane" in loaded_run.vectors, loaded_run.model.vocabulary.get_count("measles")) == (
        True,
        1,
    )
    assert find_leaked_words(data := export_run(user.workspace, loaded_run, "model")) == []
    assert (
        user.load_run(import_bytes(user, "m.w2v", data)).vectors.words == loaded_run.vectors.words
    )
    run(
        "export",
        str(loaded_run.directory / "model.w2v"),
        str(output_path := loaded_run.directory / "out.w2v"),
    )
    assert output_path.read_bytes() == data


def test_pruned_word_with_inherited_vector_retains_count(corpus, tmp_path):
    pretrained_vectors = Vectors(["clinic", "measles"], [[1, 0], [0, 1]])
    train(corpus, FAST_CONFIG, start=pretrained_vectors).save(path := tmp_path / "m.w2v")
    assert find_leaked_words(path.read_bytes()) == ["measles"]
    assert Vectors.load(path).counts[-1] == 1


def test_stop_list_also_removes_possessive():
    corpus = Corpus.from_text("Zelda's cat met Zelda. It’s Zelda’s.", stop_words=["Zelda"])
    assert set(corpus.vocabulary.all_words) == {"cat", "met", "it's"}


def test_map_command_omits_file_and_column_names(run, tmp_path):
    rows = "\n".join(f"{n},word{n} met word{n + 1} today" for n in range(30))
    (tmp_path / "a.csv").write_text(f"id,diagnosis\n{rows}")
    run("train", "a.csv", "--column=diagnosis", "--epochs=1", "--out=patients.w2v")
    assert run("map", "patients.w2v", "map.html", "--method=pca")[0] == 0
    page = (tmp_path / "map.html").read_text("utf-8")
    assert ("patients" in page, "diagnosis" in page, "word7" in page) == (False, False, True)
    run("map", "patients.w2v", "map.html", "--method=pca", "--title=Case notes")
    assert '"title":"Case notes"' in (tmp_path / "map.html").read_text("utf-8")


def test_server_prints_urls_without_external_ip_lookup(app, monkeypatch, capsys):
    requested_urls = []
    monkeypatch.setattr(net_util, "get_external_ip", net_util.get_external_ip)  # to be restored
    monkeypatch.setattr(
        net_util, "_make_blocking_http_get", lambda url, **_: requested_urls.append(url)
    )
    for name in ("warm_up_engines", "_install_sighup_handler"):
        monkeypatch.setattr(server, name, lambda: None)

    async def request_from_foreign_origin():
        async with server.lifespan(None):
            return is_url_from_allowed_origins("http://elsewhere.example")

    with ThreadPoolExecutor(1) as executor:  # Playwright may have an event loop in this thread
        assert not executor.submit(asyncio.run, request_from_foreign_origin()).result()
    assert requested_urls == []
    assert "is at http://localhost:" in capsys.readouterr().out
