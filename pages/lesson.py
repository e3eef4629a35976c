"""The How it works page: an animation of the network's training steps, with actual values."""

from pages.components.frame import render_heading, render_view_picker
from pages.components.text import report_errors
from pages.language import N_, tr
from pages.views.lesson import sources
from pages.views.lesson.player import render_player

SOURCES = {
    "from-scratch": (N_("From scratch"), sources.build_untrained_lesson),
    "this-run": (N_("This run"), sources.build_run_lesson),
}

header = render_heading(tr("How it works"))
with report_errors():
    render_player(render_view_picker(header, "lesson", SOURCES)(header))
