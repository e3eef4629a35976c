"""A finished map for use outside the app: displayed in a notebook, or saved to a file."""

import html
import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from w2v_core.analysis.maps import worker
from w2v_core.analysis.maps.export import render_map_csv, render_map_html
from w2v_core.analysis.maps.layout import Layout, build_layout
from w2v_core.analysis.maps.methods import MAX_MAP_WORDS, MIN_MAP_WORDS, PREVIEW_METHOD, MapConfig
from w2v_core.analysis.maps.regions import DEFAULT_REGION_COUNT
from w2v_core.analysis.maps.scene import build_caption
from w2v_core.common.atomic import write_atomically
from w2v_core.common.errors import ExplorerError
from w2v_core.common.processes import WorkerProcess
from w2v_core.common.progress import OnProgress
from w2v_core.embeddings.vectors import Vectors

DEFAULT_TITLE = "Word vectors"  # not a file name, which may be private
_HEIGHT_PIXELS = 620


@dataclass(frozen=True, eq=False)
class WordMap:
    layout: Layout
    title: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_vectors(
        cls,
        vectors: Vectors,
        word_count: int,
        method: str,
        seed: int,
        on_progress: OnProgress | None = None,
    ) -> "WordMap":
        """Lay out the `word_count` most frequent words of `vectors` in a child process.

        With `on_progress` it runs in this process instead, which must not have imported torch.
        """
        if not 1 <= word_count <= MAX_MAP_WORDS:
            raise ExplorerError(
                "A map has from 1 to {most:,} words, not {words:,}.",
                most=MAX_MAP_WORDS,
                words=word_count,
            )
        config, rows = (
            MapConfig(method=method, map_seed=seed),
            np.arange(min(word_count, len(vectors))),
        )
        if len(rows) < MIN_MAP_WORDS:
            config = MapConfig(method=PREVIEW_METHOD)
        if on_progress:
            points = worker.compute_layout(vectors.unit_matrix[rows], config, None, on_progress)
        else:
            with closing(WorkerProcess()) as process:
                points = process.call(
                    worker.run_task, worker.compute_layout, vectors.unit_matrix[rows], config
                )
        return cls(
            build_layout(vectors, rows, points, config),
            DEFAULT_TITLE,
            config.get_effective_settings(),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `path` as a web page (.html), or as a table (.csv) of word, x, y and region."""
        is_table = is_table_path(path := Path(path))
        regions = self.layout.get_regions(DEFAULT_REGION_COUNT)
        with write_atomically(path) as file:
            file.write(render_map_csv(self.layout, regions) if is_table else self._render_page())

    def __repr__(self) -> str:
        return " ".join(build_caption(self.layout, self.title))

    def _repr_html_(self) -> str:
        page, style = (
            html.escape(self._render_page().decode()),
            f"width:100%;height:{_HEIGHT_PIXELS}px;border:0",
        )
        sandbox = "allow-scripts allow-downloads"
        return f'<iframe sandbox="{sandbox}" style="{style}" srcdoc="{page}"></iframe>'

    def _render_page(self) -> bytes:
        regions = self.layout.get_regions(DEFAULT_REGION_COUNT)
        return render_map_html(self.layout, regions, self.title, self.settings)


def is_table_path(path: Path) -> bool:
    """Return True if `path` ends in .csv and False for .html. Raise for any other suffix."""
    if path.suffix.lower() not in (".html", ".htm", ".csv"):
        raise ExplorerError("{path} must end in .html or .csv.", path=path)
    return path.suffix.lower() == ".csv"
