"""The lines above the result, which say how it relates to the controls."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pages.components import runs, train_form
from pages.components.server import get_user_state
from pages.components.text import format_duration
from pages.language import tr, translate_differences, translate_name
from pages.views.train.displayed_runs import DisplayedRuns
from w2v_core.common.config import TrainConfig, get_settings
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus import Corpus
from w2v_core.training.defaults import LARGE_CORPUS_TOKENS
from w2v_core.word2vec.history import UNDERTRAINED_WARNING
from w2v_core.workspace.experiments import PRESETS, format_settings, get_preview_corpus
from w2v_core.workspace.runs import compute_digest
from w2v_core.workspace.sessions import is_trained_on


class Notice(NamedTuple):
    text: str
    level: str = "info"  # or "warning", "error", or "stale", a warning that dims the result
    action: str = ""
    event: tuple[str, object] | None = None  # which `action` sends


def list_notices(
    displayed: DisplayedRuns, corpus: Corpus | None, has_controls: bool
) -> list[Notice]:
    request, notices = train_form.get_request(), [*_list_run_warnings(displayed)]
    if request.error:
        notices.append(Notice(tr(request.error), "error"))
    if not corpus:
        return notices
    if not has_controls:
        return [*notices, *_describe_sample(displayed, corpus, offers_whole=False)]
    mismatches = [*_describe_mismatch(displayed, corpus)]
    is_whole_displayed = not mismatches and displayed.digest == compute_digest(corpus)
    notices += [*_describe_other_job(displayed), *mismatches, *_describe_preset(corpus)]
    notices += _describe_sample(displayed, corpus, offers_whole=not is_whole_displayed)
    return notices or [*_describe_preset_offer(displayed, corpus)]


def _list_run_warnings(displayed: DisplayedRuns) -> Iterator[Notice]:
    job, run = get_user_state().trainer.job, displayed.run
    messages = [job.error, job.fallback_note] if job and run in job.runs else []
    summary = run and get_user_state().results.get_summary(run)
    if not any(messages) and summary and summary.history.is_undertrained:
        messages = [UNDERTRAINED_WARNING]
    return (Notice(tr(message), "warning") for message in messages if message)


def _describe_other_job(displayed: DisplayedRuns) -> Iterator[Notice]:
    job = get_user_state().trainer.job
    if job and job.is_active and not job.is_stopped and job is not displayed.job:
        yield Notice(tr("Another run is training."), "info", tr("Watch it"), ("follow", None))


def _describe_mismatch(displayed: DisplayedRuns, corpus: Corpus) -> Iterator[Notice]:
    """Yield a notice if the controls or the text are not those of the displayed run."""
    user, request, run = get_user_state(), train_form.get_request(), displayed.run
    summary, text_name = run and user.results.get_summary(run), translate_name(corpus.name)
    if job := displayed.job:
        config = job.config
    elif not run:
        return
    elif summary and run.corpus:
        config = summary.config
    else:
        template = (
            tr(
                "Run {number} was published without its text. The controls train a new run on "
                "{name}."
            )
            if runs.is_text_withheld() and summary
            else tr("Run {number} was imported. The controls train a new run on {name}.")
        )
        yield Notice(template.format(number=run.number, name=text_name))
        return

    is_fine_tuned = bool(
        job.history.started_from if job else summary and summary.history.started_from
    )
    if not is_trained_on(displayed.digest, corpus):
        text = tr(
            "This result is for another text, or other text options. The controls train on {name}.",
            name=text_name,
        )
        action = (tr("Open its text"), ("open_text", run.number)) if run else ("", None)
        yield Notice(text, "info" if is_fine_tuned else "stale", *action)
    elif names := request.list_differences(corpus, config):
        settings = translate_differences(format_settings({n: getattr(config, n) for n in names}))
        if request.due_training:
            text = tr(
                "This result has {settings}. The new settings wait for the run in training.",
                settings=settings,
            )
        else:
            text = tr(
                "This result has {settings}. Press Train for the settings above.", settings=settings
            )
        action = (tr("Restore its settings"), ("select", run.number)) if run else ("", None)
        yield Notice(text, "stale", *action)


def _describe_preset(corpus: Corpus) -> Iterator[Notice]:
    request = train_form.get_request()
    if not (before := request.config_before_preset):
        return
    after, changes = request.get_config(corpus), []
    for name, setting in get_settings(TrainConfig).items():
        if name != "aim" and (old := getattr(before, name)) != (new := getattr(after, name)):
            is_number = setting.kind in (int, float)
            label = translate_differences(format_settings({name: new}))
            changes.append(f"{tr(setting.label)} {old:g} → {new:g}" if is_number else label)
    if changes:
        yield Notice(tr("The preset changed: {changes}.", changes=tr(", ").join(changes)))


def _describe_sample(
    displayed: DisplayedRuns, corpus: Corpus, offers_whole: bool
) -> Iterator[Notice]:
    if (sample := get_preview_corpus(corpus)) is corpus:
        return
    template = (
        tr("This result is for a random sample, {count:,} words or {fraction:.0%} of the text.")
        if displayed.digest == compute_digest(sample)
        else tr(
            "To answer quickly, the controls train on a random sample, {count:,} words or "
            "{fraction:.0%} of the text."
        )
    )
    notice = Notice(template.format(count=sample.tokens, fraction=sample.tokens / corpus.tokens))
    if offers_whole:
        with suppress(ExplorerError):  # such a run cannot be trained
            trial = train_form.get_request().build_trial(corpus, is_whole=True)
            duration = format_duration(get_user_state().trainer.estimate_seconds([trial]))
            action = tr("Train on the whole text: about {time}", time=duration)
            notice = notice._replace(action=action, event=("train_whole", None))
    yield notice


def _describe_preset_offer(displayed: DisplayedRuns, corpus: Corpus) -> Iterator[Notice]:
    """Offer the tuned preset after a plain run on a small text."""
    summary = displayed.run and get_user_state().results.get_summary(displayed.run)
    if not (summary and summary.is_finished and corpus.tokens < LARGE_CORPUS_TOKENS):
        return
    if not (
        summary.config.is_extended or summary.config.needs_ppmi_svd or summary.history.started_from
    ):
        yield Notice(
            tr("On a text of this size, two extensions usually give better nearest neighbours."),
            action=tr("Use the preset “{name}”", name=tr(PRESETS["kind"].label)),
            event=("set", ["preset", "kind"]),
        )
