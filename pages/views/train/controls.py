"""The data of the hyperparameter controls, which controls.js draws."""

from typing import Any

from pages.components.noise_distribution import MAX_POINTS, build_noise_figure
from pages.components.plot import get_plot_context
from pages.language import N_, tr, translate_labels
from w2v_core.analysis.noise_distribution import compute_noise_points
from w2v_core.common.config import TrainConfig, describe_ignored_setting, get_settings
from w2v_core.corpus import Corpus
from w2v_core.training.backends import get_available_devices, list_backends
from w2v_core.workspace.experiments import PRESETS, get_base_config
from w2v_core.workspace.sessions import TrainingRequest

_SETTINGS = get_settings(TrainConfig)
SLIDER_STOPS: dict[str, tuple[float, ...]] = {
    "window": (1, 2, 3, 4, 5, 7, 10, 15, 20),
    "dim": (2, 5, 10, 16, 32, 50, 100, 200, 300),
    "negatives": (1, 2, 3, 5, 10, 15, 20, 30),
    "subsample": (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0),  # 0 is off, so it skips the fewest
    "lr": (0.001, 0.003, 0.01, 0.025, 0.05, 0.1, 0.3, 1, 2),
    "epochs": (1, 2, 3, 5, 10, 20, 30, 50, 100),
}
_EXTENSIONS = {  # the label, and the values for off and on
    "init": (N_("PPMI-SVD initialisation"), "word2vec", "counts"),
    "word_order": (_SETTINGS["word_order"].label, False, True),
    "subwords": (_SETTINGS["subwords"].label, "none", "auto"),
}
_MODEL_SETTINGS = ("architecture", "output_layer")


def build_controls(request: TrainingRequest, corpus: Corpus) -> dict[str, Any]:
    """Return one control for each setting, in the groups that controls.js lays out."""
    config, plain_config = request.get_config(corpus), get_base_config(corpus)

    def build_control(name: str, kind: str, **fields: Any) -> dict[str, Any]:
        setting, value = _SETTINGS[name], getattr(config, name)
        reason = describe_ignored_setting([config], [name])
        if name == "output_layer":
            reason = reason or config.architecture_info.required_layer_reason
        return {
            "name": name,
            "kind": kind,
            "label": tr(setting.label),
            "help": tr(reason or setting.help),
            "value": value,
            "isDisabled": bool(reason),
            "isChanged": value != getattr(plain_config, name),
        } | fields

    def build_slider(name: str) -> dict[str, Any]:
        stops = {*SLIDER_STOPS[name], getattr(config, name), getattr(plain_config, name)}
        return build_control(name, "slider", stops=sorted(stops, key=lambda stop: (not stop, stop)))

    def build_extension(name: str, label: str, off: Any, on: Any) -> dict[str, Any]:
        value = getattr(config, name)
        is_on = value == on if name == "init" else value != off
        return build_control(
            name, "checkbox", label=tr(label), value=on if is_on else off, stops=[off, on]
        )

    engines = {backend.engine for backend in list_backends()} & {*config.list_supported_engines()}
    available = {"device": {"auto", *get_available_devices()}, "engine": {"auto", *engines}}

    def list_options(name: str) -> list[tuple[str, str]]:
        labels = translate_labels(_SETTINGS[name].choices or {})
        return [item for item in labels.items() if item[0] in available.get(name, labels)]

    presets = [(name, tr(preset.label)) for name, preset in PRESETS.items()]
    preset = request.find_preset(corpus)
    other_names = [
        n for n in _SETTINGS if n not in ("aim", *_MODEL_SETTINGS, *SLIDER_STOPS, *_EXTENSIONS)
    ]
    return {
        "model": [build_control(n, "segments", options=list_options(n)) for n in _MODEL_SETTINGS],
        "preset": [
            {
                "name": "preset",
                "kind": "select",
                "label": tr("Preset"),
                "help": tr(
                    "Sets all the controls. A dot marks each that differs from plain word2vec."
                ),
                "value": preset or "custom",
                "options": presets + [("custom", tr("Custom"))] * (not preset),
            }
        ],
        "extensions": [build_extension(name, *fields) for name, fields in _EXTENSIONS.items()],
        "sliders": [*map(build_slider, SLIDER_STOPS)],
        "more": [
            build_control(name, "select", options=list_options(name))
            if _SETTINGS[name].choices
            else build_control(name, "box", placeholder=tr("automatic"))
            for name in other_names
        ]
        + [build_control("subwords", "box", label=tr("Subword lengths"))]
        * (config.subwords != "none"),
        "noiseFigure": _build_noise_figure(corpus, config),
        "strings": {"extensions": tr("Extensions"), "more": tr("More"), "help": tr("Help")},
    }


def _build_noise_figure(corpus: Corpus, config: TrainConfig) -> dict[str, Any] | None:
    if not (config.is_setting_used("negatives") and len(corpus.vocabulary) > 1):
        return None
    figure = build_noise_figure(compute_noise_points(corpus.vocabulary, config, MAX_POINTS))
    return figure | get_plot_context() | {"name": "noise", "height": 180}
