"""Export of a lesson as self-contained HTML, which needs no server or network."""

import base64
import gzip
import json
from dataclasses import replace
from string import Template

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.config.variants import MODELS
from w2v_core.common.errors import ExplorerError
from w2v_core.common.javascript import bundle_modules
from w2v_core.common.language import load_translations
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress, scale_progress
from w2v_core.teaching.animation import (
    PLAYER,
    PLAYER_STYLES,
    serialize_lesson,
    serialize_loss_curve,
)
from w2v_core.teaching.frames import FrameSerializer
from w2v_core.teaching.lesson import Lesson, create_untrained_lesson

_MAX_COMPRESSED_BYTES = 2_000_000  # 2.7 MB in base64
_COMPRESSION_LEVEL = 6  # 9 takes over twice as long, for a page that is 2% smaller
_CONSECUTIVE_STEPS, _STEP_STRIDE, _LAST_STEP = 80, 13, 1_500
_MAX_COPIED_WEIGHTS = 400_000_000  # steps x weights, since tracing a step copies the weights
_CLASSIC_MODELS = [model for model in MODELS if model[0] != "skipgram-pooled" and model[1] != "nce"]


def build_export_lessons(text: str, config: TrainConfig) -> list[Lesson]:
    """Return lessons on `text` for the model in `config`, and then for the classic models."""
    models = dict.fromkeys([(config.architecture, config.output_layer), *_CLASSIC_MODELS])
    return [
        create_untrained_lesson(
            text, replace(config, architecture=architecture, output_layer=layer)
        )
        for architecture, layer in models
    ]


def render_lesson_html(
    lessons: list[Lesson], language: str, on_progress: OnProgress = ignore_progress
) -> bytes:
    """Render `lessons` as HTML. Steps are prerecorded, so the page computes no values."""
    count = len(lessons)
    animations = ",".join(
        _record_animation(
            lesson,
            language,
            _MAX_COMPRESSED_BYTES // count,
            scale_progress(on_progress, index / count, (index + 1) / count),
        )
        for index, lesson in enumerate(lessons)
    )
    compressed = gzip.compress(f"[{animations}]".encode(), _COMPRESSION_LEVEL, mtime=0)
    page = Template((PLAYER / "page.html").read_text(encoding="utf-8")).substitute(
        language=language,
        title=load_translations(language).gettext(Message("How word2vec works")),
        style="".join(style.read_text(encoding="utf-8") for style in PLAYER_STYLES),
        script=bundle_modules(PLAYER / "page.js"),
        data=base64.b64encode(compressed).decode(),
    )
    return page.encode()


def _record_animation(
    lesson: Lesson, language: str, byte_budget: int, on_progress: OnProgress
) -> str:
    """Return the JSON of the plan, the frames that fit in `byte_budget`, and the loss curve."""
    # The original lesson may be in use.
    lesson = Lesson(lesson.model, lesson.sentences, lesson.learning_rate)
    serializer = FrameSerializer(lesson)
    fields = {"plan": _encode_json(serialize_lesson(lesson, language))}
    weight_count = sum(part.numel() for part in lesson.model.network.parameters())
    steps = _select_recorded_steps(min(_LAST_STEP, _MAX_COPIED_WEIGHTS // weight_count))
    frames, byte_budget = list[str](), byte_budget - _compute_compressed_size(fields["plan"])
    for number in iter_with_progress(steps, on_progress):
        try:
            frame = _encode_json(serializer.serialize_step(lesson.trace_step(number)))
        except ExplorerError as error:
            fields["errorMessage"] = _encode_json(
                load_translations(language).gettext(error.message)
            )
            break
        if (byte_budget := byte_budget - _compute_compressed_size(frame)) < 0:
            break
        frames.append(frame)
    if not frames:
        raise ExplorerError("One step of this model is too large to export; use fewer dimensions.")
    fields["frames"] = f"[{','.join(frames)}]"
    fields["curve"] = _encode_json(serialize_loss_curve(lesson))
    return "{" + ",".join(f'"{name}":{value}' for name, value in fields.items()) + "}"


def _select_recorded_steps(last: int) -> list[int]:
    return [n for n in range(last + 1) if n < _CONSECUTIVE_STEPS or n % _STEP_STRIDE == 0]


def _encode_json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), check_circular=False)


def _compute_compressed_size(text: str) -> int:
    return len(gzip.compress(text.encode()))
