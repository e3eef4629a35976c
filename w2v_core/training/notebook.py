"""Notebook output: the training progress bar, and a model's HTML representation."""

import html
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from tqdm import tqdm

from w2v_core.common.progress import OnProgress
from w2v_core.word2vec.history import History

_WIDTH, _HEIGHT, _MARGIN = 420, 220, 40


@contextmanager
def show_progress_bar(is_enabled: bool) -> Iterator[OnProgress]:
    """Yield a callback that updates a progress bar, which is displayed only in a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    is_visible = is_enabled and hasattr(shell, "kernel")
    bar_format = "Training: {percentage:3.0f}%|{bar:30}| {elapsed}<{remaining}"
    with tqdm(total=1000, bar_format=bar_format, file=sys.stdout, disable=not is_visible) as bar:
        yield lambda fraction: bar.update(int(1000 * fraction) - bar.n)


def render_model_card(title: str, history: History, settings: Mapping[str, object]) -> str:
    """Return HTML without scripts, so that it also displays in a static notebook viewer."""
    cells = (f"{name}={value!r}" for name, value in settings.items())
    return (
        f"<div><p><b>{html.escape(title)}"
        f"</b></p>{_render_loss_curve(history) if history.points[1:] else ''}"
        f'<p><code style="white-space:normal">{html.escape(", ".join(cells))}</code></p></div>'
    )


def _render_loss_curve(history: History) -> str:
    training_points = [(point.epoch, point.loss) for point in history.points]
    validation_points = [(p.epoch, p.heldout_loss) for p in history.points if p.heldout_loss]
    (_, low), (epochs, high) = (
        np.min(training_points + validation_points, 0),
        np.max(training_points + validation_points, 0),
    )
    right, bottom = _WIDTH - 10, _HEIGHT - _MARGIN

    def render_line(points: list[tuple[float, float]], attributes: str) -> str:
        coordinates = (
            f"{np.interp(epoch, [0, epochs], [_MARGIN, right]):.1f},"
            f"{np.interp(loss, [low, high], [bottom, 10]):.1f}"
            for epoch, loss in points
        )
        return (
            f'<polyline points="{" ".join(coordinates)}" fill="none" stroke-width="2" '
            f"{attributes}/>"
        )

    legend = "Loss (nats) by epoch: ── training" + ", ┄┄ validation" * bool(validation_points)
    texts = [(0, 14, f"{high:.2f}"), (0, bottom, f"{low:.2f}"), (_MARGIN, bottom + 14, "0")]
    texts += [(right - 20, bottom + 14, f"{epochs:.3g}"), (_MARGIN, _HEIGHT - 6, legend)]
    return "".join(
        [
            f'<svg width="{_WIDTH}" height="{_HEIGHT}" font-size="12" fill="currentColor">',
            f'<path d="M{_MARGIN} 10V{bottom}H{right}" fill="none" stroke="#888"/>',
            render_line(training_points, 'stroke="#2f7fd1"'),
            render_line(validation_points, 'stroke="#e08600" stroke-dasharray="3 3"'),
            *(f'<text x="{x}" y="{y}">{text}</text>' for x, y, text in texts),
            "</svg>",
        ]
    )
