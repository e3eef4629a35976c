import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from w2v_core import ExplorerError, Model, TrainConfig, Vectors, train
from w2v_core.common import container
from w2v_core.common.atomic import write_atomically
from w2v_core.training.model import pack_model


def test_model_round_trips_through_file(world, output_layer, tmp_path):
    corpus = world.reprune_vocabulary(replace(world.config, min_count=90))
    model = train(corpus, TrainConfig(output_layer=output_layer, epochs=2))
    model.save(tmp_path / "m.w2v")
    loaded = Model.load(tmp_path / "m.w2v")

    torch.testing.assert_close(
        loaded.network.state_dict(), model.network.state_dict(), atol=0, rtol=0
    )
    assert (loaded.config, loaded.text_config) == (model.config, model.text_config)
    assert loaded.history == model.history
    assert loaded.vocabulary.all_words == model.vocabulary.words != model.vocabulary.all_words
    np.testing.assert_array_equal(loaded.tree.children, model.tree.children)
    assert Vectors.load(tmp_path / "m.w2v").most_similar("King") == model.vectors.most_similar(
        "king"
    )


def test_model_file_is_versioned_safetensors(model, tmp_path):
    model.save(tmp_path / "m.w2v")
    arrays = safetensors.numpy.load_file(tmp_path / "m.w2v")
    assert json.loads(arrays["w2v_explorer"].tobytes())["version"] == 7
    assert arrays["input_vectors"].shape == (len(model.vocabulary), model.config.dim)


@pytest.mark.parametrize("size_fraction", [0.01, 0.5, 0.999])
def test_load_rejects_truncated_file(model, tmp_path, size_fraction):
    data = pack_model(model).to_bytes()
    (tmp_path / "m.w2v").write_bytes(data[: int(size_fraction * len(data))])
    for load in (Model.load, Vectors.load):
        with pytest.raises(ExplorerError, match="truncated or damaged"):
            load(tmp_path / "m.w2v")


def test_load_rejects_cyclic_tree(model, tmp_path):
    packed = pack_model(model)
    packed.arrays["tree"] = packed.arrays["tree"][::-1]
    packed.write(tmp_path / "m.w2v")
    with pytest.raises(ExplorerError, match="damaged"):
        Model.load(tmp_path / "m.w2v")


def test_load_reports_invalid_setting_as_corruption(model, tmp_path):
    packed = pack_model(model)
    packed.document["train_config"]["optimizer"] = "sg."
    packed.write(tmp_path / "m.w2v")
    with pytest.raises(ExplorerError, match=r"m\.w2v is damaged.*Optimizer"):
        Model.load(tmp_path / "m.w2v")


def test_load_rejects_newer_format(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(container.VERSIONS, "model", 99)
        model.save(tmp_path / "m.w2v")
    with pytest.raises(ExplorerError, match="newer format"):
        Model.load(tmp_path / "m.w2v")


def test_failed_atomic_write_preserves_existing_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with (
        pytest.raises(ExplorerError, match="No space"),
        write_atomically(tmp_path / "file") as file,
    ):
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
