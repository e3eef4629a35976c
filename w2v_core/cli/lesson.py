"""The `lesson` command, which exports a lesson as HTML."""

from argparse import Namespace

from w2v_core.cli.files import check_output_path
from w2v_core.common.atomic import write_atomically
from w2v_core.common.errors import ExplorerError
from w2v_core.common.language import load_translations


def export_lesson(options: Namespace) -> None:
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise ExplorerError(f"{options.out} must end in .html.")
    check_output_path(options.out, [], binary=False)

    from w2v_core.common.config.training import TrainConfig
    from w2v_core.teaching.export import build_export_lessons, render_lesson_html
    from w2v_core.teaching.lesson import DEFAULT_LESSON_SETTINGS, DEFAULT_SENTENCES

    text = "\n".join(options.sentence) or load_translations(options.language).gettext(
        DEFAULT_SENTENCES
    )
    page = render_lesson_html(
        build_export_lessons(text, TrainConfig(**DEFAULT_LESSON_SETTINGS)), options.language
    )
    with write_atomically(options.out) as file:
        file.write(page)
