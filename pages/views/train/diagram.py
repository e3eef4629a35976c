"""An SVG diagram of the selected model, on the sentence "the quick fox jumps over"."""

from pages.components import scripts
from pages.figures import BLUE, GREY, ORANGE
from pages.language import N_, tr, translate_run_name
from w2v_core.common.config import LayerSizes, TrainConfig, format_model_name

_SENTENCE = N_("the quick fox jumps over")
_CENTER_Y = 56  # the diagram's horizontal axis


def render_diagram(config: TrainConfig, vocabulary_size: int) -> None:
    """Render the diagram for `config`. It contains no user text, so nothing is escaped."""
    parts = (_draw_network if config.architecture_info.is_network else _draw_ppmi_svd)(
        config, vocabulary_size
    )
    name = translate_run_name(format_model_name(config))
    svg = (
        f'<svg viewBox="0 0 510 148" role="img" aria-label="{name}" font-size="14" '
        f'style="width:100%;height:215px" fill="currentColor" text-anchor="middle">'
        f"{''.join(parts)}</svg>"
    )
    component = scripts.create_component(__file__, html="<div></div>")
    component(key="diagram", data={"svg": svg})


def _draw_ppmi_svd(config: TrainConfig, vocabulary_size: int) -> list[str]:
    rows = [y for _, y in _assign_y_positions(_SENTENCE.split()[1:])]
    matrix_shape = f"{vocabulary_size:,} × {vocabulary_size * config.position_count:,}"
    return [
        *(_draw_vector(x, y) for x in (30, 78, 222, 270, 420) for y in rows),
        _draw_line(134, _CENTER_Y, 212, _CENTER_Y) + _draw_line(326, _CENTER_Y, 410, _CENTER_Y),
        _draw_caption(78, tr("how often near"), matrix_shape),
        _draw_caption(270, tr("beyond chance"), "PPMI"),
        _draw_caption(444, tr("made short"), f"SVD: {vocabulary_size:,} × {config.dim}"),
    ]


def _draw_network(config: TrainConfig, vocabulary_size: int) -> list[str]:
    is_cbow = config.architecture_info.averages_context
    context = tr(_SENTENCE).split()
    center = [context.pop(2)]
    inputs, targets = (context, center) if is_cbow else (center, context)
    output, caption = _draw_output_layer(config, vocabulary_size)
    hidden = (
        tr("in its slot") if config.word_order else tr("their mean") if is_cbow else tr("that row")
    )
    return [
        *(
            _draw_line(64, y, 96, y) + _draw_word(34, y, word, BLUE)
            for word, y in _assign_y_positions(inputs)
        ),
        *(
            _draw_vector(96, y) + _draw_line(144, y, 190, _CENTER_Y)
            for _, y in _assign_y_positions(inputs)
        ),
        _draw_vector(190, _CENTER_Y),
        _draw_line(238, _CENTER_Y, 272, _CENTER_Y),
        *output,
        *(
            _draw_line(410, _CENTER_Y, 446, y) + _draw_word(476, y, w, ORANGE)
            for w, y in _assign_y_positions(targets)
        ),
        _draw_caption(34, tr("context") if is_cbow else tr("centre"), tr("in")),
        _draw_caption(
            120,
            tr("subword means") if config.subword_lengths else tr("rows of W"),
            f"{vocabulary_size:,} × {config.dim}",
        ),
        _draw_caption(214, hidden, f"1 × {config.position_count * config.dim}"),
        _draw_caption(341, *caption),
        _draw_caption(476, tr("centre") if is_cbow else tr("context"), tr("out")),
    ]


def _draw_output_layer(
    config: TrainConfig, vocabulary_size: int
) -> tuple[list[str], tuple[str, str]]:
    """Return the output layer's SVG elements and its two caption lines."""
    layer = config.layer_info
    if layer.uses_tree:
        return _draw_tree(), (
            tr("left or right at each node"),
            tr("of {words:,} in the tree", words=vocabulary_size - 1),
        )
    if layer.scores_every_word:
        return _draw_full_softmax(), (
            tr("a score for every word"),
            tr("all {words:,} rows of W′", words=vocabulary_size),
        )
    count = f"1 + {layer.cost(LayerSizes(vocabulary_size, config.negatives, tree_depth=0)) - 1}"
    if config.architecture_info.pools_targets:
        return _draw_negative_sampling(tr("true window")), (
            tr("true window or noise?"),
            tr("{count} means of rows", count=count),
        )
    rows = (
        tr("{count} rows and biases", count=count)
        if layer.has_biases
        else tr("{count} rows of W′", count=count)
    )
    return _draw_negative_sampling(tr("true word")), (tr("true word or noise?"), rows)


def _draw_full_softmax() -> list[str]:
    lengths = [18, 34, 10, 52, 128, 26, 12, 44, 8]
    return [
        f'<rect x="276" y="{_CENTER_Y + 11 * (row - 4) - 4}" width="{length}" height="8" '
        f'fill="{ORANGE if length == max(lengths) else GREY}"/>'
        for row, length in enumerate(lengths)
    ]


def _draw_negative_sampling(positive_label: str) -> list[str]:
    answers = [
        (tr("{truth}: yes", truth=positive_label), ORANGE),
        (tr("noise: no"), GREY),
        (tr("noise: no"), GREY),
    ]
    return [
        _draw_line(272, _CENTER_Y, 288, y) + _draw_word(349, y, text, colour, width=122)
        for (text, colour), y in zip(
            answers, (_CENTER_Y, _CENTER_Y - 30, _CENTER_Y + 30), strict=True
        )
    ]


def _draw_tree() -> list[str]:
    path = [(276, _CENTER_Y), (320, 32), (364, 44), (408, _CENTER_Y)]
    others = [(0, 320, 84), (1, 364, 12), (2, 408, 30), (4, 364, 72), (4, 364, 98)]
    nodes = path + [(x, y) for _, x, y in others]
    return [
        *(_draw_line(*nodes[parent], x, y) for parent, x, y in others),
        *(_draw_line(*path[step], *path[step + 1], ORANGE, 3) for step in range(3)),
        *(
            f'<circle cx="{x}" cy="{y}" r="6" fill="{ORANGE if (x, y) in path else GREY}"/>'
            for x, y in nodes
        ),
    ]


def _assign_y_positions(words: list[str]) -> list[tuple[str, float]]:
    return [(word, _CENTER_Y + 27 * (row - (len(words) - 1) / 2)) for row, word in enumerate(words)]


def _draw_line(
    x1: float, y1: float, x2: float, y2: float, colour: str = GREY, width: int = 1
) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-width="{width}"/>'


def _draw_word(x: float, y: float, text: str, colour: str, width: int = 60) -> str:
    return (
        f'<rect x="{x - width / 2}" y="{y - 11}" width="{width}" height="22" rx="5" '
        f'fill="{colour}" fill-opacity="0.18" stroke="{colour}"/>'
        f'<text x="{x}" y="{y + 4}">{text}</text>'
    )


def _draw_vector(x: float, y: float) -> str:
    shades = [0.25 + 0.15 * ((cell * 3 + int(y)) % 5) for cell in range(4)]
    return "".join(
        f'<rect x="{x + 12 * cell}" y="{y - 7}" width="11" height="14" fill="{BLUE}" '
        f'fill-opacity="{shade:.2f}"/>'
        for cell, shade in enumerate(shades)
    )


def _draw_caption(x: float, first: str, second: str) -> str:
    return (
        f'<text x="{x}" y="127">{first}</text><text x="{x}" y="143" opacity="0.7">{second}</text>'
    )
