import subprocess
import sys

import pytest

LAYOUT_SCRIPT = """
import zlib, numpy as np
from w2v_core.analysis.maps import MapConfig, umap_import, worker
unit = np.random.default_rng(0).normal(size=(300, 20)).astype(np.float32)
unit /= np.linalg.norm(unit, axis=1, keepdims=True)
first = worker.compute_layout(unit, MapConfig())
others = [worker.compute_layout(unit, MapConfig(), first[:, :2])]
others.append(worker.compute_layout(unit, MapConfig(axes=3)))
print(zlib.crc32(np.hstack([first, *others]).tobytes()))
deferred = umap_import.deferred_functions
print(len(deferred), sum(bool(f.signatures) for f in deferred))
"""


def run_layout_script(preamble=""):
    return [
        *map(int, subprocess.check_output([sys.executable, "-c", preamble + LAYOUT_SCRIPT]).split())
    ]


def test_layout_calls_no_deferred_function():
    _, deferred_count, used_count = run_layout_script()
    assert deferred_count > 20 and used_count == 0


@pytest.mark.exhaustive  # the plain import compiles for a minute
def test_deferred_import_matches_plain_import():
    assert run_layout_script("import umap") == [run_layout_script()[0], 0, 0]
