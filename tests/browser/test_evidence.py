"""Navigation from a neighbour to the corpus sentences that support it."""

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    open_url,
)
from tests.helpers import build_corpus


def test_neighbour_quotations_escape_markup(page, address, add_run):
    rows = (f"=who{n % 2}<x>,The cat <y>{n}</y> purrs. The kitten purrs." for n in range(40))
    run = add_run(build_corpus("<z>.csv", "\n".join(["by,text", *rows])), aim="classic")
    open_url(page, f"{address}/queries?run={run}&query=purrs")
    page.get_by_role("button", name="Quotations: cat").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("The cat <y>0</y> purrs. — <z>.csv, row 1")
    click_button(page, "Later")
    expect(dialog.locator("b").first).to_have_text("cat")
    expect(dialog).to_contain_text("row 7")
    with page.expect_download() as download:
        dialog.get_by_role("button", name="CSV").click()
    assert "row 1\",The cat <y>0</y> purrs.,'=who0<x>" in download.value.path().read_text("utf-8")
