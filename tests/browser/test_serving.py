"""The app installed as in the README, and run as a shared server outside the checkout."""

import os
import re
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    ROOT,
    click_button,
    click_train,
    expect_training_status,
    get_button,
    get_ranked_words,
    go_to_page,
    open_url,
    select_view,
    serve_app,
    set_input_file,
)
from w2v_core.workspace.runs.workspace import Workspace

OWNER_KEY = "the-owners-key-for-this-test"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture(scope="module")
def address(browser, workspace, tmp_path_factory):
    """The address of an app started by the README's commands, reusing installed dependencies."""
    directory = tmp_path_factory.mktemp("elsewhere")
    install, start = re.findall(r"(?m)^    (\S.*)", (ROOT / "README.md").read_text("utf-8"))[:2]
    assert not re.search(r"[&|\\$'`]", install + start)  # where bash and PowerShell 5.1 differ
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    names = (re.match(r"[\w-]+", line)[0] for line in project["dependencies"])
    (directory / "borrowed.txt").write_text("\n".join(names))
    variables = {
        "UV_TOOL_DIR": directory / "tools",
        "UV_TOOL_BIN_DIR": directory / "bin",
        "UV_CACHE_DIR": directory / "cache",
        "UV_EXCLUDE": directory / "borrowed.txt",
        "UV_OFFLINE": "1",
        "UV_NO_BUILD_ISOLATION": "1",
        "PYTHONPATH": (site_packages := sysconfig.get_path("purelib")),
        "PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}",
    }
    assert f"--python {(ROOT / '.python-version').read_text().strip()} " in install
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    subprocess.run(install, shell=True, check=True, cwd=ROOT, env=environment)
    (package,) = directory.glob("tools/**/site-packages/w2v_core")
    (package.parent / "borrowed.pth").write_text(
        site_packages, "utf-8"
    )  # without the checkout's .pth
    # Copy the compiled kernels too. numba's cache requires the same source modification times.
    kernels = Path("w2v_core", "training", "engines", "numba")
    assert all((package.parent / kernels / f.name).exists() for f in (ROOT / kernels).glob("*.py"))
    shutil.copytree(ROOT / kernels, package.parent / kernels, dirs_exist_ok=True)
    program = [shutil.which(start, path=directory / "bin")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("W2V_EXPLORER_OWNER_KEY", OWNER_KEY)
        with serve_app(
            workspace.home, "--shared", program=program, working_directory=directory
        ) as address:
            yield address


def test_installed_app_trains_with_theme_and_isolates_visitors(page, address):
    open_url(page, f"{address}/?text=sample:world&epochs=2")
    sample_button = page.get_by_role("button", name="Train on a sample")
    expect(sample_button).to_have_css("background-color", "rgb(23, 105, 181)")
    click_train(page)
    expect_training_status(page, "Run 1. Finished")
    go_to_page(page, "word2vec and BERT")
    expect(get_button(page, "Load the model")).to_be_visible()
    assert get_button(page, "Model").count() == 0
    go_to_page(page, "Corpus")
    select_view(page, "Upload")
    set_input_file(page, "diary.txt", b"my very own words")
    expect(page.locator(".tokens")).to_contain_text("my very own")
    page.wait_for_url(lambda url: "sample" not in url)  # the URL is updated last
    (cookie,) = (
        candidate for candidate in page.context.cookies() if candidate["name"] == "w2v_visitor"
    )
    assert cookie["httpOnly"]
    assert cookie["value"] not in page.url

    page.context.clear_cookies()  # becomes a new visitor
    page.reload()
    expect(page.locator(".tokens")).to_contain_text("fellow-citizens")
    go_to_page(page, "Queries")
    expect(page.get_by_text("There are no embeddings yet")).to_be_visible()
    page.context.add_cookies([cookie])
    open_url(page, f"{address}/queries")
    expect(page.get_by_text("Ranked by cosine")).to_be_visible()


def test_visitor_opens_published_run_and_trains_variant(page, address, add_run, world):
    published, private = (add_run(world, aim="classic", epochs=n) for n in (10, 1))
    assert page.goto(f"{address}/queries?owner=guess").status == 403
    open_url(page, f"{address}/queries?run={published}&query=rome&owner={OWNER_KEY}")
    expect(get_ranked_words(page, "answers").first).to_be_visible()
    assert OWNER_KEY not in page.url
    neighbours = get_ranked_words(page, "answers").all_text_contents()
    click_button(page, "Publish to visitors")
    page.get_by_text("Include its text").click()
    expect(page.get_by_text("Visitors can read all its sentences")).to_be_visible()
    click_button(page, "Publish it")
    page.wait_for_url(f"**run=P{published}**")

    page.context.clear_cookies()  # becomes a visitor
    page.reload()
    expect(get_ranked_words(page, "answers")).to_have_text(neighbours)
    assert page.get_by_text("This link names").count() == 0
    go_to_page(page, "Compare")
    expect(page.get_by_role("button", name="Reproduce it")).to_be_visible()
    assert page.get_by_role("button", name=re.compile("Delete|to visitors")).count() == 0
    go_to_page(page, "Train")
    page.get_by_role("slider", name="Window").press("ArrowRight")
    expect_training_status(page, "Run 1. Finished")
    expect(page.locator(".verdict")).to_contain_text(f"run P{published}")
    open_url(page, f"{address}/queries?run=P{private}")
    expect(page.get_by_text("This link names")).to_be_visible()
