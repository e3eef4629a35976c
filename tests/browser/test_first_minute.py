"""First use with an empty workspace: in English, in Chinese, and on a phone."""

import re

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    emulate_chinese_locale,
    emulate_phone,
    enter_text,
    get_input,
    get_ranked_words,
    open_map,
    open_url,
    select_view,
    wait_for_rerun,
)


def find_visible_english(page):
    text = "".join(page.get_by_test_id(part).inner_text() for part in ("stSidebar", "stMain"))
    return re.findall(r"[A-Za-z]{2,} [a-z]{2,}", text)


def test_chinese_locale_trains_sample_and_links_all_pages(page, address, workspace):
    assert workspace.list_runs() == []  # so this test is the first of its module
    with emulate_chinese_locale(page):
        open_url(page, address)
    click_button(page, "用示例文本训练，看它学习")
    page.get_by_text("拖动一个滑块").wait_for()
    page.get_by_role("slider", name="快照").press("Home")
    page.get_by_text("起点：随机初始化").wait_for()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("小世界")
    assert find_visible_english(page) == []

    for title in (
        "词图",
        "查询",
        "工作原理",
        "学到了什么",
        "哈夫曼树",
        "word2vec 与 BERT",
        "评测",
        "对比",
        "语料",
        "训练",
    ):
        page.locator(".st-key-next_step a").click()
        page.get_by_role("heading", name=title, exact=True).wait_for()
        wait_for_rerun(page)
        assert find_visible_english(page) == [] or title == "工作原理"  # which shows code
        if title == "查询":
            expect(get_ranked_words(page, "answers").first).to_have_text("王后")


def test_language_switch_preserves_state_and_persists_in_url(page, address, add_run, world):
    run = add_run(world, epochs=2)
    open_url(page, f"{address}/queries?run={run}&queries=pair&first=zzz")
    page.get_by_text("was never seen in the text").wait_for()
    select_view(page, "中文")
    page.get_by_text("“zzz”从未在文本中出现。").wait_for()
    enter_text(page, "first", "paris")
    page.get_by_text("余弦相似度").first.wait_for()
    expect(page).to_have_url(re.compile("lang=zh.*queries=pair"))
    page.reload()
    expect(get_input(page, "first")).to_have_value("paris")
    expect(page.locator("html")).to_have_attribute("lang", "zh")


def test_language_switch_preserves_closed_popover_values(page, address):
    open_url(page, f"{address}/corpus?text=sample:world-zh&chinese=characters")
    click_button(page, "Options")
    page.keyboard.press("Escape")
    select_view(page, "中文")
    page.get_by_text("词元数").first.wait_for()
    select_view(page, "词汇表")
    expect(page).to_have_url(re.compile("chinese=characters"))
    select_view(page, "English")
    page.get_by_role("heading", name="Corpus", exact=True).wait_for()
    expect(page).to_have_url(re.compile("chinese=characters"))


def test_tree_fits_phone_viewport(page, address, add_run, world):
    with emulate_phone(page):
        open_url(page, f"{address}/tree?run={add_run(world, epochs=2)}")
        page.wait_for_function(
            "(tree) => tree.querySelector('.icicle')?.getBBox().width > 200",
            arg=page.locator(".tree").element_handle(),
        )
        main = page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth - main.clientWidth") == 0


def test_validation_error_is_shown_inside_popover(page, address, add_run, world):
    open_map(page, address, run=add_run(world, epochs=2))
    click_button(page, "Settings")
    page.get_by_label("First component", exact=True).fill("0")
    page.keyboard.press("Enter")
    expect(
        page.get_by_test_id("stPopoverBody").get_by_text("must be an integer")
    ).to_be_in_viewport()
