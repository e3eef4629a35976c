"""The page that compares word2vec and BERT: their predictions, objectives and embeddings."""

from pages.components.frame import render_heading, render_view_picker
from pages.components.runs import require_run
from pages.components.text import report_errors
from pages.language import N_, tr
from pages.views.blank import comparison, usages

VIEWS = {
    "guesses": (N_("Fill the blank"), comparison.render_guesses),
    "what-each-learns-from": (N_("Training objective"), comparison.render_training_signal),
    "usages": (N_("Usage clusters"), usages.render_view),
}

header = render_heading(tr("word2vec and BERT"))
loaded_run = require_run()
render_view = render_view_picker(header, "blank", VIEWS)
with report_errors():
    render_view(loaded_run)
