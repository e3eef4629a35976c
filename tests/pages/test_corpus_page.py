"""The Corpus page: sources, options, word lists and names."""

import gzip
from itertools import count

import pytest
from streamlit.runtime.scriptrunner import RerunData, RerunException, get_script_run_ctx

from tests.helpers import build_corpus
from tests.mirror import SAMPLES, build_stub_sample, serve_mirror
from tests.pages.app_tab import AppTab
from w2v_core import Corpus
from w2v_core.workspace.sessions.current_text import CurrentText


def upload_corpus(file_name, data):
    return AppTab("corpus").set_value("source_kind", "upload").upload_file(file_name, data)


def test_picker_names_active_corpus_when_different():
    tab = upload_corpus("notes.txt", b"first words")
    tab.wait_for_tokens("first words")
    assert "Still in use" not in tab.rerun().text
    tab.set_value("source_kind", "sample").set_value("sample", "sample:pride")
    assert "Still in use: notes.txt" in tab.text


def test_empty_upload_is_reported_and_replaced():
    tab = upload_corpus("empty.txt", b" \n").wait_for_text("There are no words in empty.txt")
    tab.upload_file("few.txt", b"the cat sat on the mat. the dog sat on the rug.")
    tab.wait_for_tokens("the dog sat")


@pytest.mark.parametrize("interruption_count", [1, 2])
def test_upload_survives_reruns_that_interrupt_its_handler(monkeypatch, interruption_count):
    original_with_uploads, calls = CurrentText.with_uploads, count()

    def interrupt_first_calls(*args, **kwargs):
        if next(calls) < interruption_count:
            raise RerunException(RerunData(page_script_hash=get_script_run_ctx().page_script_hash))
        return original_with_uploads(*args, **kwargs)

    monkeypatch.setattr(CurrentText, "with_uploads", interrupt_first_calls)
    tab = upload_corpus("mine.txt", b"my very own words")
    assert [file.name for file in tab.app.session_state["text"].uploads] == ["mine.txt"]
    assert next(calls) == interruption_count + 1


def test_gbk_table_upload_reports_missegmented_name():
    line = "孔明曰：“吾有一计。”孔明笑曰：“不可。”玄德问孔明。众将皆曰：“善。”众人笑。"
    rows = "".join(f"{number};北京;{line}\r\n" for number in range(12))
    tab = upload_corpus("novel.csv", f"编号;地点;正文\r\n{rows}".encode("gbk"))
    tab.wait_for_tokens("孔明 曰")
    assert 'gb18030, column "正文"' in tab.text
    assert "too few for reliable nearest neighbours" in tab.text
    assert "mis-cut them: 孔明" in tab.text
    tab.click_button("Use only the dictionary").wait_for_tokens("孔明曰")
    tab.rerun().set_value("Column", "地点").wait_for_tokens("北京")
    tab.set_value("Word list", "孔明 = 卧龙").wait_for_text("孔明 = 卧龙 (0)")


def test_previous_word_lists_are_applied_only_on_request():
    tab = upload_corpus("first.txt", b"a book")
    tab.wait_for_tokens("a book")
    tab.set_value("Word list", "Elizabeth = Lizzy").wait_for_text("Word lists (1)")
    tab.upload_file("other.txt", b"another book").wait_for_text("are not applied to this one")
    assert "Word lists (1)" not in tab.text
    tab.click_button("Apply them").wait_for_text("Word lists (1)")
    tab.upload_file("third.txt", b"a third book").wait_for_text("are not applied to this one")
    assert "are not applied to this one" not in tab.click_button("Dismiss").text


def test_pasted_text_is_used_and_saved_corpus_reopens(add_run, user):
    add_run(Corpus.from_text("words from an earlier day"), epochs=1)
    tab = AppTab("corpus").set_value("source_kind", "paste")
    tab.set_value("pasted", "Pasted words. 你好世界").click_button("Use this text")
    assert "你好 世界" in tab.wait_for_tokens("pasted words")
    tab.set_value("source_kind", "saved")
    assert "(run 1)" in tab.get_widget("saved_text").options[0]
    tab.set_value("saved_text", user.workspace.list_runs()[0].corpus)
    assert tab.wait_for_tokens("earlier") == "words from an earlier day"
    tab.set_value("Keep case", True).wait_for_text("upload it again")
    assert tab.get_html_texts("tokens") == ["words from an earlier day"]
    assert "upload it again" not in tab.set_value("Keep case", False).text


def test_saved_corpus_applies_and_reverts_name_merges(add_run, user):
    add_run(build_corpus("a.txt", "We met Elizabeth Bennet, and Elizabeth saw Lizzy. " * 40))
    tab = AppTab(f"corpus?corpus=names&text={user.workspace.list_runs()[0].corpus}")
    for rejected_forms, word_count in ((), 5), (("Lizzy", "Elizabeth Bennet"), 7):
        tab.set_value("corpus", "names").wait_for_text("These are proposals")
        for form in rejected_forms:
            next(pills for pills in tab.app.pills if form in pills.value).unselect(form)
            tab.rerun()
        tab.click_button("Only accept them").set_value("corpus", "vocabulary")
        tab.wait_for_text(f"\n{word_count} words of")


def test_boilerplate_is_dropped_and_selected_rows_fill_word_lists():
    lines = (f"[b]{w}[/b] Then Margaret saw dear Margie, and Margaret Hale" for w in "abcdefgh")
    tab = upload_corpus("posts.txt", "\n".join(lines).encode())
    tab.wait_for_text('look like markup, such as "[b]"').click_button("Drop them")
    tab.wait_for_text("Removed from the text: markup (16)").set_value("corpus", "names")
    tab.wait_for_text("These are proposals").click_button("Only accept them")
    tab.wait_for_text("Word lists (1)").set_value("corpus", "vocabulary")
    tab.wait_for_text("Search the words").set_value("search", "dea")

    def select_first_row():  # AppTest does not resend a table's selection
        tab.app.session_state[tab.app.dataframe[0].key] = {"selection": {"rows": [0]}}

    select_first_row()
    assert "saw dear Margie" in tab.rerun().get_html_texts("quotations")[0]
    select_first_row()
    tab.click_button("To the stop list").wait_for_text("No word of this text has those letters")
    tab.set_value("corpus", "").wait_for_tokens("a then margaret saw margaret and margaret")


def test_download_requires_click_and_can_be_retried(monkeypatch):
    novel = "孔明曰：“此计可用。”玄德曰：“军师神机妙算。”\n".encode() * 5
    vectors = gzip.compress(b"3 2\nking 1 1\nman 1 0\nqueen 0.9 1\n")
    for name, data in ("sample:sanguo", novel), ("sample:glove-50", vectors):
        monkeypatch.setitem(SAMPLES, name, build_stub_sample(name, data))
    with serve_mirror() as mirror:
        monkeypatch.setenv("W2V_EXPLORER_MIRROR", mirror.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        tab = AppTab("corpus").set_value("sample", "sample:sanguo")
        assert "Licence: public domain." in tab.text
        assert mirror.requested_paths == []
        tab.click_button("Download").wait_for_text("the server answered with error 404")

        mirror.files = {"三国演义.txt": novel, "glove-wiki-gigaword-50.gz": vectors}
        tab.click_button("Download").wait_for_tokens("孔明 曰")
        tab.click_button("Import").click_button("Download and open")
        tab.wait_for_text("Imported vectors, from GloVe, 50 dimensions")


def test_sample_picker_keeps_its_titles_until_the_next_rerun(monkeypatch):
    tab = AppTab("corpus").set_value("sample", "sample:sanguo")
    monkeypatch.setattr("pages.components.samples.is_downloaded", lambda _: True)
    assert tab.get_widget("sample").options[tab.get_widget("sample").index].endswith("download)")


def test_sample_picker_ignores_outdated_title():
    tab = AppTab("corpus").set_value("sample", "sample:world").wait_for_text("Small world")
    states = tab.app._tree.get_widget_states()
    (state,) = (state for state in states.widgets if state.id == tab.get_widget("sample").id)
    state.string_value = "Small world (1 MB to download)"
    tab.rerun(states)
    assert not tab.app.error
    assert tab.get_widget("sample").value == "sample:world"
