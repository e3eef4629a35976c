"""A warning that a corpus is too small for analogies, with alternatives."""

import streamlit as st

from pages.components import current_text
from pages.components.real_vectors import render_real_vectors_offer
from pages.components.server import get_user_state
from pages.language import get_language, tr
from w2v_core.corpus import MIN_TOKENS_FOR_ANALOGIES
from w2v_core.embeddings import find_sample_by_title
from w2v_core.workspace.runs import LoadedRun


def warn_if_too_small(loaded_run: LoadedRun, query: str) -> None:
    """Warn if the corpus of `loaded_run` is too small for the analogy `query`.

    Imported and fine-tuned runs, verified examples and the synthetic analogy samples are exempt.
    """
    model, sample = loaded_run.model, find_sample_by_title(loaded_run.run.source)
    if not model or model.history.started_from or query.strip() in loaded_run.examples.analogies:
        return
    if sample and sample.evaluation_set.startswith("world"):
        return
    if (token_count := int(model.vocabulary.all_counts.sum())) >= MIN_TOKENS_FOR_ANALOGIES:
        return
    st.warning(
        tr(
            "This text is too small for reliable analogies. It has {words:,} tokens, and they "
            "need about {min_tokens:,}. These can answer them:",
            words=token_count,
            min_tokens=MIN_TOKENS_FOR_ANALOGIES,
        ),
        icon=":material/calculate:",
    )
    with st.container(horizontal=True, gap="xsmall"):
        render_real_vectors_offer(query)
        sample_name = "sample:world-zh" if get_language() == "zh" else "sample:world"
        if st.button(tr("Train the small world")) and (
            text := get_user_state().resolve_linked_text(sample_name)
        ):
            current_text.set_current_text(text)
            st.switch_page("pages/train.py")
