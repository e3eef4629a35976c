import threading
from dataclasses import replace

import pytest

from tests.helpers import wait_until
from w2v_core import ExplorerError
from w2v_core.workspace.jobs import JobQueue
from w2v_core.workspace.scheduler import (
    CONFIRMATION_SECONDS,
    Computation,
    Pool,
    Priority,
    Resource,
    Scheduler,
)

TRAINING_POOL = Pool(Resource.TRAINING, max_tasks=8, max_active_tasks=2)


class ObservedQueue(JobQueue):
    """A queue that records the jobs that it has deferred, so that no test needs a sleep."""

    def __init__(self):
        super().__init__(is_preemptive=False)
        self.removed_jobs = set()

    def remove_job(self, job):
        super().remove_job(job)
        self.removed_jobs.add(job)

    def wait_until_deferred(self, task):
        self.removed_jobs.discard(task)
        wait_until(lambda: task in self.removed_jobs)
        assert task.is_pending


@pytest.fixture
def training_queue():
    return ObservedQueue()


@pytest.fixture
def layout_queue():
    return ObservedQueue()


@pytest.fixture
def abandoned():
    return threading.Event()


@pytest.fixture
def scheduler(training_queue, layout_queue, abandoned, monkeypatch):
    monkeypatch.setattr("w2v_core.workspace.scheduler.BACKGROUND_DELAY_SECONDS", 0)
    yield (scheduler := Scheduler(training_queue, layout_queue, abandoned.is_set))
    scheduler.discard_all()


def report_progress_forever(on_progress):
    while True:
        on_progress(0.25)


def plan_background(key, function=lambda _: "done"):
    return Computation(key, function, TRAINING_POOL, Priority.BACKGROUND)


def test_same_key_is_computed_once(scheduler):
    tasks = [scheduler.submit(Computation("key", lambda _, n=n: n)) for n in (0, 1)]
    assert tasks[0] is tasks[1]
    assert tasks[0].get_result() == 0
    assert scheduler.request(Computation("key", lambda _: 2)) is tasks[0]


def test_lookup_starts_nothing(scheduler):
    assert (scheduler.get_task("key"), scheduler.is_pending("key")) == (None, False)


def test_failure_is_retried_only_on_request(scheduler):
    with pytest.raises(ExplorerError, match="ZeroDivisionError"):
        scheduler.submit(Computation("key", lambda _: 1 / 0)).get_result()
    computation = Computation("key", lambda _: "done")
    assert scheduler.submit(computation).has_failed
    assert scheduler.request(computation).get_result() == "done"


def test_long_computation_needs_confirmation(scheduler):
    computation = Computation("key", lambda _: "done", estimated_seconds=CONFIRMATION_SECONDS)
    assert (scheduler.submit(computation), scheduler.get_task("key")) == (None, None)
    task = scheduler.request(computation)
    assert (task.get_result(), scheduler.submit(computation)) == ("done", task)
    assert scheduler.submit(replace(computation, key=2, estimated_seconds=CONFIRMATION_SECONDS - 1))


def test_cancelled_task_stays_cancelled_until_discarded(scheduler):
    task = scheduler.submit(Computation("key", report_progress_forever))
    wait_until(lambda: task.fraction)
    scheduler.cancel("key")
    with pytest.raises(ExplorerError, match="stopped"):
        task.get_result()
    computation = Computation("key", lambda _: "done")
    assert scheduler.submit(computation) is task
    scheduler.discard("key")
    assert scheduler.submit(computation).get_result() == "done"


def test_discard_stops_pending_tasks_and_keeps_results(scheduler):
    (finished := scheduler.submit(Computation(1, lambda _: "done"))).wait()
    pending = scheduler.submit(Computation(2, report_progress_forever))
    scheduler.discard_all()
    assert pending.wait()
    assert (scheduler.get_task(1), scheduler.get_task(2)) == (finished, None)


def test_tasks_run_serially_and_evicted_task_stops(scheduler):
    pool = Pool(Resource.USER_CORE, max_tasks=2)
    first = scheduler.submit(Computation(1, report_progress_forever, pool))
    wait_until(lambda: first.fraction)
    second = scheduler.submit(Computation(2, lambda _: "second", pool))
    wait_until(lambda: second.queue_position == 1)
    assert scheduler.submit(Computation(3, lambda _: "third", pool)).get_result() == "third"
    assert (first.wait(60), second.get_result()) == (True, "second")


def test_eviction_takes_failed_then_least_recently_used_task_of_same_pool(scheduler):
    pool = Pool(resource=None, max_tasks=2)
    scheduler.submit(Computation("other pool", lambda _: "done")).wait()
    for key in 1, 0, 2:
        scheduler.submit(Computation(key, lambda _, key=key: 1 / key, pool)).wait()
    assert (scheduler.get_task(0), scheduler.get_task(1).value) == (None, 1)
    scheduler.submit(Computation(3, lambda _: "done", pool))
    assert [key for key in ("other pool", 1, 2, 3) if scheduler.get_task(key)] == [
        "other pool",
        1,
        3,
    ]


def test_active_limit_evicts_background_before_foreground(scheduler, training_queue):
    training_queue.try_acquire("other job")
    requested = scheduler.request(plan_background(0))
    tasks = [requested, *(scheduler.submit(plan_background(key)) for key in (1, 2))]
    training_queue.remove_job("other job")
    assert [task.wait() and task.value for task in tasks] == ["done", None, "done"]


@pytest.mark.parametrize("queue_name", ["training_queue", "layout_queue"])
def test_background_task_waits_for_empty_queues(scheduler, training_queue, request, queue_name):
    (busy_queue := request.getfixturevalue(queue_name)).try_acquire("other job")
    training_queue.wait_until_deferred(task := scheduler.submit(plan_background("key")))
    busy_queue.remove_job("other job")
    assert task.get_result() == "done"


def test_running_background_task_yields_to_foreground(scheduler):
    background = scheduler.submit(plan_background(1, report_progress_forever))
    wait_until(lambda: background.fraction)
    assert scheduler.submit(Computation(2, lambda _: "done", TRAINING_POOL)).get_result() == "done"
    assert background.is_pending


def test_background_tasks_run_most_recent_first(scheduler, training_queue):
    training_queue.try_acquire("other job")
    order = []
    tasks = [
        scheduler.submit(plan_background(key, lambda _, key=key: order.append(key) or True))
        for key in (1, 2)
    ]
    training_queue.remove_job("other job")
    assert all(task.get_result() for task in tasks)
    assert order == [2, 1]


def test_request_promotes_background_task(scheduler, training_queue, layout_queue):
    layout_queue.try_acquire("other job")
    training_queue.wait_until_deferred(task := scheduler.submit(plan_background("key")))
    assert scheduler.request(plan_background("key")) is task
    assert task.get_result() == "done"


def test_training_pauses_while_user_is_away(scheduler, training_queue, abandoned):
    abandoned.set()
    training_queue.wait_until_deferred(task := scheduler.request(plan_background("key")))
    abandoned.clear()
    assert task.get_result() == "done"


def test_queued_task_is_discarded_after_poll_timeout(scheduler, layout_queue):
    layout_queue.try_acquire("other job")
    pool = Pool(Resource.LAYOUT_PROCESS, max_tasks=2, poll_timeout_seconds=600)
    task = scheduler.submit(Computation("key", lambda _: "done", pool))
    task.polled_at -= 601
    assert (task.wait(), task.value, scheduler.get_task("key")) == (True, None, None)
