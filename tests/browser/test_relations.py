from tests.browser.checks import expect
from tests.browser.driving import click_button, enter_text, get_ranked_words, open_url, select_view


def test_relation_is_drawn_applied_and_restored_from_url(page, address, add_run, world):
    open_url(page, f"{address}/queries?run={add_run(world, aim='classic')}")
    select_view(page, "Relations")
    click_button(page, "Male and female")
    enter_text(page, "Add the mean offset to", "actor")
    for _ in range(2):
        expect(get_ranked_words(page, "applied").first).to_have_text("actress")
        labels = page.locator("[data-chart=relation] .annotation-text")
        expect(labels.filter(has_text="actress")).to_be_visible()
        expect(labels.filter(has_text="sister")).to_be_visible()
        open_url(page, page.url)
