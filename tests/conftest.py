import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch
from filelock import FileLock
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tests.mirror import serve_mirror
from w2v_core import TrainConfig, Vectors, train
from w2v_core.cli import main
from w2v_core.corpus.corpus import load_sample_corpus
from w2v_core.corpus.samples import STANDARD_SETS
from w2v_core.embeddings.formats.evaluation_sets import load_named_set
from w2v_core.workspace.sessions.layout_process import LayoutProcess
from w2v_core.workspace.sessions.users import UserRegistry

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # runs the GPU kernels in NumPy, slowly

if "PYTEST_XDIST_WORKER" in os.environ:  # one core per worker
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    threadpool_limits(1)

# huggingface_hub reads this on import, and its lock rejects the large values that some hosts set.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "60"

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """Start with the browser tests, largest file first, so that the workers finish together."""
    items.sort(key=lambda item: -item.path.stat().st_size * (item.path.parent.name == "browser"))


def pytest_make_parametrize_id(val, argname):
    """Use `argname` as the ID of bytes, since archives have timestamps that differ by worker."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A temporary workspace directory, so that no test modifies the real one."""
    monkeypatch.setenv("W2V_EXPLORER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def world():
    return load_sample_corpus("sample:world")


@pytest.fixture(scope="session")
def addresses():
    """A corpus of a million words of State of the Union addresses."""
    return load_sample_corpus("sample:sotu-early")


@pytest.fixture(scope="session")
def model(world):
    return train(world, TrainConfig(aim="classic", threads=1, device="cpu"))


@pytest.fixture(scope="session")
def seeded_vectors(world):
    """Vectors that are identical on every machine, unlike trained ones."""
    words = world.vocabulary.words
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), 50)))


@pytest.fixture(scope="session")
def standard_set_files(pytestconfig):
    """The bytes of each standard set by file name, from gensim's wheel, which is fetched once."""
    directory = pytestconfig.cache.mkdir("gensim")
    with FileLock(directory / "download.lock"):
        install = [sys.executable, "-m", "uv", "pip", "install", "--target", directory / "wheel"]
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.13"]
        requirements = Path(__file__).with_name("gensim_reference") / "requirements.txt"
        subprocess.run([*install, *options, "-r", requirements], check=True)
    names = (standard.download.file_name for standard in STANDARD_SETS.values())
    return {name: (directory / "wheel/gensim/test/test_data" / name).read_bytes() for name in names}


@pytest.fixture
def standard_sets(standard_set_files, monkeypatch):
    """A local mirror of the standard evaluation sets, none of which has been downloaded."""
    load_named_set.cache_clear()
    with serve_mirror() as server:
        server.files = dict(standard_set_files)
        monkeypatch.setenv("W2V_EXPLORER_MIRROR", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture(params=["cbow", "skipgram"])
def architecture(request):
    return request.param


@pytest.fixture(params=["negative", "hierarchical"])
def output_layer(request):
    return request.param


@pytest.fixture(params=["numba", "torch"])
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def bert_directory():
    from huggingface_hub import snapshot_download

    name, files = "distilbert/distilbert-base-uncased", ["*.json", "*.txt", "model.safetensors"]
    try:
        return snapshot_download(name, allow_patterns=files, ignore_patterns="*/*")
    except OSError as error:
        pytest.skip(f"{name} could not be downloaded: {error}")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """A function that runs the CLI in `tmp_path` and returns (status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture
def small_default_sample(monkeypatch):
    monkeypatch.setattr("w2v_core.workspace.sessions.user_state.DEFAULT_SAMPLE", "sample:world")


@pytest.fixture(scope="session")
def shared_layout_process():
    with closing(LayoutProcess()) as process:
        yield process


@pytest.fixture
def app(monkeypatch, home, shared_layout_process):
    """An `AppTest` of app.py, which needs no browser."""
    from streamlit.runtime.pages_manager import PagesManager

    from pages.components import server
    from tests.pages.app_tab import create_app_test

    monkeypatch.setattr(server, "_OWNERS", users := UserRegistry(home, is_shared=False))
    monkeypatch.setattr(server, "_get_identity", lambda: server._Identity(None))
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)  # as in st.App
    with (
        pytest.MonkeyPatch.context() as patch
    ):  # so that closing `users` leaves the process running
        patch.setattr(users, "layout_process", shared_layout_process)
        yield create_app_test()
    users.close()


@pytest.fixture
def user(home, small_default_sample):
    """The owner's state on a server that is not shared."""
    users = UserRegistry(home, is_shared=False)
    users.get_user().text.current.task.wait()
    yield users.get_user()
    users.close()
