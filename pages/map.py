"""The Map page: a 2D or 3D projection of the embeddings."""

from pages.components.frame import render_heading
from pages.components.runs import require_run
from pages.language import tr
from pages.views.map import words

header = render_heading(tr("Map"))
words.render_view(require_run(), header)
