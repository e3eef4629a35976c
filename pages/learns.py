"""The What it learns page: from co-occurrence counts to the matrices that training produces."""

from pages.components.frame import render_heading, render_view_picker
from pages.components.text import report_errors
from pages.language import N_, tr
from pages.views.learns import counts, directions, factorization

VIEWS = {
    "counts": (N_("1. Counts to vectors"), counts.render_view),
    "factorization": (N_("2. Skip-gram factorises PMI"), factorization.render_view),
    "directions": (N_("3. Directions appear"), directions.render_view),
}

render_view = render_view_picker(render_heading(tr("What it learns")), "learns", VIEWS)
with report_errors():
    render_view()
