"""The character map: tokenize with the names, train for relatedness, and isolate the names."""

from collections.abc import Callable, Sequence

import streamlit as st

from pages.components import current_text, links, runs, training, words
from pages.components.server import get_user_state
from pages.components.task_progress import poll_while, wait_for_result
from pages.components.text import escape_markdown, format_queue_position, render_error
from pages.language import tr
from w2v_core.analysis.evidence import Name, find_aliases, find_names
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus import Corpus
from w2v_core.embeddings import find_sample_by_title, resolve_word_list
from w2v_core.workspace.experiments import build_characters_trial
from w2v_core.workspace.runs import LoadedRun, Run, add_selection, compute_digest


def is_narrative(corpus: Corpus) -> bool:
    """Return whether `corpus` has documents and is a user's text or a sample with a name list."""
    sample = find_sample_by_title(corpus.name)
    return corpus.documents is not None and (sample is None or bool(sample.word_list))


def get_names(corpus: Corpus) -> list[Name]:
    key = find_names, compute_digest(corpus)
    return wait_for_result(tr("Finding the names"), key, lambda _: find_names(corpus))


def render_map_button(corpus: Corpus, key: str) -> None:
    """Render a button that opens the Names view for `corpus`."""

    def open_names_view() -> None:
        current_corpus = current_text.get_current_text().current.corpus
        if not current_corpus or compute_digest(current_corpus) != compute_digest(corpus):
            current_text.set_current_text(
                get_user_state().resolve_linked_text(compute_digest(corpus))
                or current_text.get_current_text()
            )
        st.session_state["corpus"] = "names"

    if st.button(tr("Map the characters"), key, on_click=open_names_view, icon=":material/groups:"):
        st.switch_page("pages/corpus.py")


def render_alias_suggestions(
    loaded_run: LoadedRun, word: str, on_select: Callable[[str], None]
) -> None:
    """Render buttons for the aliases of `word`, such as the commoner 关公 and 云长 for 关羽."""
    corpus = loaded_run.corpus
    if not (corpus and is_narrative(corpus) and word.strip() and get_names(corpus)):
        return
    if aliases := [
        item for item in find_aliases(corpus, word).items() if item[0] in loaded_run.vectors
    ]:
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            st.markdown(
                tr("The text may also call **{word}**", word=escape_markdown(word)), width="content"
            )
            for name, count in aliases[:5]:
                st.button(
                    f"{escape_markdown(name)} :gray[{count:,}×]", on_click=on_select, args=(name,)
                )
            render_map_button(corpus, "characters")


def start_mapping(names: Sequence[str]) -> None:
    links.get_page_state()["characters"] = {"names": names}


def advance_mapping(corpus: Corpus) -> bool:
    """Run the next step of a pending character map, and return whether it occupies the page."""
    page_state, trainer = links.get_page_state(), get_user_state().trainer
    if not (mapping := page_state.pop("characters", None)) or current_text.get_current_text().error:
        return False
    try:
        if run := get_user_state().results.find_saved_runs(
            trials := [build_characters_trial(corpus)]
        )[0]:
            _open_character_map(run, mapping["names"])
        if "job" not in mapping:
            training.start_training(trials)
            mapping["job"] = trainer.job
    except ExplorerError as error:
        render_error(error.message)
        return False
    job = mapping["job"]
    if job.error:
        render_error(job.error)
    if not job.is_active and (job.error or not get_user_state().results.find_saved_runs(trials)[0]):
        return False
    page_state["characters"] = mapping

    def render_progress() -> None:
        status_text = tr("Training embeddings in which names that co-occur are close")
        st.progress(
            job.fraction,
            format_queue_position(job.queue_position) if job.queue_position else status_text,
        )
        st.button(tr("Cancel"), on_click=job.stop)

    poll_while(lambda: job.is_active, render_progress)
    return True


def _open_character_map(run: Run, names: Sequence[str]) -> None:
    loaded_run = get_user_state().load_run(run)
    matches = resolve_word_list(loaded_run.vectors, list(names))
    if not matches.rows:
        raise ExplorerError("None of those names is frequent enough to be in the vocabulary.")
    add_selection(
        get_user_state().workspace,
        run,
        tr("Characters"),
        [loaded_run.vectors.words[r] for r in matches.rows],
    )
    runs.select_run(run)
    words.fill_text_boxes(loaded_run, word="", arrows="")
    isolated = {run.number: matches._replace(rows=sorted(matches.rows))}
    st.session_state.update(isolated=isolated, alone=True, colour="", space="2", region=0)
    st.switch_page("pages/map.py")
