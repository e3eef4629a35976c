"""Word2Vec Explorer. Start it with `streamlit run app.py`."""

from contextlib import suppress

import streamlit as st

from pages.components import (
    dialogs,
    file_uploader,
    language_switch,
    links,
    presenter,
    real_vectors,
    runs,
    server,
    training,
)
from pages.components.frame import PageEnded, configure_page, is_presenting
from pages.components.navigation import PageInfo, get_current_page, render_next_page_link
from pages.language import N_

PAGES = {  # keyed by script name in pages/, in the order of the next-page links
    "corpus": PageInfo(
        N_("Start here"), N_("Corpus"), "article", N_("Next: try a text of your own")
    ),
    "train": PageInfo(
        N_("Start here"), N_("Train"), "model_training", N_("Next: train word embeddings")
    ),
    "map": PageInfo(N_("Explore"), N_("Map"), "scatter_plot", N_("Next: see the embeddings in 2D")),
    "queries": PageInfo(
        N_("Explore"), N_("Queries"), "search", N_("Next: find nearest neighbours and analogies")
    ),
    "lesson": PageInfo(
        N_("Understand"), N_("How it works"), "school", N_("Next: follow one training step")
    ),
    "learns": PageInfo(
        N_("Understand"), N_("What it learns"), "grid_on", N_("Next: see where the updates lead")
    ),
    "tree": PageInfo(
        N_("Understand"),
        N_("Huffman tree"),
        "account_tree",
        N_("Next: see how hierarchical softmax saves work"),
    ),
    "blank": PageInfo(
        N_("Understand"), N_("word2vec and BERT"), "edit_note", N_("Next: compare with BERT")
    ),
    "evaluate": PageInfo(
        N_("Measure"), N_("Evaluate"), "grading", N_("Next: evaluate these embeddings")
    ),
    "compare": PageInfo(N_("Measure"), N_("Compare"), "compare_arrows", N_("Next: compare runs")),
}


def main() -> None:
    links.read_url()
    language_switch.load_from_link()
    presenter.load_from_link()
    configure_page()
    name, page = get_current_page(PAGES)
    links.begin_page(name)
    server.require_session()
    file_uploader.process_pending_uploads()
    top_container = st.container(key="top")
    with st.sidebar:
        runs.render_picker(
            name == "train", warning_container=top_container if is_presenting() else st.sidebar
        )
        with st.container(key="audience_controls", horizontal=True, gap="xsmall"):
            language_switch.render_switch()
            presenter.render_button()
    presenter.render_bar(name)
    dialogs.render_dialog()
    with top_container:
        real_vectors.advance_pending_answer(name)
    with suppress(PageEnded):  # a page that ends early has already rendered its own instructions
        page.run()
        render_next_page_link(PAGES, name)
    with top_container:
        links.write_url("page")
        links.render_unresolved_warning()
        training.render_training_notices()


# With a plain script, a first request for /map would run pages/map.py without this file.
app = st.App(main, middleware=server.MIDDLEWARE, lifespan=server.lifespan)

if __name__ == "__main__" and st.runtime.exists():  # a host that runs every app as a plain script
    server.import_torch()
    main()
