"""The captions and labels of a lesson. The player fills the placeholders from each frame."""

from collections.abc import Callable
from typing import Any

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.messages import Message
from w2v_core.teaching.excerpts import extract_reference_lines, is_in_reference

STAGES = {
    "window": Message("Window"),
    "look-up": Message("Look up"),
    "predict": Message("Predict"),
    "error": Message("Error"),
    "update": Message("Update"),
}
_ARCHITECTURE_CAPTIONS = {
    "cbow": Message("CBOW predicts “{targets}” from its context words."),
    "skipgram": Message("Skip-gram predicts the context words of “{inputs}”, one at a time."),
    "skipgram-pooled": Message("Pooled skip-gram predicts the whole context window of “{inputs}”."),
}
_SCORE_CAPTIONS = {  # by output layer, unless the architecture has its own scoring
    "softmax": Message(
        "Each score is the dot product of h with one of the {rows} rows of W′. Softmax makes them "
        "probabilities, and “{targets}” gets {p}."
    ),
    "hierarchical": Message(
        "h is scored against only the {used} nodes on the path to “{targets}”. Their "
        "probabilities multiply: {product}."
    ),
    "negative": Message(
        "h is scored against only {used} of the {rows} rows of W′: “{targets}” and some negative "
        "samples. A sigmoid gives each its probability of being the target."
    ),
    "nce": Message(
        "h is scored against only “{targets}” and some noise words. Each score adds a bias, and "
        "subtracts the log of the word's expected count as noise."
    ),
    "skipgram-pooled": Message(
        "h is scored against the mean of the true window's rows, weighted by distance, and "
        "against the means of some windows of negative samples."
    ),
}
LABELS = {
    "in": Message("in"),
    "out": Message("out"),
    "oneHot": Message("one-hot"),
    "probability": Message("probability"),
    "p": Message("probability p"),
    "label": Message("label y"),
    "score": Message("score s"),
    "error": Message("error e"),
    "loss": Message("loss"),
    "times": Message("times sampled"),
    "root": Message("root"),
    "node": Message("node {code}"),
    "others": Message("{count} other words"),
    "row": Message("“{word}” is row {row} of {rows}."),
    "weight": Message("a weight, which training updates"),
    "zeroStart": Message("W′ is initialised to zero, so there is no gradient for W yet."),
    "step": Message("Step {step}, epoch {epoch}"),
    "inputVectors": Message("W, embedding"),
    "outputVectors": Message("W′, output"),
    "pull": Message("pull"),
    "push": Message("push"),
    "arrows": Message("updates ×{times}"),
    "flattened": Message("projected by PCA"),
    "curve": Message("Mean loss of the latest steps: {loss} nats"),
    "seeking": Message("Training up to step {step}…"),
    "play": Message("Play"),
    "pause": Message("Pause"),
    "back": Message("One stage back"),
    "on": Message("One stage on"),
    "restart": Message("Start again"),
    "speed": Message("Speed"),
    "byStage": Message("stage by stage"),
    "perSecond": Message("{count} steps/s"),
    "picture": Message("The network. The arrow keys move from number to number."),
    "model": Message("Model"),
    "ended": Message("The recording ends here. In the app, the steps go on."),
    "formula": Message("Formula"),
    "tables": Message("Tables"),
    "cost": Message("Cost"),
    "lines": Message("reference.py, line {line}"),
    "vocabulary": Message("A vocabulary of {count} words"),
    "costDescription": Message(
        "Multiplications for one example: 3 × the rows of W′ × {dim} dimensions. A row is used "
        "for its score, for the gradient of h and for its own update."
    ),
    "depthDescription": Message(
        "The tree's depth is a mean over the text. For other sizes it follows Zipf's law."
    ),
}


def list_stage_markers(config: TrainConfig) -> list[list[str]]:
    """Return the markers of each stage's lines in the reference implementation."""
    activation = "softmax" if config.layer_info.scores_every_word else "sigmoid"
    return [
        ["window", config.architecture],
        ["look-up", "average"],
        [config.output_layer, "scores", f"{activation}-probabilities", f"{activation}-loss"],
        ["gradients"],
        ["update", "embedding"],
    ]


def build_stages(config: TrainConfig, translate: Callable[[str], str]) -> list[dict[str, Any]]:
    """Return each stage's title, caption, formulas, notes and code, using `translate`."""
    stage_parts = zip(
        STAGES.items(), _build_stage_texts(config), list_stage_markers(config), strict=True
    )
    mismatch_note = [Message("These lines are plain word2vec, so this model differs from them.")]
    return [
        {
            "name": name,
            "title": translate(title),
            "caption": " ".join(map(translate, caption)),
            "formulas": [part for formula in formulas for part in formula.split(";  ")],
            "notes": [*map(translate, notes + mismatch_note * (not is_in_reference(config)))],
            "code": extract_reference_lines(*markers),
        }
        for (name, title), (caption, formulas, notes), markers in stage_parts
    ]


def _build_stage_texts(config: TrainConfig) -> list[tuple[list[str], list[str], list[str]]]:
    architecture, layer = config.architecture_info, config.layer_info
    scorer = architecture if architecture.score_formula else layer
    one_hot = Message("Each input is a one-hot vector: zeros, with a 1 at the word's own row.")
    look_up = Message(
        "Each 1 selects a row of the embedding matrix W, so the code looks it up and multiplies "
        "nothing."
    )
    if config.subword_lengths:
        one_hot = Message("A word's 1 is divided among its own row and those of its subwords.")
        look_up = Message("A word's embedding is the mean of those rows of the embedding matrix W.")
    hidden, mean = (
        Message("With one input word, the hidden layer h is its embedding."),
        "h = ΣE ÷ C",
    )
    if architecture.averages_context:
        hidden = Message("Their mean is the hidden layer h, which ignores their order.")
    if config.word_order:
        hidden = Message("h has a block for each position; only the blocks in use are drawn.")
        mean = "h = [E₋₁ | E₊₁ | …] ÷ C"
    scoring: list[str] = [
        Message("The loss is the cross-entropy, in nats: 0 if the right answers get probability 1.")
    ]
    if layer.uses_tree:
        scoring += [Message("A node's p is the probability of its upper branch, which is bit 0.")]
    error = Message(
        "Each error is the probability minus the label. Backpropagation takes it through the "
        "context (output) matrix W′ to h, and on to W."
    )
    update = Message(
        "Rows updated: {movedW} of W and {movedU} of W′. The loss of this example goes from "
        "{loss} to {lossAfter} nats."
    )
    sizes = Message(
        "The embedding matrix W has V rows of N dimensions, and there are C input words."
    )
    return [
        ([_ARCHITECTURE_CAPTIONS[architecture.name], one_hot], ["X: C × V"], [sizes]),
        ([look_up, hidden], ["E = X W", mean], [sizes]),
        ([_SCORE_CAPTIONS[scorer.name]], [scorer.score_formula or "", layer.loss_formula], scoring),
        (
            [error],
            ["e = p − y", "∂L/∂u = e h", "∂L/∂h = Σ e u"],
            [Message("u is a row of the context (output) matrix W′.")],
        ),
        ([update], *_describe_update_rules(config)),
    ]


def _describe_update_rules(config: TrainConfig) -> tuple[list[str], list[str]]:
    embedding_note = Message(
        "After training, the word embeddings are the rows of W. Queries do not use W′. Every "
        "language model begins with such a matrix, its embedding layer."
    )
    if config.optimizer == "adam":
        means = Message("m and v are running means of each weight's gradient and of its square.")
        return ["Δ = −η m ÷ (√v + 10⁻⁸)"], [means, embedding_note]
    architecture = config.architecture_info
    formulas = [
        "ΔW = −η ∂L/∂h",
        "ΔW′ = −η n a e h" if architecture.pools_targets else "ΔW′ = −η e h",
    ]
    rules = {
        Message("η is the learning rate. A word that occurs twice gets both updates."): True,
        Message("Each row of a mean gets the whole gradient, undivided."): (
            architecture.averages_context or bool(config.subword_lengths)
        ),
        Message("A row's update is scaled by its weight a, times the n words of the window."): (
            architecture.pools_targets
        ),
    }
    return formulas + ["Δb = −η e"] * config.layer_info.has_biases, [
        *filter(rules.get, rules),
        embedding_note,
    ]
