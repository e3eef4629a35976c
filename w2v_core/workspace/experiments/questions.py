"""Preset experiments: a question, and the sweep on the user's text that answers it."""

from typing import NamedTuple

from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.workspace.experiments.presets import get_base_config
from w2v_core.workspace.experiments.preview import get_preview_corpus
from w2v_core.workspace.experiments.trials import Trial, Variation, build_sweep_trials


class ExperimentPreset(NamedTuple):
    text: str
    description: str  # describes what is varied, never the expected result
    variations: tuple[Variation, ...]

    def build_trials(self, corpus: Corpus) -> list[Trial]:
        """Return the trials, which have the Train page's defaults and a large text's sample."""
        config = get_base_config(corpus)
        return build_sweep_trials(get_preview_corpus(corpus), config, self.variations)


def _create_preset(text: str, description: str, **values: tuple[object, ...]) -> ExperimentPreset:
    return ExperimentPreset(text, description, tuple(Variation(*item) for item in values.items()))


EXPERIMENT_PRESETS = {  # keyed by their names in URLs
    "window": _create_preset(
        Message("What does the window do?"),
        Message("It is how many words on each side count as context."),
        window=(1, 2, 5, 15),
    ),
    "dimensions": _create_preset(
        Message("How many dimensions?"),
        Message("They are the length of each word's embedding."),
        dim=(2, 10, 50, 100),
    ),
    "subsampling": _create_preset(
        Message("Why subsample?"),
        Message("It skips the most frequent words. A smaller value skips more, and 0 none."),
        subsample=(0.0, 1e-3, 1e-4, 1e-5),
    ),
    "rate": _create_preset(
        Message("What if the learning rate is too high?"),
        Message("It is the size of each gradient step (lr)."),
        lr=(0.002, 0.05, 0.3, 2.0),
    ),
    "negatives": _create_preset(
        Message("How many negative samples?"),
        Message("Each adds to the loss, so here a lower loss is not a better model."),
        negatives=(1, 5, 20),
    ),
    "models": _create_preset(
        Message("Which of the four models?"),
        Message("Two architectures, each with two output layers."),
        architecture=("cbow", "skipgram"),
        output_layer=("hierarchical", "negative"),
    ),
}
