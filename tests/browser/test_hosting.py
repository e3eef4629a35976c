"""Plain `streamlit run app.py`, on every interface and at a sub-path."""

from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    evaluate_map_viewer,
    go_to_page,
    import_file,
    open_url,
    serve_test_app,
    upload_corpus,
)
from tests.browser.proxy import serve_proxy
from w2v_core import Vectors
from w2v_core.workspace.runs.workspace import Workspace

EPHEMERAL_WARNING = "Your runs will be lost"
VECTORS = b"3 2\ncat 1 0\ndog 0.9 0.1\nsky 0 1\n"


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "errors.txt"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture(scope="module")
def address(browser, workspace, add_run, world, log):
    add_run(world, epochs=1)  # the owner's run, hidden from visitors
    with (
        log.open("w") as file,
        serve_test_app(
            workspace.home, "--server.address=0.0.0.0", base_path="/words", stderr=file
        ) as url,
    ):
        yield url


def import_vectors(page):
    import_file(page, "pets.txt", VECTORS)
    expect(page.get_by_text("Imported vectors, from pets.txt")).to_be_visible()


def expect_no_runs(page, address):
    open_url(page, f"{address}/queries")
    expect(page.get_by_text("There are no embeddings yet")).to_be_visible()


def test_browsers_are_visitors_and_owner_notice_is_logged(page, address, workspace, log):
    expect_no_runs(page, address)
    assert page.get_by_text(EPHEMERAL_WARNING).count() == 0
    upload_corpus(page, "diary.txt", b"my very own words")
    expect(page.locator(".tokens")).to_contain_text("my very own")
    click_button(page, "Import")
    expect(page.get_by_role("dialog")).to_contain_text("30MB per file")

    page.context.clear_cookies()  # becomes a new visitor
    page.reload()
    expect(page.locator(".tokens")).to_contain_text("fellow-citizens")
    (notice,) = (line for line in log.read_text().splitlines() if "--one-workspace" in line)
    assert str(workspace.home) in notice


def test_charts_icon_links_and_downloads_work_at_sub_path(page, address):
    open_url(page, address)
    import_vectors(page)
    go_to_page(page, "Corpus")  # from the first page
    page.wait_for_selector("[data-chart] .main-svg")
    page.goto(f"{address}/map?method=pca")
    assert evaluate_map_viewer(page, "positions.length") == 3
    page.wait_for_url(f"{address}/map?run=1*")
    icon = page.locator("link[rel='shortcut icon']").evaluate("link => link.href")
    assert page.evaluate("async url => (await fetch(url)).text()", icon).startswith("<svg")
    click_button(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_test_id("stDownloadButton").first.click()
    assert Vectors.load(download.value.path()).words == ["cat", "dog", "sky"]


def test_cross_site_iframe_gets_ephemeral_session_and_warning(browser, address, workspace):
    before = set(workspace.home.glob("passing/*/runs/1"))
    with browser.new_page() as site:
        # To a browser, 127.0.0.1 and localhost are different sites.
        site.goto(f"http://127.0.0.1:{urlsplit(address).port}/words/_stcore/health")
        site.evaluate(
            "src => document.body.innerHTML = `<iframe src=${src} width=1200 height=650>`",
            f"{address}/",
        )
        frame = site.wait_for_selector("iframe").content_frame()
        expect(frame.get_by_text(EPHEMERAL_WARNING)).to_be_visible()
        import_vectors(frame)
        assert site.context.cookies(address) == []
        assert len(set(workspace.home.glob("passing/*/runs/1")) - before) == 1
        expect_no_runs(frame, address)


def test_app_works_behind_proxy_stripping_cookies_and_prefix(browser, address):
    with (
        serve_proxy(address, "/~/+", keeps_cookies=False) as proxy_address,
        browser.new_page() as page,
    ):
        expect_no_runs(page, proxy_address)
        expect(page.get_by_text(EPHEMERAL_WARNING)).to_be_visible()
        upload_corpus(page, "diary.txt", b"my very own words")
        expect(page.locator(".tokens")).to_contain_text("my very own")
        page.wait_for_selector("[data-chart] .main-svg")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "ours"}, 400),  # passes the origin check, but has no session
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "ours", "Sec-Fetch-Site": "cross-site"}, 403),
        ({}, 403),
    ],
)
def test_upload_without_xsrf_cookie_requires_same_origin(address, headers, status):
    url = urlsplit(address)
    headers = {name: v.replace("ours", f"http://{url.netloc}") for name, v in headers.items()}
    with closing(HTTPConnection(url.netloc)) as connection:
        connection.request("PUT", f"{url.path}/_stcore/upload_file/session/file", b"", headers)
        assert connection.getresponse().status == status
