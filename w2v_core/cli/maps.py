"""The `map` command."""

from argparse import Namespace

from w2v_core.analysis.maps.methods import METHODS, MIN_MAP_WORDS
from w2v_core.analysis.maps.word_map import WordMap, is_table_path
from w2v_core.cli.files import check_output_path
from w2v_core.cli.samples import resolve_vector_source
from w2v_core.cli.terminal import (
    print_message,
    print_row,
    show_progress_bar,
)
from w2v_core.embeddings.vectors import (
    emit_import_warnings,
    read_query_container,
    unpack_vectors,
)


def export_map(options: Namespace) -> None:
    is_table_path(options.out)  # reject an unsupported suffix before the layout
    check_output_path(options.out, [options.source], binary=False)
    source, limit = resolve_vector_source(options.source, options.limit, options.pieces)
    contents = read_query_container(source, limit)
    emit_import_warnings(contents)
    vectors = unpack_vectors(contents, source.name, limit)

    with show_progress_bar("Mapping") as on_progress:
        word_map = WordMap.from_vectors(
            vectors, options.words, options.method, options.seed, on_progress
        )
    if word_map.layout.method != options.method:
        print_message(
            f"warning: {METHODS[options.method].label} needs {MIN_MAP_WORDS} words, so this is PCA."
        )
    stored_configs = (contents.document.get(part, {}) for part in ("train_config", "text_config"))
    settings = {
        name: value for part in (*stored_configs, word_map.settings) for name, value in part.items()
    }
    word_map = WordMap(word_map.layout, options.title, settings)
    word_map.save(options.out)
    print_row(word_map)
