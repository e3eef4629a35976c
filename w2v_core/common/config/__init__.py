"""Declarations of the text settings, the training settings and the model variants."""

from w2v_core.common.config.access import ONE_WORKSPACE_VARIABLE, AccessPolicy
from w2v_core.common.config.settings import Setting, get_changed_settings, get_settings
from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import (
    MACHINE_SETTINGS,
    NO_SUBWORDS,
    TrainConfig,
    describe_ignored_setting,
    format_model_name,
)
from w2v_core.common.config.variants import ARCHITECTURES, NETWORKS, OUTPUT_LAYERS, LayerSizes
