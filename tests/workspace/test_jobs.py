import threading

import pytest

from tests.helpers import wait_until
from w2v_core import ExplorerError
from w2v_core.workspace import jobs
from w2v_core.workspace.jobs import JobQueue, Task


def report_progress_forever(on_progress):
    while True:
        on_progress(0.25)


def test_task_is_idle_until_started():
    thread_count = threading.active_count()
    task = Task(lambda _: "done")
    assert (threading.active_count() <= thread_count, task.is_active, task.value) == (
        True,
        False,
        None,
    )
    assert task.start().get_result() == "done"


def test_task_reports_progress_and_stops_on_request():
    task = Task(report_progress_forever).start()
    wait_until(lambda: task.fraction == 0.25)
    task.stop()
    with pytest.raises(ExplorerError, match="stopped"):
        task.get_result()


@pytest.mark.parametrize("is_preemptive", [True, False])
def test_only_preemptive_queue_rotates_after_time_slice(monkeypatch, is_preemptive):
    monkeypatch.setattr(jobs, "TIME_SLICE_SECONDS", -1)
    queue = JobQueue(is_preemptive)
    assert (queue.try_acquire("first"), queue.try_acquire("second")) == (True, False)
    assert queue.try_acquire("first") != is_preemptive
