"""Call a function in gensim's own environment, since gensim has no build for Python 3.14."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
GENSIM_PYTHON = ROOT / ".venv-gensim" / "bin" / "python"
_PROGRAM = """
import pickle, sys
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
"""


def run_with_gensim(function, *arguments):
    """Return `function(*arguments)` from a new process. Its module must not import w2v_core."""
    if not GENSIM_PYTHON.exists():
        sys.exit("gensim's environment is missing; run `make .venv-gensim/installed`.")
    output = subprocess.check_output(
        [GENSIM_PYTHON, "-c", _PROGRAM],
        input=pickle.dumps((function, arguments)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, ROOT / "benchmarks"]))},
    )
    return pickle.loads(output)
