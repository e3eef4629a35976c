"""The Huffman tree page: a word's path, the construction of the tree and its code lengths."""

from pages.components.frame import render_heading, render_view_picker
from pages.components.runs import require_model, require_run
from pages.language import N_, tr
from pages.views.tree import browse, construction, lengths

VIEWS = {
    "browse": (N_("Browse"), browse.render_view),
    "construction": (N_("Construction"), construction.render_view),
    "code-lengths": (N_("Code lengths"), lengths.render_view),
}

header = render_heading(tr("Huffman tree"))
loaded_run = require_run()
model = require_model(loaded_run, tr("The tree is built from word counts"), needs_network=False)
render_view = render_view_picker(header, "tree", VIEWS)
render_view(loaded_run, model)
