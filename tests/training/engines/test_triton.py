"""The Triton engine end to end, on a GPU if available and otherwise in the interpreter."""

import os
import subprocess
import sys
from collections import Counter

import pytest
import torch

from w2v_core import Corpus, ExplorerError, Model, TrainConfig, train
from w2v_core.training.backends import hardware
from w2v_core.training.backends.self_check import check_update
from w2v_core.training.training_run import Training
from w2v_core.word2vec.spans import get_corpus_spans

pytest.importorskip("triton")
ON_GPU = torch.cuda.is_available()


@pytest.fixture(autouse=True)
def triton_backend(monkeypatch):
    backend = hardware.Backend("triton", "cuda" if ON_GPU else "cpu")
    monkeypatch.setattr("w2v_core.training.training_run.choose_backend", lambda *_: (backend, None))


def test_training_reports_progress_lowers_loss_and_round_trips(
    architecture, output_layer, tmp_path
):
    corpus = Corpus.from_text("a b c d. e f g h. a b c d. i")
    shape = {"architecture": architecture, "output_layer": output_layer, "dim": 8}
    progress_updates = []
    model = train(corpus, TrainConfig(**shape, epochs=8, lr=0.4), progress_updates.append)
    assert (model.config.engine, progress_updates[-1].fraction) == ("triton", 1)
    assert model.history.epoch_losses[-1] < 0.9 * model.history.epoch_losses[0]
    model.save(tmp_path / "m.w2v")
    assert (Model.load(tmp_path / "m.w2v").vectors.matrix == model.vectors.matrix).all()


def test_device_windows_match_reference_distribution():
    corpus = Corpus.from_text("rare. " + "a b c d e f g h i. " * 3_000, min_count=2)
    training = Training(corpus, TrainConfig(window=4, subsample=0))
    engine = hardware.start_engine(training.get_model().parameters, corpus, training.config)
    generator = torch.Generator(training.config.device).manual_seed(0)
    windows = engine.build_windows(get_corpus_spans(corpus), generator)
    words, first, last = (part.cpu().view(3_000, 9) for part in windows)

    assert (words == torch.arange(9)).all()  # the rare word is pruned
    assert ((first // 9 == torch.arange(3_000)[:, None]) & (first // 9 == (last - 1) // 9)).all()
    sizes = Counter((last - first - 1)[:, 4].tolist())
    assert dict(sizes) == pytest.approx(dict.fromkeys([2, 4, 6, 8], 750), rel=0.1)


def test_self_check_accepts_triton_updates(world, architecture, output_layer):
    settings = TrainConfig(architecture=architecture, output_layer=output_layer)
    assert check_update(world, Training(world, settings).config) is None


@pytest.mark.skipif(not ON_GPU, reason="needs a CUDA GPU: the interpreter would take hours")
def test_gpu_training_learns_analogy(world, architecture, output_layer):
    model = train(world, TrainConfig(architecture=architecture, output_layer=output_layer))
    assert model.vectors.most_similar("king - man + woman")[0][0] == "queen"


def test_gpu_out_of_memory_raises_explorer_error(world, monkeypatch):
    def raise_out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr("w2v_core.training.training_run.start_engine", raise_out_of_memory)
    with pytest.raises(ExplorerError, match="GPU ran out of memory"):
        train(world)


COMPILE_SCRIPT = """
import triton
from triton.backends.compiler import GPUTarget
from w2v_core.training.engines.triton.kernels import train_windows
types = ["*fp32"] * 4 + ["*i32"] * 4 + ["*i8", "*fp32", "i32", "i32", "fp32", "fp32"]
signature = dict(zip(train_windows.arg_names, types + ["constexpr"] * 3, strict=True))
for cbow, by_word, width in [(0, 0, 128), (1, 1, 128), (0, 1, 1024), (1, 0, 1024), (0, 0, 16)]:
    constants = {"CBOW": bool(cbow), "BY_WORD": bool(by_word), "WIDTH": width}
    options = {"num_warps": max(2, width // 128), "num_stages": 1, "enable_fp_fusion": True}
    source = triton.compiler.ASTSource(train_windows, signature, constants)
    kernel = triton.compile(source, GPUTarget("cuda", 90, 32), options)
    assert kernel.asm["cubin"] and kernel.metadata.shared <= 48 * 1024
"""


def test_kernels_compile_for_h100(tmp_path):
    """The interpreter accepts Python that the compiler would not."""
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", COMPILE_SCRIPT], env=environment).returncode == 0
