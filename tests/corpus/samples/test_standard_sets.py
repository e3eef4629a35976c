"""The standard evaluation sets, from a local mirror of the files in gensim's wheel."""

import json

import pytest

from pages.components import server
from tests.helpers import import_bytes
from w2v_core.corpus.samples import STANDARD_SETS
from w2v_core.workspace.sessions import VISITOR_LIMITS


@pytest.mark.parametrize(
    ("name", "question_count", "author"),
    [("google", 19_544, "Mikolov"), ("wordsim353", 353, "Finkelstein"), ("simlex999", 999, "Hill")],
)
def test_evaluate_command_downloads_set_once_and_credits_it(
    run, standard_sets, seeded_vectors, name, question_count, author
):
    seeded_vectors.export("v.bin")
    status, output, errors = run("evaluate", "v.bin", name, "--json")
    assert (status, json.loads(output)["questions"]) == (0, question_count)
    assert author in errors
    assert run("evaluate", "v.bin", name, "--json")[1] == output
    assert len(standard_sets.requested_paths) == 1


def test_download_error_explains_manual_download(run, standard_sets, seeded_vectors, home):
    seeded_vectors.export("v.bin")
    data = standard_sets.files.pop("simlex999.txt")
    status, _, errors = run("evaluate", "v.bin", "simlex999")
    path = home / "samples" / "simlex999.txt"
    assert status == 1
    assert f"{STANDARD_SETS['simlex999'].download.url} by hand and put it at {path}" in errors
    path.write_bytes(data)
    assert run("evaluate", "v.bin", "simlex999")[0] == 0


def test_visitor_can_download_set_without_permission(standard_sets):
    assert (
        VISITOR_LIMITS.fetch_sample("wordsim353", print).read_bytes()
        == standard_sets.files["wordsim353.tsv"]
    )


def test_evaluate_page_downloads_only_after_click(
    app, small_default_sample, standard_sets, seeded_vectors, tmp_path
):
    seeded_vectors.export(path := tmp_path / "v.bin")
    app.query_params.update(
        run=str(import_bytes(server.get_user_state(), "v.bin", path.read_bytes()).number)
    )
    app.run().switch_page("pages/evaluate.py").run()
    assert (standard_sets.requested_paths, len(app.metric)) == ([], 0)

    standard_sets.statuses = iter([404])
    app.button(key="download_set").click().run()
    assert "could not be downloaded" in app.error[0].value
    app.button(key="download_set").click().run()
    assert any("of 19,544 questions covered" in text.value for text in app.markdown)
