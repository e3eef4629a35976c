"""The pages must describe every model that the library declares."""

from pages.views.corpus import origins
from w2v_core.common.config.variants import NETWORKS, OUTPUT_LAYERS
from w2v_core.teaching import narration


def test_all_models_have_descriptions():
    assert narration._ARCHITECTURE_CAPTIONS.keys() == NETWORKS.keys()
    assert narration._SCORE_CAPTIONS.keys() >= OUTPUT_LAYERS.keys()


def test_size_advice_depends_on_token_count():
    assert "too few for reliable nearest neighbours" in origins._get_size_advice(3_000)
    assert "too short for analogies" in origins._get_size_advice(120_000)
    assert origins._get_size_advice(20_000_000) is None
