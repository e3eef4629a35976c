"""Series of runs: sweeps, local or on a Dask cluster, and comparison of their results."""

from w2v_core.workspace.experiments.naming import format_settings
from w2v_core.workspace.experiments.presets import PRESETS, get_base_config
from w2v_core.workspace.experiments.preview import get_preview_corpus
from w2v_core.workspace.experiments.questions import EXPERIMENT_PRESETS, ExperimentPreset
from w2v_core.workspace.experiments.results import MetricComparison, ResultCache, RunResult
from w2v_core.workspace.experiments.series import (
    DEMO_QUERY,
    build_characters_trial,
    build_demo_trial,
    build_first_trial,
    supports_demo_query,
)
from w2v_core.workspace.experiments.trials import (
    SWEEP_SETTINGS,
    Trial,
    Variation,
    build_hierarchical_trial,
    build_sweep_trials,
    find_first_equivalents,
    parse_variation,
)
