"""Helpers that start the app and operate it through Playwright."""

import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from tests.browser.checks import BROWSER_TIMEOUT_MS, expect

ROOT = Path(__file__).parents[2]
MAIN_SCRIPT = "from w2v_core.cli import main; main()"
_KEY = re.compile(r"[a-z]\w*", re.ASCII)  # labels are capitalized
_IDLE_SCRIPT = Path(__file__).with_name("idle.js").read_text(encoding="utf-8")


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve_app(
    home, *options, program=(sys.executable, "-c", MAIN_SCRIPT), working_directory=ROOT, port=None
):
    """Start the `serve` command with the workspace `home`, and yield its address."""
    command = [*program, "serve", "--address=localhost", *options]
    with run_server(command, home, working_directory, port=port) as address:
        yield address


def serve_test_app(home, *options, **server_options):
    """Start app_server.py with Streamlit's `options`. It costs less than `serve_app`."""
    command = [sys.executable, "-m", "tests.browser.app_server", *options]
    return run_server(command, home, **server_options)


@contextmanager
def run_server(command, home, working_directory=ROOT, base_path="", stderr=None, port=None):
    """Start Streamlit with `command`, and yield its address, under a `base_path` such as /words."""
    port = port or find_free_port()
    variables = {
        "W2V_EXPLORER_HOME": str(home),
        "STREAMLIT_SERVER_PORT": str(port),
        "STREAMLIT_SERVER_BASE_URL_PATH": base_path,
        "STREAMLIT_SERVER_HEADLESS": "true",
    }
    server = subprocess.Popen(
        command, cwd=working_directory, env=os.environ | variables, stderr=stderr
    )
    address = f"http://localhost:{port}{base_path}"
    proxyless_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(600):
            assert server.poll() is None, "the server exited"
            with suppress(OSError), proxyless_opener.open(f"{address}/_stcore/health", timeout=5):
                break
            time.sleep(0.2)
        yield address
    finally:
        server.terminate()
        try:
            server.wait(30)
        finally:
            server.kill()


def wait_for_rerun(page):
    """Wait until the last action's upload and rerun have ended, and its components are mounted."""
    page.evaluate(_IDLE_SCRIPT, BROWSER_TIMEOUT_MS)


def open_url(page, url):
    page.goto(url)
    wait_for_rerun(page)


def wait_for_condition(page, condition):
    """Poll `condition`, which is external to `page`, while Playwright's event handlers run."""
    deadline = time.monotonic() + BROWSER_TIMEOUT_MS / 1000
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def go_to_page(page, title):
    page.get_by_test_id("stSidebarNavLink").filter(has_text=title).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()
    wait_for_rerun(page)


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def get_widget(page, key):
    return page.locator(f".st-key-{key}")


def get_input(page, name):
    """Return the input whose key or label is `name`."""
    if _KEY.fullmatch(name):
        return get_widget(page, name).locator("input, textarea")
    return page.get_by_label(name, exact=True)


def enter_text(page, label, text):
    """Type `text` and Enter into the input `label`, which may also be a key."""
    text_input = get_input(page, label)
    text_input.fill(text)
    text_input.press("Enter")
    wait_for_rerun(page)


def select_option(page, label, option):
    """Select `option` in the combobox `label`, which may also be a key."""
    is_key = isinstance(label, str) and _KEY.fullmatch(label)
    (get_input(page, label) if is_key else page.get_by_role("combobox", name=label)).click()
    page.get_by_role("option", name=option).click()
    wait_for_rerun(page)


def drag_slider(page, label, value):
    """Drag the Train page's slider `label` to `value`. The caller calls `page.mouse.up()`."""
    slider = page.get_by_role("slider", name=label)
    track, last_stop = slider.bounding_box(), int(slider.get_attribute("max"))

    def move_to_stop(stop):
        x = track["x"] + 8 + (track["width"] - 16) * stop / last_stop  # the thumb is 16 wide
        page.mouse.move(x, track["y"] + track["height"] / 2)

    move_to_stop(int(slider.input_value()))
    page.mouse.down()
    for stop in range(last_stop + 1):
        move_to_stop(stop)
        if slider.get_attribute("aria-valuetext") == str(value):
            return
    raise AssertionError(f"{label} has no stop at {value}")


def type_setting(page, name, value):
    text_box = page.locator(f"[data-setting={name}]").get_by_role("textbox")
    text_box.fill(str(value))
    text_box.press("Enter")


def select_preset(page, name):
    page.locator("[data-setting=preset] select").select_option(name)


def evaluate_training_view(page, expression):
    return page.locator(".training-view").evaluate(f"({{ view }}) => {expression}")


def upload_corpus(page, name, data):
    go_to_page(page, "Corpus")
    select_view(page, "Upload")
    set_input_file(page, name, data)


def set_input_file(page, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    wait_for_rerun(page)  # which may replace the uploader
    page.locator("input[type=file]").set_input_files(file)
    wait_for_rerun(page)


def import_file(page, name, data):
    wait_for_rerun(page)
    page.get_by_test_id("stSidebar").get_by_role("button", name="Import").last.click()
    wait_for_rerun(page)
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    wait_for_rerun(page)
    get_button(page, "Open the file").click()
    wait_for_rerun(page)


def get_chart_expression(name):
    """Return a JavaScript expression for the element of chart `name`."""
    return f"document.querySelector('[data-chart={name}]')"


def wait_for_points(page, more_than):
    """Wait until the loss curve has over `more_than` points, and return its length."""
    length = "view.data.run?.chart.runs[0]?.loss.epoch.length"
    element = page.locator(".training-view").element_handle()
    page.wait_for_function(f"({{ view }}) => {length} > {more_than}", arg=element)
    return evaluate_training_view(page, length)


def click_point(page, name, trace, index):
    """Click point `index` of `trace` in chart `name` with the mouse."""
    x, y = page.evaluate(
        f"""() => {{
            const chart = {get_chart_expression(name)}, box = chart.getBoundingClientRect();
            const {{xaxis, yaxis}} = chart._fullLayout, {{x, y}} = chart.data.at({trace});
            return [box.left + xaxis._offset + xaxis.l2p(x[{index}]),
                    box.top + yaxis._offset + yaxis.l2p(y[{index}])];
        }}"""
    )
    page.mouse.move(x, y)
    page.wait_for_function(f"{get_chart_expression(name)}._hoverdata?.length")
    page.mouse.click(x, y)
    wait_for_rerun(page)


def evaluate_map_viewer(page, expression):
    """Evaluate `expression` on the map viewer, once it has no pending frame."""
    viewer = "document.querySelector('.word-map')"
    page.wait_for_function(f"{viewer}?.viewer?.labels && !{viewer}.viewer.frameRequest")
    return page.evaluate(
        f"(({{ scene, camera, positions, labels }}) => {expression})({viewer}.viewer)"
    )


def to_window_coordinates(page, x, y):
    """Convert (`x`, `y`) from map coordinates to window coordinates."""
    box = page.locator(".word-map .surface").bounding_box()
    return box["x"] + x, box["y"] + y


def get_map_labels(page, kind):
    return page.locator(f".word-map .{kind} .name")


def get_highlighted_words(page):
    """Return the neighbours and arrow endpoints that the map highlights."""
    return evaluate_map_viewer(
        page, "[...scene.near, ...scene.arrows.flat()].map((i) => scene.words[i])"
    )


def get_ranked_words(page, name):
    """Return a locator for the words of the ranked list `name`."""
    return page.locator(f".st-key-{name}_list .word")


def select_view(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    wait_for_rerun(page)


def click_button(page, name):
    """Click the last button whose label contains `name`, which allows for a leading icon."""
    page.get_by_role("button", name=name).last.click()
    wait_for_rerun(page)


def click_train(page):
    get_widget(page, "train").locator("button:visible").click()
    wait_for_rerun(page)


def toggle_pause(page):
    get_widget(page, "pause").locator("button:visible").click()
    wait_for_rerun(page)


def stop_training(page):
    page.get_by_test_id("stMain").get_by_role("button", name="Stop", exact=True).click()


def expect_training_status(page, text):
    expect(page.locator(".training-view .status")).to_contain_text(text)


def train_sample(page, title):
    go_to_page(page, "Corpus")
    select_view(page, "Sample")
    select_option(page, "sample", title)
    go_to_page(page, "Train")
    click_train(page)


@contextmanager
def emulate_phone(page):
    """Give `page` a phone's screen and touch input. A new context would load more slowly."""
    desktop_size, session = page.viewport_size, page.context.new_cdp_session(page)
    page.set_viewport_size({"width": 390, "height": 844})
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    try:
        yield
    finally:
        session.send("Emulation.setTouchEmulationEnabled", {"enabled": False})
        session.detach()
        page.set_viewport_size(desktop_size)


def emulate_chinese_locale(page):
    """Return a context in which `page` loads as in a Chinese browser."""
    return page.add_init_script("Object.defineProperty(navigator, 'language', { value: 'zh-CN' })")


def open_map(page, address, **query_params):
    open_url(page, f"{address}/map?{urlencode({'method': 'pca', **query_params})}")
    page.get_by_text("stay its nearest here").wait_for()
    wait_for_rerun(page)
