"""What `WorkerProcess` guarantees to the parsers, the self-check and the layouts."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from w2v_core.common.processes import WorkerExitError, WorkerProcess


def run_script(path):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.check_output([sys.executable, path], env=environment, timeout=60).split()


def test_process_survives_exception_and_restarts_after_crash():
    with closing(WorkerProcess()) as process:
        first_pid = process.call(os.getpid)
        with pytest.raises(ValueError, match="invalid literal"):
            process.call(int, "x")
        assert process.call(os.getpid) == first_pid
        with pytest.raises(WorkerExitError, match="code 3"):
            process.call(os._exit, 3)
        assert process.call(os.getpid) != first_pid


def test_abandoned_stream_leaves_no_items_for_next_call():
    with closing(WorkerProcess()) as process:
        assert next(process.stream(range, 10**9)) == 0
        assert list(process.stream(range, 5, 7)) == [5, 6]


@pytest.mark.parametrize("exit_function", ["os._exit", "sys.exit"])
def test_busy_child_exits_with_parent_and_does_not_rerun_script(exit_function, tmp_path):
    (script := tmp_path / "script.py").write_text(f"""
import os, sys, threading, time
from w2v_core.common.processes import WorkerProcess, send_item
print("started", flush=True)
is_busy, work = threading.Event(), lambda: [send_item(0), time.sleep(600)]
call = lambda: WorkerProcess().call(work, on_item=lambda _: is_busy.set())
threading.Thread(target=call, daemon=True).start()
is_busy.wait()
{exit_function}(0)
""")
    # The child inherits stdout, so this returns only after the child has exited too.
    assert run_script(script) == [b"started"]


def test_worker_of_multiprocessing_pool_can_start_process(tmp_path):
    (script := tmp_path / "script.py").write_text("""
import multiprocessing
from w2v_core.common.processes import WorkerProcess
def compute_abs(number):
    return WorkerProcess().call(abs, number)
OFFSET = compute_abs(-1)  # runs again while the pool's worker imports this script
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(OFFSET + pool.apply(compute_abs, [-2]))
""")
    assert run_script(script) == [b"3"]
