"""A chart of the distribution that negative samples are drawn from."""

from collections.abc import Sequence

from pages.components.plot import render_plot
from pages.components.tables import render_footer
from pages.components.text import escape_markdown
from pages.figures import BLUE, GREY, NO_ZOOM_CONFIG, Figure, build_axis, escape_label
from pages.language import tr
from w2v_core.analysis.noise_distribution import NoisePoint, compute_noise_points
from w2v_core.common.config import TrainConfig
from w2v_core.corpus import Corpus

MAX_POINTS = 80


def render_noise_distribution(corpus: Corpus, config: TrainConfig, height: int = 170) -> None:
    """Render the noise distribution of the resolved `config`, or nothing if it draws no noise."""
    if not config.is_setting_used("negatives"):
        return
    points = compute_noise_points(corpus.vocabulary, config, MAX_POINTS)
    render_plot(build_noise_figure(points), "noise", height)
    render_footer(
        tr(
            "“{word}” is {frequency:.1%} of the text and {probability:.1%} of the noise.",
            word=escape_markdown(points[0].word),
            frequency=points[0].frequency,
            probability=points[0].noise_probability,
        ),
        lambda: [point._asdict() for point in compute_noise_points(corpus.vocabulary, config)],
        "noise-distribution",
    )


def build_noise_figure(points: Sequence[NoisePoint]) -> Figure:
    def build_trace(name: str, probabilities: list[float], **line: str) -> Figure:
        return {
            "name": name,
            "x": [point.rank for point in points],
            "y": probabilities,
            "text": [escape_label(point.word) for point in points],
            "hovertemplate": "%{text}: %{y:.2p}<extra></extra>",
            "mode": "lines",
            "line": line,
        }

    data = [
        build_trace(tr("Noise"), [point.noise_probability for point in points], color=BLUE),
        build_trace(tr("Text"), [point.frequency for point in points], color=GREY, dash="dot"),
    ]
    log_axis = {"type": "log", "dtick": 1, "fixedrange": True}
    layout = {
        "xaxis": build_axis(tr("Frequency rank"), **log_axis),
        "yaxis": build_axis(tr("Probability"), tickformat="~p", **log_axis),
        "hovermode": "x",
        "font": {"size": 12},
    }
    return {"data": data, "layout": layout, "config": NO_ZOOM_CONFIG}
