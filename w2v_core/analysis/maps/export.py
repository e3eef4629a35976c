"""Export of a map as self-contained HTML or as CSV."""

import json
from collections.abc import Mapping, Sequence
from string import Template
from typing import Any

from w2v_core.analysis.evidence.quotations import quote_first_occurrences
from w2v_core.analysis.maps.colourings import colour_by_region
from w2v_core.analysis.maps.layout import Layout
from w2v_core.analysis.maps.regions import Regions
from w2v_core.analysis.maps.scene import Highlights, build_caption, build_scene
from w2v_core.analysis.maps.viewer import VIEWER_STYLE
from w2v_core.analysis.stability import SplitHalfEmbeddings
from w2v_core.common.javascript import bundle_modules
from w2v_core.common.spreadsheet import to_csv
from w2v_core.corpus.corpus import Corpus

_PRIVATE_SETTINGS = ("words", "stop_words", "column")  # may contain text that is not on the map


def render_map_html(
    layout: Layout,
    regions: Regions,
    title: str,
    settings: Mapping[str, Any],
    quotation_corpus: Corpus | None = None,
    split_halves: SplitHalfEmbeddings | None = None,
    links: Sequence[tuple[int, int]] = (),
    map_words_only: bool = False,
    aliases: Mapping[str, Sequence[str]] | None = None,
) -> bytes:
    """Render `layout` as HTML, with each word's count and neighbours.

    Sentences are included only from `quotation_corpus`. The search box also matches `aliases`.
    """
    vectors = layout.vectors
    neighbours = layout.compute_neighbours(split_halves, map_words_only)
    rows = list(dict.fromkeys([*layout.rows.tolist(), *neighbours.rows.ravel().tolist()]))
    index = {row: position for position, row in enumerate(rows)}
    public_settings = {
        n: v for n, v in settings.items() if v is not None and n not in _PRIVATE_SETTINGS
    }
    caption = " ".join(build_caption(layout, title, bool(links)))
    data = {
        "title": title,
        "settings": "; ".join(f"{name} = {value}" for name, value in public_settings.items()),
        "scene": build_scene(
            layout, regions, colour_by_region(regions), Highlights(links=links), caption
        ),
        "alone": map_words_only,
        "names": [vectors.words[row] for row in rows],
        "aliases": [(aliases or {}).get(word, ()) for word in layout.words] if aliases else None,
        "counts": vectors.counts and [vectors.counts[row] for row in rows],
        "rare": [] if split_halves else (~vectors.is_reliable[rows]).astype(int).tolist(),
        "neighbours": [
            [index[row] for row in neighbour_rows] for neighbour_rows in neighbours.rows.tolist()
        ],
        "cosines": neighbours.cosines.astype(float).round(3).tolist(),
        "levels": None
        if neighbours.stability_levels is None
        else neighbours.stability_levels.tolist(),
    }
    if quotation_corpus:
        corpus_rows = [
            row for row in layout.rows.tolist() if row < len(quotation_corpus.vocabulary)
        ]
        quotations = dict(
            zip(corpus_rows, quote_first_occurrences(quotation_corpus, corpus_rows), strict=True)
        )
        data["sentences"] = [
            [quotations[row].text, quotations[row].source] if row in quotations else None
            for row in layout.rows.tolist()
        ]
    # Escape "<", so that no word can close the script element or open a comment.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(VIEWER_STYLE.with_name("page.html").read_text(encoding="utf-8")).substitute(
        style=VIEWER_STYLE.read_text(encoding="utf-8"),
        script=bundle_modules(VIEWER_STYLE.with_name("page.js")),
        data=text,
    )
    return page.encode(errors="replace")


def render_map_csv(layout: Layout, regions: Regions) -> bytes:
    records = zip(layout.words, layout.points.tolist(), regions.word_regions.tolist(), strict=True)
    rows = (
        [word, *(round(v, 6) for v in point), regions.get_label(r)] for word, point, r in records
    )
    return to_csv(["word", *"xyz"[: layout.points.shape[1]], "region"], rows)
