"""The Names view of the Corpus page."""

from tests.helpers import build_corpus
from tests.pages.app_tab import AppTab


def test_names_view_selects_people_and_not_places(user, add_run):
    text = "Then Margaret lived in Milton, and dear Edith stayed at Corfu with Henry.\n" * 20
    add_run(build_corpus("story.txt", text))
    digest = user.workspace.list_runs()[0].corpus
    tab = AppTab(f"corpus?corpus=names&text={digest}").wait_for_text("These are proposals")
    selected = {
        name: tab.get_widget(name, "button_group").value
        for name in ("Margaret", "Edith", "Milton", "Corfu")
    }
    assert selected == {"Margaret": ["Margaret"], "Edith": ["Edith"], "Milton": [], "Corfu": []}
