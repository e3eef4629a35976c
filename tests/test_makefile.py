"""`make run` in an empty directory, with a fake uv that installs nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="needs make")

ROOT = Path(__file__).parents[1]
# It runs the Makefile's checks as a Python of the given version would.
FAKE_PYTHON = """#!{executable} -S
import sys
sys.version_info = {version}
exec(sys.argv[-1])
"""
# A request for a version, such as 3.14, finds the fake Python called python3.14.
FAKE_UV = """#!{executable} -S
import os, pathlib, shutil, sys
request = sys.argv[sys.argv.index("--python") + 1]
python = request if "/" in request else "./python" + request
if sys.argv[1] == "run":
    sys.exit(1) if not os.path.exists(python) else os.execv(python, [python, sys.argv[-1]])
if sys.argv[1] == "venv":
    pathlib.Path(".venv/bin").mkdir(parents=True)
    shutil.copy(python, ".venv/bin/python")
else:
    print("ran install")
    pathlib.Path(".venv/bin/w2v-explorer").write_text("#!/bin/sh\\necho ran w2v-explorer")
    pathlib.Path(".venv/bin/w2v-explorer").chmod(0o755)
"""


def write_program(path, template, **values):
    Path(path).write_text(template.format(executable=sys.executable, **values))
    Path(path).chmod(0o755)


def invoke_make_run(*variables):
    environment = {"PATH": f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}"}
    command = ["make", "run", *variables]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """An installation on a machine whose python3 is 3.15."""
    for name in ("Makefile", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    for name in ("requirements.txt", "pyproject.toml"):
        Path(name).touch()
    write_program("uv", FAKE_UV)
    write_program("python3", FAKE_PYTHON, version=(3, 15))
    write_program("python3.14", FAKE_PYTHON, version=(3, 14))
    assert "ran w2v-explorer" in invoke_make_run().stdout
    assert "(3, 14)" in Path(".venv/bin/python").read_text()
    Path(".venv/original").touch()


def test_run_installs_torch_first_and_compiles_no_kernel():
    shutil.rmtree(".venv")
    output = invoke_make_run().stdout
    assert output.index("--torch-backend auto") < output.index("-r requirements.txt")
    assert "--compile-bytecode" in output
    assert "warm_up" not in output


def test_valid_environment_is_reused_regardless_of_python_variable():
    output = invoke_make_run("PYTHON=./python3").stdout
    assert "ran w2v-explorer" in output
    assert "ran install" not in output
    assert Path(".venv/original").exists()


@pytest.mark.parametrize("version", [(3, 11), (3, 15), None])
def test_environment_with_other_or_missing_python_is_replaced(version):
    Path(".venv/bin/python").unlink()
    if version:
        write_program(".venv/bin/python", FAKE_PYTHON, version=version)
    output = invoke_make_run().stdout
    assert output.index("ran install") < output.index("ran w2v-explorer")
    assert not Path(".venv/original").exists()


def test_interrupted_installation_is_completed():
    Path(".venv/app").unlink()
    output = invoke_make_run().stdout
    assert output.index("ran install") < output.index("ran w2v-explorer")


@pytest.mark.parametrize("name", ["./python3", "./missing"])
def test_wrong_python_is_reported_and_nothing_is_deleted(name):
    write_program(".venv/bin/python", FAKE_PYTHON, version=(3, 11))
    result = invoke_make_run(f"PYTHON={name}")
    assert result.returncode != 0
    assert f"Python 3.14 is needed, and {name} is missing or another version" in result.stderr
    assert Path(".venv/original").exists()


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("pyproject.toml", 'requires-python = ">={},'),
        ("Dockerfile", "FROM python:{}-"),
        (".github/workflows/tests.yml", 'python-version: "{}"'),
        ("README.zh.md", "--python {} "),
        ("docs/install.md", "--python {} "),
    ],
)
def test_install_instructions_use_pinned_python_version(name, template):
    version = (ROOT / ".python-version").read_text().strip()
    assert template.format(version) in (ROOT / name).read_text("utf-8")
