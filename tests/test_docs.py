import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]


def read_api_example(language):
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_api_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(read_api_example("python"), {})
    assert (tmp_path / "world.bin").exists()


def test_cli_examples_run(run):
    outputs = {}
    for line in read_api_example("sh").splitlines():
        _, command, *arguments = shlex.split(line)
        status, outputs[command], errors = run(command, *arguments)
        assert status == 0, errors
    assert outputs["similar"].startswith("queen\t")
    assert len(outputs["sweep"].splitlines()) == 2


def test_internal_doc_links_resolve():
    for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
