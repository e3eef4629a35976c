"""The `relation` and `weat` commands, and the options of `similar` that go with them."""

import json
from pathlib import Path

import pytest

from w2v_core import Corpus, TrainConfig, Vectors, train

PAIRS = ["france:paris", "italy:rome", "spain:madrid", "germany:berlin", "china:beijing"]
TARGETS = ["--targets", "king,father,uncle,actor", "queen,mother,aunt,actress"]
ATTRIBUTES = ["--attributes", "man,boy,son,brother", "woman,girl,daughter,sister"]


@pytest.fixture
def source(model, tmp_path):
    model.save(tmp_path / "m.w2v")
    return "m.w2v"


def test_relation_prints_consistency_and_applies_offset(run, source):
    status, out, stderr = run("relation", source, *PAIRS, "peru:zzz", "--apply", "japan", "--json")
    result = json.loads(out)
    assert (status, result["pairs"], result["missing"], "zzz" in stderr) == (0, 5, ["zzz"], True)
    assert result["consistency"] > result["shuffled_consistency"] and result["p_value"] < 0.05
    assert result["results"][0]["word"] == "tokyo"
    rows = dict(line.split("\t") for line in run("relation", source, *PAIRS)[1].splitlines())
    assert float(rows["consistency"]) == pytest.approx(result["consistency"], 1e-5)


def test_weat_reads_lists_from_arguments_and_files(run, source):
    result = json.loads(run("weat", source, *TARGETS, *ATTRIBUTES, "--json")[1])
    assert result["effect_size"] > 1 and result["p_value"] < 0.05
    Path("x.txt").write_text("King\nfather\nuncle\nactor\nzzz\n")
    out = run("weat", source, "--targets", "x.txt", TARGETS[2], *ATTRIBUTES, "--json")[1]
    assert json.loads(out) == result | {"missing": ["zzz"]}
    assert "p_value\t-\n" in run("weat", source, *TARGETS, "--attributes", "he", "she")[1]


def test_weat_retrains_on_halves_of_the_same_text_only(run, world):
    train(world, TrainConfig(aim="classic", epochs=2, threads=1)).save("m.w2v")
    command = "weat", "m.w2v", *TARGETS, *ATTRIBUTES, "--json"
    plain, retrained = (json.loads(run(*command, *x)[1]) for x in ([], ["--text", "sample:world"]))
    assert retrained["effect_size"] == plain["effect_size"]
    assert retrained["p_value"] != plain["p_value"]
    Path("other.txt").write_text("some other text")
    assert "different vocabulary" in run(*command, "--text", "other.txt")[2]


def test_similar_includes_inputs_only_on_request(run):
    matrix = [[4, 0, 1], [0, 4, 1], [0, 4, -1], [4, 0, -9]]
    Vectors(["king", "man", "woman", "queen"], matrix).export("v.txt")
    command = "similar", "v.txt", "king - man + woman", "--top", "1"
    _, out, stderr = run(*command)
    assert out.startswith("queen\t") and 'input "king"' in stderr
    assert run(*command, "--include-inputs") == (0, "king\t0.882353\n", "")
    results = json.loads(run(*command, "--include-inputs", "--counts", "--json")[1])["results"]
    assert results == [{"word": "king", "cosine": pytest.approx(15 / 17), "count": None}]


def test_similar_lists_contexts(run, source):
    results = json.loads(run("similar", source, "queen", "--contexts", "--json")[1])["results"]
    assert {"she", "her", "herself"} & {result["word"] for result in results}
    assert 0.3 < sum(result["probability"] for result in results) <= 1.0001


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("similar m.w2v king+queen --contexts", "one word"),
        ("similar m.w2v king --contexts --center", "--center"),
        ("similar m.w2v king --contexts --top 0", "1 or more"),
        ("similar v.txt a --contexts", "needs a model"),
        ("similar counts.w2v a --contexts", "no network"),
        ("relation m.w2v france:paris", "two or more"),
        ("relation m.w2v france paris", "not a pair"),
        ("weat m.w2v --targets absent.txt king --attributes he she", "absent.txt"),
    ],
)
def test_invalid_request_is_explained(run, source, command, message):
    Vectors(["a", "b"], [[1, 0], [0, 1]]).export("v.txt")
    train(Corpus.from_text("a b c d. " * 9), TrainConfig(architecture="counts")).save("counts.w2v")
    status, out, stderr = run(*command.split())
    assert (status, out) == (1, "") and message in stderr
