"""Declarations of every architecture, output layer and engine.

The form, the command line, the defaults and the teaching pages query these declarations instead of
comparing names. The implementations are in `word2vec/`, which needs torch; this module does not.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from w2v_core.common.messages import Message


@dataclass(frozen=True, kw_only=True)
class ArchitectureInfo:
    """An architecture: which words are the inputs, and which are the targets."""

    name: str  # stored in every model, so it must not change
    label: str
    formula: str  # LaTeX
    averages_context: bool = False  # the input is the context's mean, and the target is the centre
    pools_targets: bool = False  # the target is the context's mean
    score_formula: str | None = None  # overrides the output layer's
    required_layer: str | None = None
    required_layer_reason: str = ""
    is_network: bool = True
    ignored_settings: tuple[str, ...] = ()  # TrainConfig fields that have no effect on it

    @property
    def is_pooled(self) -> bool:
        """Whether a window makes one prediction, rather than one for each context word."""
        return self.averages_context or self.pools_targets


class LayerSizes(NamedTuple):
    """The sizes that determine the cost of an output layer."""

    vocabulary_size: int
    negatives: int
    tree_depth: int  # of a typical word in the Huffman tree


@dataclass(frozen=True, kw_only=True)
class OutputLayerInfo:
    """An output layer: how a prediction is scored."""

    name: str  # stored in every model, so it must not change
    label: str
    score_formula: str
    loss_formula: str = "L = −Σ (y ln p + (1 − y) ln (1 − p))"
    cost: Callable[[LayerSizes], int]  # the rows of W' that one prediction uses
    settings: tuple[str, ...] = ()  # the fields of TrainConfig that only some layers use
    default_lr: float = 0.05  # for SGD
    uses_tree: bool = False  # a row of W' belongs to a node of the Huffman tree, not to a word
    scores_every_word: bool = False
    has_biases: bool = False
    has_distinct_noise: bool = False  # its noise words must all differ


_ARCHITECTURES = (
    ArchitectureInfo(
        name="cbow",
        label="CBOW",
        formula=r"P(\text{centre} \mid \text{context})",
        averages_context=True,
    ),
    ArchitectureInfo(
        name="skipgram",
        label=Message("Skip-gram"),
        formula=r"P(\text{one context word} \mid \text{centre})",
    ),
    ArchitectureInfo(
        name="skipgram-pooled",
        label=Message("Pooled skip-gram"),
        formula=r"P(\text{mean of the context} \mid \text{centre})",
        pools_targets=True,
        score_formula="u = Σ a W′[word];  s = u · h;  p = σ(s)",
        required_layer="negative",
        required_layer_reason=(
            Message(
                "Pooled skip-gram predicts an average of words, which has no path in the tree and "
                "is "
                "no single word, so it works only with negative sampling."
            )
        ),
        ignored_settings=("word_order",),
    ),
    ArchitectureInfo(
        name="counts",
        label="PPMI-SVD",
        formula=r"\ln \big( P(\text{context} \mid \text{word}) / P(\text{context}) \big)",
        is_network=False,
        ignored_settings=(
            *("output_layer", "negatives", "subwords", "subsample", "lr", "epochs"),
            *("seed", "threads", "optimizer", "init", "device", "engine", "noise_exponent"),
        ),
    ),
)

_OUTPUT_LAYERS = (
    OutputLayerInfo(
        name="negative",
        label=Message("Negative sampling"),
        score_formula="s = W′[word] · h;  p = σ(s)",
        cost=lambda sizes: 1 + sizes.negatives,
        settings=("negatives", "noise_exponent"),
    ),
    OutputLayerInfo(
        name="hierarchical",
        label=Message("Hierarchical softmax"),
        score_formula="s = W′[node] · h;  p = σ(s)",
        cost=lambda sizes: sizes.tree_depth,
        default_lr=0.025,
        uses_tree=True,
    ),
    OutputLayerInfo(
        name="softmax",
        label=Message("Full softmax"),
        score_formula="s = W′ h;  p = exp(s) ÷ Σ exp(s)",
        loss_formula="L = −Σ y ln p",
        cost=lambda sizes: sizes.vocabulary_size,
        scores_every_word=True,
    ),
    OutputLayerInfo(
        name="nce",
        label="NCE",
        score_formula="s = W′[word] · h + b − ln Q;  p = σ(s)",
        cost=lambda sizes: 1 + sizes.negatives,
        settings=("negatives",),
        has_biases=True,
        has_distinct_noise=True,
    ),
)

ARCHITECTURES = {info.name: info for info in _ARCHITECTURES}
OUTPUT_LAYERS = {info.name: info for info in _OUTPUT_LAYERS}
OPTIMIZER_LABELS = {"sgd": "SGD", "adam": Message("Adam")}
NETWORKS = {name: info for name, info in ARCHITECTURES.items() if info.is_network}
MODELS = [  # every network with every output layer that it can have
    (architecture.name, layer)
    for architecture in NETWORKS.values()
    for layer in OUTPUT_LAYERS
    if architecture.required_layer in (None, layer)
]


@dataclass(frozen=True)
class EngineInfo:
    """A training engine, and the devices and models that it supports."""

    name: str  # also the name of the package that it requires
    devices: tuple[str, ...]
    architectures: Collection[str]
    output_layers: Collection[str]
    optimizers: Collection[str]
    has_extensions: bool = True  # word order and subwords

    def supports_model(
        self, architecture: str | None, output_layer: str | None, optimizer: str
    ) -> bool:
        """Return whether the engine supports the model. None is a default, which all support."""
        return (
            architecture in (None, *self.architectures)
            and output_layer in (None, *self.output_layers)
            and optimizer in self.optimizers
        )


_CLASSIC = (("cbow", "skipgram"), ("negative", "hierarchical"), ("sgd",))
_ENGINES = (  # compiled kernels first, because they are faster on any given device
    EngineInfo("numba", ("cpu",), NETWORKS, ("negative", "hierarchical", "nce"), ("sgd",)),
    EngineInfo("triton", ("cuda",), *_CLASSIC, has_extensions=False),
    EngineInfo("torch", ("cpu", "cuda", "mps"), ARCHITECTURES, OUTPUT_LAYERS, OPTIMIZER_LABELS),
)
ENGINES = {info.name: info for info in _ENGINES}
