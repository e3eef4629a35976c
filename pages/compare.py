"""The Compare page: saved runs, parameter sweeps and differences between document groups."""

from pages.components.frame import render_heading, render_view_picker
from pages.components.text import report_errors
from pages.language import N_, tr
from pages.views.compare import differences, saved, sweep

VIEWS = {
    "runs": (N_("Runs"), saved.render_view),
    "sweep": (N_("Sweep"), sweep.render_view),
    "differences": (N_("Differences"), differences.render_view),
}

with report_errors():
    render_view_picker(render_heading(tr("Compare")), "compare", VIEWS)()
