"""Embedding tables of language models: generated ones on a local Hub, and some real ones."""

import pickle
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub import constants, hf_hub_download
from tokenizers import Tokenizer, models, normalizers

from tests.helpers import wait_until
from tests.language_models import TABLE, TOKENS, WORDS, build_model_files, serve_hub
from w2v_core import ExplorerError, Model, Vectors
from w2v_core.common.progress import ignore_progress
from w2v_core.corpus.readers import Upload
from w2v_core.corpus.samples import LANGUAGE_MODELS, language_models
from w2v_core.embeddings.formats.token_names import TokenNamer
from w2v_core.workspace.runs import LoadedRun
from w2v_core.workspace.sessions import (
    VISITOR_LIMITS,
    bundle_uploads,
    export_run,
    import_hub_model,
    import_run,
)

ANALOGY = "king - man + woman"
SPLIT = r"2 tokens: king \| ##dom"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serve_hub(monkeypatch, tmp_path / "hub") as server:
        yield server


def write_model(directory, files):
    for name, data in files.items():
        if data is not None:
            (directory / name).write_bytes(data)
    return directory


def download_or_skip(name, file_name):
    try:
        return Path(hf_hub_download(name, file_name))
    except OSError as error:
        pytest.skip(f"{name} could not be downloaded: {error}")


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("is_sharded", [False, True])
def test_directory_loads_whole_words_with_their_rows(tmp_path, dtype, is_sharded):
    write_model(tmp_path, build_model_files(TABLE.astype(dtype), is_sharded))
    vectors = Vectors.load(tmp_path)
    assert vectors.words == WORDS and Vectors.load(tmp_path, limit=2).words == WORDS[:2]
    assert vectors.matrix.tolist() == [TABLE[TOKENS.index(word)].tolist() for word in WORDS]
    assert Vectors.load(tmp_path, pieces=True).words == [*WORDS, "[UNK]", "##dom"]


def test_query_is_normalized_and_split_by_tokenizer(tmp_path):
    vectors = Vectors.load(write_model(tmp_path, build_model_files()), pieces=True)
    assert vectors.lookup.require_row("KÍNG") == 0 and "zebra" not in vectors
    with pytest.raises(ExplorerError, match=SPLIT):
        vectors.centered().most_similar("kingdom - man")


def test_commands_accept_hub_model_and_download_only_its_shard_once(hub, run):
    assert run("similar", "hf:org/model", ANALOGY)[1].startswith("queen\t")
    assert "##dom" in run("similar", "hf:org/model", "king", "--pieces")[1]
    assert run("export", "hf:org/model", "v.w2v")[0] == 0
    assert "king | ##dom" in run("similar", "v.w2v", "kingdom")[2]
    assert run("map", "hf:org/model", "map.csv", "--method=pca")[0] == 0
    assert run("train", "sample:world", "--from=hf:org/model", "--epochs=1", "--out=m.w2v")[0] == 0
    assert Model.load("m.w2v").history.started_from == "org/model"
    assert "no subword pieces" in run("similar", "m.w2v", "king", "--pieces")[2]
    assert hub.downloads == [
        "tokenizer.json",
        "model.safetensors.index.json",
        "model-2-of-2.safetensors",
    ]


def test_loading_does_not_import_torch(tmp_path):
    write_model(tmp_path, build_model_files(TABLE.astype(ml_dtypes.bfloat16)))
    script = (
        "import sys, w2v_core; w2v_core.Vectors.load(sys.argv[1]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b"False"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tokenizer.json": None}, "no tokenizer.json"),
        ({"tokenizer.json": b"{}"}, "tokenizer of .* is damaged"),
        ({"model.safetensors": None, "pytorch_model.bin": pickle.dumps({})}, "are a pickle"),
        ({"model.safetensors": build_model_files()["model.safetensors"][:-4]}, "truncated"),
        ({"model.safetensors": safetensors.numpy.save({"conv": TABLE})}, "no token embedding"),
        ({"model.safetensors": None, "model.safetensors.index.json": b"[]"}, "truncated"),
        (
            build_model_files(is_sharded=True)
            | dict.fromkeys(["model.safetensors", "model-2-of-2.safetensors"]),
            "lacks model-2-of-2",
        ),
        (build_model_files(TABLE.astype(np.int8)), r"quantized \(I8\)"),
        (build_model_files(TABLE[:5]), "does not match"),
        (build_model_files(np.ones((9, 8_193), np.float16)), "8,193 dimensions"),
        (build_model_files(TABLE * np.nan), "NaN"),
    ],
)
def test_invalid_model_error_states_cause(tmp_path, changes, message):
    with pytest.raises(ExplorerError, match=message):
        Vectors.load(write_model(tmp_path, build_model_files() | changes))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("org/gated", "it is gated; accept its licence"),
        ("org/absent", "it does not exist"),
        ("a/b/c", "not a model name"),
        ("", "not a model name"),
    ],
)
def test_unavailable_model_error_states_cause(hub, name, message):
    with pytest.raises(ExplorerError, match=message):
        Vectors.load(f"hf:{name}")


def test_oversized_shard_is_rejected_before_download(hub, monkeypatch):
    hub.models["org/model"]["model-2-of-2.safetensors"] = bytes(2_000_000)
    monkeypatch.setattr(language_models, "_MAX_DOWNLOAD_BYTES", 1_000_000)
    with pytest.raises(ExplorerError, match=r"2 MB, over the limit; .* up to 1 MB"):
        Vectors.load("hf:org/model")
    assert not any(name.endswith(".safetensors") for name in hub.downloads)


def test_only_cached_model_loads_without_network(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: None)
    Vectors.load("hf:org/model")
    hub.shutdown()
    hub.server_close()
    assert Vectors.load("hf:org/model").words == WORDS
    with pytest.raises(ExplorerError, match="did not answer; check the network"):
        Vectors.load("hf:org/other")


def test_cancellation_stops_download_and_leaves_no_partial_file(hub):
    def cancel_during_weights(_):
        if hub.downloads and hub.downloads[-1].endswith(".safetensors"):
            raise TimeoutError

    hub.resume_event.clear()
    with pytest.raises(TimeoutError):
        language_models.fetch_model("hf:org/model", cancel_during_weights)
    hub.resume_event.set()
    wait_until(lambda: not any(Path(constants.HF_HUB_CACHE).rglob("*.incomplete")))
    assert language_models.find_cached_model("hf:org/model") is None
    assert Vectors.load("hf:org/model").words == WORDS


def test_saved_run_splits_query_without_model_files(hub, user):
    run = import_hub_model(user.workspace, user.limits, "hf:org/model", False, ignore_progress)
    shutil.rmtree(constants.HF_HUB_CACHE)
    files = [Upload(*file) for file in build_model_files(is_sharded=True).items()]
    exported = Upload("run.w2v", export_run(user.workspace, user.load_run(run), "model"))
    imported = [
        import_run(user.workspace, user.limits, upload, 4, ignore_progress)
        for upload in (exported, bundle_uploads(files))
    ]
    for saved_run in (run, *imported):
        vectors = LoadedRun(user.workspace, saved_run).vectors
        assert vectors.most_similar(ANALOGY)[0][0] == "queen"
        with pytest.raises(ExplorerError, match=SPLIT):
            vectors.most_similar("kingdom")


def test_visitor_opens_only_allowed_models_within_limits(hub, user, monkeypatch):
    def import_model(name, limits=VISITOR_LIMITS):
        return import_hub_model(user.workspace, limits, name, False, ignore_progress)

    upload = bundle_uploads([Upload(*file) for file in build_model_files().items()])
    with pytest.raises(ExplorerError, match="does not accept uploaded"):
        import_run(user.workspace, VISITOR_LIMITS, upload, None, ignore_progress)
    with pytest.raises(ExplorerError, match="does not download"):
        import_model("hf:org/model")
    assert hub.downloads == [] == VISITOR_LIMITS.list_allowed_models()

    monkeypatch.setenv("W2V_EXPLORER_ALLOW", "pride hf:org/model hf:org/gated")
    with pytest.raises(ExplorerError, match="it is gated; tell whoever runs"):
        import_model("hf:org/gated")
    limits = type(VISITOR_LIMITS)(is_shared=True, max_matrix_size=12)
    loaded_run = user.load_run(import_model("hf:org/model", limits))
    assert loaded_run.vectors.words == WORDS[:4]
    assert "first 4 of the 7" in loaded_run.import_warnings[0]


def test_sentencepiece_bpe_without_pretokenizer_has_whole_words():
    tokens = ["<0xE4>", "▁", "a", "t", "s", "7", "▁a", "▁at"]  # as Llama 2's is built
    vocabulary, merges = {t: i for i, t in enumerate(tokens)}, [("▁", "a"), ("▁a", "t")]
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    namer = TokenNamer("model", tokenizer.to_str().encode())
    assert namer.list_tokens(8, False).items() >= {"a": 6, "at": 7, "7": 5}.items()
    assert namer.list_tokens(8, True).items() >= {"##a": 2, "<0xE4>": 0}.items()
    assert (namer.split_text("at"), namer.split_text("7")) == (["at"], ["7"])


@pytest.mark.parametrize(
    ("name", "word", "pieces"),
    [
        ("openai-community/gpt2", "Café", ["token", "##ization"]),
        ("distilbert/distilbert-base-uncased", "cafe", ["token", "##ization"]),
        ("google-t5/t5-small", "Café", ["token", "##ization"]),
    ],
)
def test_real_tokenizer_encodes_each_whole_word_as_its_token(name, word, pieces):
    path = download_or_skip(name, "tokenizer.json")
    namer, tokenizer = TokenNamer(name, path.read_bytes()), Tokenizer.from_file(str(path))
    ids = namer.list_tokens(size := tokenizer.get_vocab_size(), False)
    assert 20_000 < len(ids) < len(namer.list_tokens(size, True)) == size
    for whole_word in islice(filter(str.isascii, ids), 0, None, 20):
        assert (
            tokenizer.encode(f" {whole_word}", add_special_tokens=False).ids[-1] == ids[whole_word]
        )
    assert (namer.split_text("tokenization"), namer.find_whole_word("Café")) == (pieces, word)


def test_real_table_equals_safetensors_row_and_solves_analogy(bert_directory):
    vectors = Vectors.load(bert_directory)
    with safetensors.safe_open(Path(bert_directory, "model.safetensors"), "numpy") as file:
        row = file.get_slice("distilbert.embeddings.word_embeddings.weight")[2332:2333][0]
    assert vectors["king"].tolist() == row.tolist()
    assert vectors.most_similar(ANALOGY)[0][0] == "queen"


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_listed_model_has_stated_size_and_solves_analogy(name):
    files, vectors = language_models.fetch_model(name), Vectors.load(name)
    size = files.tokenizer.stat().st_size + files.weights.stat().st_size
    assert round(size / 1e6) == LANGUAGE_MODELS[name].megabytes
    query, answer = ("国王 - 男人 + 女人", "女王") if "国王" in vectors else (ANALOGY, "queen")
    assert answer in dict(vectors.most_similar(query, 2))
