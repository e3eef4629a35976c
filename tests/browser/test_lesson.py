"""The network animation, in the app and as exported HTML, and the Huffman tree."""

import math
import re

import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    enter_text,
    get_button,
    go_to_page,
    open_url,
    select_option,
)
from tests.teaching.test_by_hand import MANY_WORDS
from w2v_core import TrainConfig
from w2v_core.cli import main
from w2v_core.common.config.variants import MODELS
from w2v_core.teaching import export
from w2v_core.teaching.lesson import (
    DEFAULT_LESSON_SETTINGS,
    DEFAULT_SENTENCES,
    create_untrained_lesson,
)

# Hover over every value in the diagram, and read the resulting caption.
HOVER_ALL_SCRIPT = """({ player }) => player.hitAreas.flatMap((area) => [...Array(area.columns).keys()].map((n) => {
  const middle = new DOMPoint(area.x + area.width * (n + 0.5) / area.columns, area.y + area.height / 2);
  const { x, y } = middle.matrixTransform(player.networkSvg.getScreenCTM());
  player.networkSvg.dispatchEvent(new PointerEvent("pointermove", { clientX: x, clientY: y }));
  const read = (kind) => player.caption.querySelector(kind)?.textContent;
  return [player.cursor.area.table, read(".sum"), read(".value")];
}))"""  # noqa: E501
VARIANTS = [
    *({"architecture": a, "output_layer": layer} for a, layer in MODELS),
    {"optimizer": "adam"},
    {"output_layer": "negative", "word_order": True},
    {"architecture": "skipgram", "output_layer": "negative", "subwords": "3"},
    {"text": MANY_WORDS},
    {"text": MANY_WORDS, "output_layer": "hierarchical"},
]


@pytest.fixture
def offline(browser):
    errors = []
    with browser.new_context(offline=True, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


@pytest.fixture
def short_recordings(monkeypatch):
    monkeypatch.setattr(export, "_LAST_STEP", 40)


def build_lesson(text=DEFAULT_SENTENCES, **settings):
    return create_untrained_lesson(text, TrainConfig(**DEFAULT_LESSON_SETTINGS | settings))


def evaluate_formula(formula):
    python = formula.translate(str.maketrans("×÷−", "*/-"))
    return eval(python, {"exp": math.exp, "ln": math.log})  # no corpus text reaches eval


def get_displayed_step(page):
    return int(re.search(r"[\d,]+", page.locator(".count").inner_text())[0].replace(",", ""))


def test_displayed_formulas_match_displayed_values(offline, tmp_path, short_recordings):
    lessons = [build_lesson(**variant) for variant in VARIANTS]
    (tmp_path / "all.html").write_bytes(export.render_lesson_html(lessons, "en"))
    offline.goto((tmp_path / "all.html").as_uri())
    for index, variant in enumerate(VARIANTS):
        offline.get_by_label("Model").select_option(index=index)
        get_button(offline, "Start again").click()
        offline.locator(".lesson").evaluate("(e) => { e.player.target = { step: 35, stage: 0 }; }")
        get_button(offline, "One stage on").evaluate(
            "(on) => Array(10).fill().map(() => on.click())"
        )
        assert get_displayed_step(offline) == 38
        checked = set()
        for stage in "Predict", "Update":
            get_button(offline, stage).click()
            for table, formula, value in offline.locator(".lesson").evaluate(HOVER_ALL_SCRIPT):
                if formula:
                    expected = pytest.approx(evaluate_formula(value), rel=3e-3, abs=3e-4)
                    assert evaluate_formula(formula) == expected, (variant, table, formula)
                    checked.add(table)
        assert checked == {"h", "s", "p", "L", "e", "dh", "dW", "dU"}, variant


@pytest.mark.parametrize(
    ("language", "word", "play"), [("en", "cat", "Play"), ("zh", "小猫", "播放")]
)
def test_lesson_command_exports_offline_player(
    offline, tmp_path, short_recordings, language, word, play
):
    main(["lesson", str(tmp_path / "lesson.html"), "--language", language])
    offline.goto((tmp_path / "lesson.html").as_uri())
    expect(offline.locator(".sentence")).to_contain_text(word)
    expect(offline.locator("option")).to_have_count(6)
    get_button(offline, play).click()
    offline.locator(".controls input").fill("4")
    expect(offline.locator(".error")).to_be_visible()
    assert get_displayed_step(offline) == 41


def test_large_lesson_is_truncated_to_3_megabytes():
    assert 2e6 < len(export.render_lesson_html([build_lesson(dim=300)], "en")) < 3e6


def test_tables_show_all_columns_and_cost_tracks_slider(offline, tmp_path, short_recordings):
    lesson = build_lesson(architecture="skipgram-pooled", output_layer="negative", dim=20)
    (tmp_path / "one.html").write_bytes(export.render_lesson_html([lesson], "en"))
    offline.goto((tmp_path / "one.html").as_uri())
    get_button(offline, "Tables").click()
    expect(offline.locator("table tr").first.locator("th")).to_have_count(12)
    get_button(offline, "Predict").click()
    expect(offline.locator("caption")).to_have_text(["Negative sampling", "h", "W′", "a", "u"])
    expect(offline.locator("table").nth(2).locator("[scope=col]")).to_have_count(20)
    get_button(offline, "Cost").click()
    offline.locator(".drawer input").press("End")
    expect(offline.locator(".costs b")).to_have_text(["240", "780", "60,000,000", "240"])


def test_lesson_steps_by_stage_retains_example_and_is_unbounded(page, address):
    open_url(page, f"{address}/lesson?step=5&stage=predict")
    expect(page.get_by_text("Step 6, epoch 1")).to_be_visible()
    get_button(page, "Formula").click()
    expect(page.locator(".drawer")).to_contain_text("p = np.exp(s) / np.exp(s).sum()")
    expect(page.locator(".sentence .out")).to_contain_text("meat")

    select_option(page, "Output layer", "Hierarchical softmax")
    expect(page.locator(".caption")).to_contain_text("on the path to “meat”")
    expect(page.locator(".network .leaf.lit")).to_have_count(1)
    select_option(page, "Architecture", re.compile("^Skip-gram"))
    expect(page.locator(".sentence .in")).to_contain_text("meat")

    page.locator(".controls input").press("End")
    page.wait_for_function(
        "(lesson) => lesson.player.frame.step > 2_100", arg=get_lesson_element(page)
    )
    get_button(page, "Pause").click()
    get_button(page, "Window").click()
    step = get_displayed_step(page)
    get_button(page, "One stage back").click()
    page.wait_for_url(f"**step={step - 2}&stage=update*")
    assert get_displayed_step(page) == step - 1


def test_divergence_is_reported_and_ends_recording(page, address):
    open_url(page, f"{address}/lesson?lr=5")
    page.locator(".controls input").press("End")
    expect(page.locator(".error")).to_contain_text("has diverged")
    assert get_displayed_step(page) > 1
    get_button(page, "Start again").click()
    expect(page.locator(".caption")).to_contain_text("CBOW predicts")
    assert export.render_lesson_html([build_lesson(lr=5.0)], "en")


def test_distant_step_shows_progress_and_position_survives_navigation(page, address):
    page.goto(f"{address}/lesson?step=99999999")  # the app is never idle while it seeks
    expect(page.locator(".caption")).to_contain_text("up to step 100,000,000")
    get_button(page, "Pause").click()
    page.wait_for_url(f"**step={(step := get_displayed_step(page)) - 1}&*")
    go_to_page(page, "Corpus")
    go_to_page(page, "How it works")
    expect(page.locator(".count")).to_contain_text(f"Step {step:,},")


def get_lesson_element(page):
    return page.locator(".lesson").element_handle()


def test_keyboard_focus_on_value_highlights_sources(page, address):
    open_url(page, f"{address}/lesson?stage=look-up")
    get_button(page, "Cost").focus()
    page.keyboard.press("Tab")
    expect(page.locator(".caption")).to_contain_text("h[1] = (")
    expect(page.locator(".source")).to_have_count(3)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".caption")).to_contain_text("h[2] = (")


def test_trained_run_lesson_shows_matrix_shape_and_exports(page, address, add_run, world):
    open_url(page, f"{address}/lesson?lesson=this-run&stage=error&run={add_run(world, dim=30)}")
    expect(page.locator(".network")).to_contain_text(f"{len(world.vocabulary)} × 30")
    assert save_lesson(page).startswith(b"<!doctype html>")


def save_lesson(page):
    get_button(page, "Save").click()
    expect(button := get_button(page, "Download the lesson")).to_be_visible()
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_save_delivers_every_model_while_lesson_plays(page, address, offline, tmp_path):
    open_url(page, f"{address}/lesson?output_layer=hierarchical")
    expect(get_button(page, "Pause")).to_be_visible()
    (path := tmp_path / "saved.html").write_bytes(save_lesson(page))
    offline.goto(path.as_uri())
    expect(offline.locator("option")).to_have_count(6)
    expect(offline.locator("option").first).to_have_text("CBOW · Hierarchical softmax")


def test_tree_zooms_and_hierarchical_model_predicts(page, address, add_run, world):
    open_url(page, f"{address}/tree?word=paris&run={add_run(world)}")
    bits = page.locator(".tree .probability")
    code = page.get_by_text("The code of paris").locator("code").inner_text()
    expect(bits).to_have_text([*code])
    page.locator(".node.lit").nth(2).click()
    expect(bits).to_have_text([*code[2:]])
    page.locator(".node.lit").first.click()
    expect(bits).to_have_text([*code[1:]])
    page.get_by_role("slider").press("Home")
    expect(bits).to_have_count(len(code))

    click_button(page, "Train hierarchical softmax")
    enter_text(page, "context", "the capital of france")
    expect(page.locator(".flow").first).to_be_attached()
    probability_text = (
        page.get_by_text("the product along its path").locator("strong").last.inner_text()
    )
    tooltip = page.locator(".leaf.lit title")
    assert float(tooltip.text_content().split("p = ")[1]) == pytest.approx(
        float(probability_text), rel=0.01
    )
