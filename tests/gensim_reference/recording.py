"""Record gensim's results under a digest of their arguments, and replay them."""

import hashlib
import json
import os
from functools import wraps
from importlib import import_module
from pathlib import Path

from tests.gensim_reference.environment import run_with_gensim

_DIRECTORY = Path(__file__).with_name("recordings")


def compute_digest(value):
    """Return a hash of JSON data, which may contain bytes and NumPy arrays."""
    text = json.dumps(value, default=lambda v: v.hex() if isinstance(v, bytes) else v.tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def call_undecorated(module_name, function_name, arguments):
    return getattr(import_module(module_name), function_name).__wrapped__(*arguments)


def replay_recording(function):
    """Replay the result of `function` for exactly these arguments. RECORD_GENSIM runs it."""

    @wraps(function)
    def get_result(*arguments):
        name = function.__name__
        path = _DIRECTORY / f"{name}-{compute_digest(arguments)}.json"
        if os.environ.get("RECORD_GENSIM"):
            result = run_with_gensim(call_undecorated, function.__module__, name, arguments)
            path.write_text(json.dumps(result, ensure_ascii=False) + "\n", "utf-8")
        assert path.exists(), f"the arguments of {name} have changed; run `make record-gensim`"
        return json.loads(path.read_text("utf-8"))

    return get_result
