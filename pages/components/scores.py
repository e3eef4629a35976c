"""The labels and formats of the similarity ("kind") and relatedness ("topic") scores."""

from collections.abc import Mapping
from typing import NamedTuple

from pages.language import N_, tr
from w2v_core.analysis.evaluation import Estimate
from w2v_core.workspace.runs import Run


class ScoreFormat(NamedTuple):
    label: str
    unit: str
    difference_unit: str
    scale: int  # from the library's value to `unit`
    decimals: int
    description: str
    csv_key: str

    def format_value(self, value: float, sign: str = "") -> str:
        """Format `value`. With `sign` "+", a value that rounds to zero keeps its own sign."""
        return f"{self.scale * value:{sign or 'z'}.{self.decimals}f}".replace("-", "−")

    def get_title(self) -> str:
        return tr("{label} ({unit})", label=tr(self.label), unit=tr(self.unit))


SCORES = {
    "kind": ScoreFormat(
        N_("Similarity"),
        N_("bits"),
        N_("bits"),
        1,
        2,
        N_(
            "Could a word's ten nearest neighbours replace it? This is the bits that they gain in "
            "predicting its adjacent words in the validation set. Higher is better."
        ),
        "similarity_bits",
    ),
    "topic": ScoreFormat(
        N_("Relatedness"),
        "%",
        N_("points"),
        100,
        1,
        N_(
            "Do a word's ten nearest neighbours occur with it? This is the percentage of them, "
            "beyond chance, within 50 words of it in the validation set. Higher is better."
        ),
        "relatedness_percent",
    ),
}
NO_SCORE = N_("There is no score, because this text's validation set is too small.")


def describe_difference(
    measure: str, differences: Mapping[Run, Estimate], subject: Run | None = None
) -> str:
    """Describe the best run's lead over the worst, given its `differences` from each in order.

    Of two runs, `subject` is the one from which the other is subtracted.
    """
    score, (first, *middle, second) = SCORES[measure], differences
    estimate = differences[second]
    if second == subject and not middle:
        first, second, estimate = second, first, estimate._replace(value=-estimate.value)
    low, high = (score.format_value(end, "+") for end in estimate.interval)
    sentence = tr(
        "{score}, run {first} − run {second}: {value} {unit} (99% CI {low} to {high}), {verdict}.",
        verdict=tr("significant") if estimate.sign else tr("not significant"),
        score=tr(score.label),
        first=first.number,
        second=second.number,
        value=score.format_value(estimate.value, "+"),
        unit=tr(score.difference_unit),
        low=low,
        high=high,
    )
    tied_numbers = [str(run.number) for run in middle if not differences[run].sign]
    if estimate.sign and tied_numbers:
        sentence += tr(
            " Tied with run {first}: {numbers}.",
            first=first.number,
            numbers=tr(", ").join(tied_numbers),
        )
    return sentence
