"""Time every feature as its user meets it, on a novel and on a large text. Print one table.

A command is timed as a whole process, and so is the gensim script beside it. An API call is timed
in a process that has made its imports. A page is timed in Chromium, from the click until the app
is idle and shows no progress bar. Compiled code is cached beforehand.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from corpora import load_mixed_text
from measuring import GENSIM_PYTHON, measure_call
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser import chromium, driving
from w2v_core import Corpus, Model, Vectors, train
from w2v_core.common.machine import get_home_directory

_GENSIM_SCRIPT = Path(__file__).with_name("gensim_commands.py")
_PAGE_TIMEOUT_MS = 600_000
_AFTER_MAP = "after the map"  # which measures stability in the background
_QUERY, _MANY_RUNS_QUERY = "house", "night"
_PAIRS = "he:she him:her his:hers man:woman"
_LISTS = "--targets sea,ship,water house,room,door --attributes he,him,man she,her,woman"


class Feature(NamedTuple):
    """A feature's interfaces. Commands and calls run in a directory that has `text.txt`."""

    label: str
    command: str = ""
    page: str = ""  # its title, and after " / " its view
    call: Callable[[], object] | None = None
    gensim_command: str = ""


def _train_and_save() -> None:
    train(Corpus.from_files(["text.txt"])).save("model.w2v")


FEATURES = [
    Feature("Version", "--version"),
    Feature("Read", "vocab text.txt", "Corpus", lambda: Corpus.from_files(["text.txt"]), "vocab"),
    Feature("Read up to 20,000 files of 50 words", "vocab files"),
    Feature("Vocabulary", page="Corpus / Vocabulary"),
    Feature("Names", page="Corpus / Names"),
    Feature("Train", "train text.txt --out model.w2v", "Train", _train_and_save, "train"),
    Feature("Map", "map model.w2v map.html", "Map", lambda: Vectors.load("model.w2v").map()),
    Feature("Stability", "steady text.txt --word water", _AFTER_MAP),
    Feature(
        "Neighbours",
        "similar model.w2v water",
        "Queries",
        lambda: Vectors.load("model.w2v").most_similar("water"),
        "similar",
    ),
    Feature("Another query", page=_QUERY),
    Feature("The same, with 300 saved runs", page=_MANY_RUNS_QUERY),
    Feature("Predicted contexts", "similar model.w2v water --contexts"),
    Feature("Similarity", page="Queries / Similarity"),
    Feature("Odd one out", page="Queries / Odd one out"),
    Feature("Relations", f"relation model.w2v {_PAIRS}", "Queries / Relations"),
    Feature("Axes", page="Queries / Axes"),
    Feature("Bias", f"weat model.w2v {_LISTS}", "Queries / Bias"),
    Feature("Sentence search", page="Queries / Sentences"),
    Feature("Quotations", "quotes text.txt --word water"),
    Feature("Lesson", "lesson lesson.html", "How it works"),
    Feature("Counts", "pmi text.txt --word water", "What it learns"),
    Feature("Factorisation", page="What it learns / 2. Skip-gram factorises PMI"),
    Feature("Directions", page="What it learns / 3. Directions appear"),
    Feature("Huffman tree", page="Huffman tree"),
    Feature("Code lengths", page="Huffman tree / Code lengths"),
    Feature("Fill the blank", page="word2vec and BERT"),
    Feature("Usage clusters", "usages text.txt --word water", "word2vec and BERT / Usage clusters"),
    Feature("Analogies", "evaluate model.w2v google", "Evaluate", gensim_command="evaluate"),
    Feature("Compare", page="Compare"),
    Feature(
        "Export",
        "export model.w2v vectors.txt",
        call=lambda: Model.load("model.w2v").vectors.export("vectors.txt"),
        gensim_command="export",
    ),
    Feature(
        "Import",
        "similar vectors.txt water",
        call=lambda: Vectors.load("vectors.txt"),
        gensim_command="import",
    ),
]


def measure_process(*arguments: object) -> str:
    """Return the seconds and the peak MB of a process, through GNU time."""
    command = ["/usr/bin/time", "--format=%e %M", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{result.stderr}")
    seconds, kilobytes = map(float, result.stderr.splitlines()[-1].split())
    return f"{seconds:.1f} ({kilobytes * 1024 / 1e6:.0f})"


def wait_until_idle(page: Page) -> None:
    driving.wait_for_rerun(page)
    while page.get_by_test_id("stMain").get_by_test_id("stProgress").count():
        page.wait_for_timeout(50)
        driving.wait_for_rerun(page)


def use_page(page: Page, name: str) -> None:
    """Open the page or the view `name`. A view's page must be open, and so must Corpus."""
    title, _, view = name.partition(" / ")
    if view:
        driving.select_view(page, view)
    elif title == "Corpus":
        page.locator("input[type=file]").set_input_files("text.txt")
        page.locator(".tokens").first.wait_for()
        page.get_by_text("Still in use").wait_for(state="detached")
    elif name in (_QUERY, _MANY_RUNS_QUERY):
        driving.enter_text(page, "query", name)
    elif name != _AFTER_MAP:
        driving.go_to_page(page, title)
    if name == "Train":
        driving.click_button(page, "and watch it learn")
        page.locator(".training-view .status").get_by_text("Finished").wait_for()
    if name == "Map":
        page.get_by_text("stay its nearest here").wait_for()
    else:
        wait_until_idle(page)


@contextmanager
def copy_first_run(workspace: Path, count: int, page: Page) -> Iterator[None]:
    """Give `workspace` `count` saved runs for the block, which `page` has already listed."""
    copies = [workspace / "runs" / str(number) for number in range(2, count + 1)]
    for copy in copies:
        shutil.copytree(workspace / "runs" / "1", copy, copy_function=os.link)
    for word in ("man", "day") if copies else ():
        page.wait_for_timeout(3_000)  # until the metadata cache trusts the new files
        driving.enter_text(page, "query", word)
    yield
    for copy in copies:
        shutil.rmtree(copy)


def write_inputs(text: bytes) -> None:
    Path("text.txt").write_bytes(text)
    Path("files").mkdir()
    for index, words in enumerate(batched(text.split()[:1_000_000], 50)):
        Path("files", f"{index}.txt").write_bytes(b" ".join(words))


def measure_pages(features: list[Feature]) -> dict[str, str]:
    workspace = Path("workspace").resolve()
    shutil.copytree(get_home_directory() / "samples", workspace / "samples")  # the analogies
    with sync_playwright() as playwright, driving.serve_app(workspace) as url:
        page = chromium.launch_browser(playwright).new_page()
        page.set_default_timeout(_PAGE_TIMEOUT_MS)
        driving.open_url(page, f"{url}/corpus")
        driving.select_view(page, "Upload")
        page.wait_for_timeout(15_000)  # first_start.py times the server's warm-up
        cells = {}
        for label, _, name, *_ in (feature for feature in features if feature.page):
            with copy_first_run(workspace, 300 * (name == _MANY_RUNS_QUERY), page):
                cells[label] = f"{measure_call(use_page, page, name).seconds:.1f}"
        return cells


def measure_features(features: list[Feature], interfaces: list[str]) -> dict[str, dict[str, str]]:
    """Return the cells of each of `interfaces`, by feature label."""
    ours, gensim = (sys.executable, "-m", "w2v_core.cli"), (GENSIM_PYTHON, _GENSIM_SCRIPT)
    cells: dict[str, dict[str, str]] = {interface: {} for interface in interfaces}
    for label, command, _, call, gensim_command in features:
        measures = {
            "command": command and partial(measure_process, *ours, *command.split()),
            "gensim": gensim_command and partial(measure_process, *gensim, gensim_command),
            "API": call and (lambda call=call: f"{measure_call(call).seconds:.2f}"),
        }
        for interface in interfaces:
            if measure := measures.get(interface):
                cells[interface][label] = measure()
                print(label, interface, cells[interface][label], file=sys.stderr, flush=True)
    return cells | ({"page": measure_pages(features)} if "page" in interfaces else {})


def main() -> None:
    all_interfaces = ["page", "command", "gensim", "API"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", help='English files, or "mixed" for NLTK\'s prose')
    parser.add_argument("--interfaces", nargs="+", choices=all_interfaces, default=all_interfaces)
    options = parser.parse_args()
    texts = [
        load_mixed_text().encode() if name == "mixed" else Path(name).read_bytes()
        for name in options.texts
    ]
    warnings.simplefilter("ignore")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    train(Corpus.from_files(["sample:world"])).vectors.map()  # makes the imports
    columns = []
    for text in texts:
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            write_inputs(text)
            columns += measure_features(FEATURES, options.interfaces).values()
    titles = (f"{Path(n).stem}: {i}" for n in options.texts for i in options.interfaces)
    print("| Feature |", " | ".join(titles), "|\n" + "|---" * (1 + len(columns)) + "|")
    for label, *_ in FEATURES:
        print(f"| {label} |", " | ".join(column.get(label, "") for column in columns), "|")


if __name__ == "__main__":
    main()
