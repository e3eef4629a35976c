"""What each entry point imports. torch alone takes seconds and hundreds of megabytes."""

import subprocess
import sys

import pytest

COMMAND_SCRIPT = """
import contextlib, sys
from w2v_core.cli import main
with contextlib.suppress(SystemExit):
    assert main(sys.argv[1:]) == 0
print(*sys.modules)
"""


def list_imported_modules(script, *arguments):
    output = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    return set(output.splitlines()[-1].split())


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_help_imports_no_library(flag):
    assert not list_imported_modules(COMMAND_SCRIPT, flag) & {"numpy", "tqdm", "w2v_core.corpus"}


@pytest.mark.parametrize("options", [[], ["--aim", "classic", "--subwords"]], ids=str)
def test_training_on_numba_does_not_import_torch(options, tmp_path):
    arguments = "train", "sample:world", "--epochs", "1", "--out", tmp_path / "model.w2v", *options
    modules = list_imported_modules(COMMAND_SCRIPT, *arguments)
    assert "numba" in modules
    assert "torch" not in modules


def test_app_imports_torch_only_at_server_start():
    """The layout process starts first, and so uses another core meanwhile."""
    assert "torch" not in list_imported_modules("import app, sys; print(*sys.modules)")
