import html
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests import gensim_reference
from tests.helpers import get_sentences
from w2v_core import Corpus, ExplorerError, TrainConfig, Vectors, train


def test_example_notebook_renders_progress_loss_curve_and_map(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "docs" / "example.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    stream_output = "".join(output.get("text", "") for output in outputs)
    html_output, plain_output = (
        "".join(output.get("data", {}).get(f"text/{kind}", "") for output in outputs)
        for kind in ("html", "plain")
    )
    assert "Training: 100%" in stream_output and "Warning" not in stream_output
    assert "<polyline" in html_output and "architecture=&#x27;skipgram&#x27;" in html_output
    assert html.escape((tmp_path / "map.html").read_text("utf-8")) in html_output
    assert (
        "[('queen'," in plain_output
        and "<Vectors of 5 words in 16 dimensions: 'is'," in plain_output
    )


def test_train_prints_no_progress_bar_in_script(world, capsys):
    train(world, TrainConfig(aim="classic", epochs=1))
    assert capsys.readouterr() == ("", "")


def test_token_lists_bypass_tokenization():
    tokens = [["Don't", "stop", "!"], [], ("New York", "<b>", "北京大学生"), iter([7, 7])]
    corpus = Corpus.from_text(iter(tokens))
    assert get_sentences(corpus) == ["Don't stop !", "New_York <b> 北京大学生", "7 7"]
    assert "New York" in train(corpus).vectors
    assert get_sentences(
        Corpus.from_text([["The", "Cat"]], keep_case=False, stop_words=["the"])
    ) == ["cat"]


def test_string_lists_are_tokenized():
    assert get_sentences(Corpus.from_text(["The cat", "sat down."])) == ["the cat", "sat down"]


@pytest.mark.parametrize(
    "invalid_input", [[["a"], "b c"], [["a", None]], [[["a"]]], None, b"a b", [], [[]]]
)
def test_from_text_rejects_invalid_input(invalid_input):
    with pytest.raises(ExplorerError, match=r"not a list of strings|no words"):
        Corpus.from_text(invalid_input)


def test_gensim_style_calls_raise_errors_with_hints(model):
    for kwargs in (
        {"positive": ["king"]},
        {"expression": "king", "topn": 3},
        {"expression": ["king"]},
    ):
        with pytest.raises(TypeError, match=r'most_similar\("king - man \+ woman", top=10\)'):
            model.vectors.most_similar(**kwargs)
    with pytest.raises(AttributeError, match=r"model\.vectors"):
        _ = model.wv
    with pytest.raises(TypeError, match=r"Corpus\.from_text"):
        train([["a", "b"]])
    with pytest.raises(ExplorerError, match=r"Corpus\.from_text"):
        Corpus.from_files([["a", "b"]])


def test_exported_vectors_load_in_gensim(seeded_vectors, tmp_path):
    seeded_vectors.export(path := tmp_path / "vectors.bin")
    gensim_result = gensim_reference.load_and_query(path.read_bytes(), True)
    assert gensim_result["king"][0][0] == seeded_vectors.most_similar("king")[0][0]


def test_map_iframe_escapes_words():
    iframe_html = Vectors(['"></iframe><script>', "b"], [[1, 0], [0, 1]]).map()._repr_html_()
    assert (iframe_html.count("<"), iframe_html.count('"'), "allow-same-origin" in iframe_html) == (
        2,
        6,
        False,
    )
