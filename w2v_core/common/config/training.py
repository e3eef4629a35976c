"""The settings of a training run."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from w2v_core.common.config.settings import get_settings, setting, validate_config
from w2v_core.common.config.variants import (
    ARCHITECTURES,
    ENGINES,
    OPTIMIZER_LABELS,
    OUTPUT_LAYERS,
    ArchitectureInfo,
    OutputLayerInfo,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message

NO_SUBWORDS = "none"
MACHINE_SETTINGS = ("device", "engine", "threads")
_MAX_SUBWORD_LENGTH = 12
_LENGTH_RANGE = re.compile(r"(\d{1,2})(?:\s*[-–]\s*(\d{1,2}))?")


def _normalize_subwords(value: object) -> str:
    """Return `value` in its canonical stored form: a range such as "3-5", "auto" or "none"."""
    text = "-".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if text in ("auto", "true"):
        return "auto"
    if text in (NO_SUBWORDS, "off", "false", "0"):
        return NO_SUBWORDS
    if match := _LENGTH_RANGE.fullmatch(text):
        min_length, max_length = int(match[1]), int(match[2] or match[1])
        if 1 <= min_length <= max_length <= _MAX_SUBWORD_LENGTH:
            return f"{min_length}-{max_length}"
    raise ExplorerError(
        "Subwords (subwords) must be none, auto, or lengths from 1 to {longest_subword} such as "
        "3-5, not {value!r}.",
        longest_subword=_MAX_SUBWORD_LENGTH,
        value=value,
    )


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The model and its hyperparameters. A setting left as None is derived from the corpus.

    A trained model's `config` has every value filled in.
    """

    aim: str = setting(
        Message("Preset"),
        Message(
            "The defaults to start from. kind favours similarity (neighbours can replace each "
            "other), and topic relatedness (they occur together). It is kind, unless an "
            "architecture or an output layer is named."
        ),
        str,
        choices={
            "kind": Message("Tuned for similarity"),
            "topic": Message("Tuned for relatedness"),
            "classic": Message("Classic word2vec"),
        },
    )
    architecture: str = setting(
        Message("Architecture"),
        Message(
            "CBOW predicts a word from its context. Skip-gram predicts each context word from the"
            " word, and pooled skip-gram their weighted mean. PPMI-SVD has no network: it "
            "factorises the co-occurrence matrix. In gensim: sg."
        ),
        str,
        choices={name: info.label for name, info in ARCHITECTURES.items()},
    )
    output_layer: str = setting(
        Message("Output layer"),
        Message(
            "How a prediction is scored. The full softmax scores every word, and the others only "
            "a few. NCE is noise-contrastive estimation. In gensim: hs and negative."
        ),
        str,
        choices={name: info.label for name, info in OUTPUT_LAYERS.items()},
    )
    dim: int = setting(
        Message("Dimensions"),
        Message(
            "The length of each word's embedding. More dimensions need more text. In gensim: "
            "vector_size."
        ),
        int,
        low=1,
        high=1024,
    )
    window: int = setting(
        Message("Window"),
        Message(
            "The context words on each side. A narrow window favours similarity, and a wide one "
            "relatedness. In gensim: window."
        ),
        int,
        low=1,
        high=50,
    )
    word_order: bool = setting(
        Message("Position-aware context"),
        Message(
            "An extension, also called structured skip-gram. Each position in the window gets its"
            " own context matrix, so the words before and after differ."
        ),
        bool,
    )
    subwords: str = setting(
        Message("Subwords"),
        Message(
            "An extension, as in fastText: words share the embeddings of their character n-grams."
            " Give the lengths, such as 3-5, or auto to suit the language, or none. In gensim: "
            "min_n and max_n."
        ),
        str,
        standard_form=_normalize_subwords,
        bare="auto",
    )
    negatives: int = setting(
        Message("Negatives"),
        Message(
            "The negative samples, k: random noise words set against each true word. In gensim: "
            "negative."
        ),
        int,
        5,
        low=1,
        high=256,
    )
    noise_exponent: float = setting(
        Message("Noise exponent"),
        Message(
            "Negative samples are drawn by word count to this power. 1 follows the text's "
            "frequencies, and 0 draws all words equally."
        ),
        float,
        0.75,
        low=-1,
        high=2,
    )
    subsample: float = setting(
        Message("Subsampling"),
        Message(
            "The frequency above which a word is often skipped. A smaller value skips more, but 0"
            " is off. In gensim: sample."
        ),
        float,
        low=0,
        high=1,
    )
    lr: float = setting(
        Message("Learning rate"),
        Message(
            "The size of the first gradient steps. It decays linearly to almost zero. In gensim: "
            "alpha."
        ),
        float,
        low=1e-6,
        high=100,
    )
    epochs: int = setting(
        Message("Epochs"),
        Message("Passes over the whole text. In gensim: epochs."),
        int,
        low=1,
        high=10_000,
    )
    holdout: float = setting(
        Message("Validation fraction"),
        Message(
            "The fraction of the text that is never trained on. It gives the validation loss and "
            "the scores. 0 trains on all."
        ),
        float,
        low=0,
        high=0.5,
    )
    seed: int = setting(
        Message("Seed"),
        Message("With one CPU thread, the same seed gives exactly the same vectors."),
        int,
        1,
        low=0,
        high=2**32 - 1,
    )
    threads: int = setting(
        Message("Threads"),
        Message("CPU threads that share the weights, without locks. In gensim: workers."),
        int,
        low=1,
        high=256,
    )
    optimizer: str = setting(
        Message("Optimizer"),
        Message(
            "word2vec uses stochastic gradient descent (SGD). Adam adapts the step size of each "
            "weight."
        ),
        str,
        "sgd",
        choices=OPTIMIZER_LABELS,
    )
    init: str = setting(
        Message("Initialisation"),
        Message(
            "word2vec starts from small random weights, and TensorFlow's tutorial from larger "
            "ones. PPMI-SVD (counts) is an extension that starts from the factorised "
            "co-occurrence matrix."
        ),
        str,
        choices={
            "word2vec": Message("random initialisation"),
            "tensorflow": Message("TensorFlow initialisation"),
            "counts": Message("PPMI-SVD initialisation"),
        },
    )
    device: str = setting(
        Message("Device"),
        Message("Where to train. Automatic takes a GPU if it passes a check and would be faster."),
        str,
        "auto",
        choices={
            "auto": Message("Automatic"),
            "cpu": "CPU",
            "cuda": "CUDA GPU",
            "mps": Message("Apple GPU"),
        },
    )
    engine: str = setting(
        Message("Engine"),
        Message(
            "torch runs every model anywhere. numba (CPU) has kernels for all but a full softmax "
            "and Adam, and triton (CUDA) for the four classic models."
        ),
        str,
        "auto",
        choices={"auto": Message("Automatic")} | {name: name for name in ENGINES},
    )

    def __post_init__(self) -> None:
        validate_config(self)
        required_layer = self.architecture and self.architecture_info.required_layer
        if required_layer and self.output_layer not in (None, required_layer):
            raise ExplorerError(self.architecture_info.required_layer_reason)

    @property
    def architecture_info(self) -> ArchitectureInfo:
        return ARCHITECTURES[self.architecture]

    @property
    def layer_info(self) -> OutputLayerInfo:
        return OUTPUT_LAYERS[self.output_layer]

    @property
    def subword_lengths(self) -> range | None:
        match = _LENGTH_RANGE.fullmatch(self.subwords or "")
        return range(int(match[1]), int(match[2]) + 1) if match else None

    @property
    def has_one_hidden_vector(self) -> bool:
        """Whether a window is scored once, rather than once for each of its context words."""
        is_one_softmax = self.layer_info.scores_every_word and not self.word_order
        return self.architecture_info.is_pooled or is_one_softmax

    @property
    def position_count(self) -> int:
        """The number of `dim`-dimensional vectors in a row of the output matrix."""
        return 2 * self.window if self.word_order else 1

    @property
    def needs_ppmi_svd(self) -> bool:
        """Whether the model is PPMI-SVD or is initialized from it."""
        return self.init == "counts" or not self.architecture_info.is_network

    @property
    def is_extended(self) -> bool:
        return bool(self.word_order) or self.subwords not in (None, NO_SUBWORDS)

    def list_supported_engines(self) -> list[str]:
        """Return the names of the engines that can train this model."""
        model = (self.architecture, self.output_layer, self.optimizer)
        candidates = (
            info for info in ENGINES.values() if info.has_extensions or not self.is_extended
        )
        return [info.name for info in candidates if info.supports_model(*model)]

    def find_ignoring_component(self, name: str) -> str | None:
        """Return the label of the architecture or output layer that ignores setting `name`."""
        if name in self.architecture_info.ignored_settings:
            return self.architecture_info.label
        layer_settings = {name for info in OUTPUT_LAYERS.values() for name in info.settings}
        return (
            self.layer_info.label if name in layer_settings - {*self.layer_info.settings} else None
        )

    def is_setting_used(self, name: str) -> bool:
        return self.find_ignoring_component(name) is None


def describe_ignored_setting(configs: Sequence[TrainConfig], names: Iterable[str]) -> str | None:
    """Return a message about the first setting in `names` that one of `configs` ignores."""
    for name in names:
        if component := next(
            filter(None, (config.find_ignoring_component(name) for config in configs)), None
        ):
            label = get_settings(TrainConfig)[name].label
            return Message("{label} has no effect with {part}.", label=label, part=component)
    return None


def format_model_name(config: TrainConfig) -> str:
    """Return a display name such as "Skip-gram, negative sampling"."""
    return ", ".join(list_model_name_parts(config))


def list_model_name_parts(config: TrainConfig) -> list[str]:
    """Return the architecture, the output layer, and each departure from plain word2vec."""
    is_network = config.architecture_info.is_network
    method = _lower_unless_acronym(config.layer_info.label) if is_network else Message("no network")
    extensions = {
        Message("position-aware context"): config.word_order,
        f"subwords {config.subwords}": config.subwords not in (None, NO_SUBWORDS),
        Message("PPMI-SVD initialisation"): config.init == "counts",
        Message("TensorFlow initialisation"): config.init == "tensorflow",
        Message("Adam"): config.optimizer == "adam",
    }
    return [config.architecture_info.label, method, *filter(extensions.get, extensions)]


def _lower_unless_acronym(label: str) -> str:
    return label if label.isupper() else label.lower()
