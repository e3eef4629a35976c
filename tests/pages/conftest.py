import pytest

from pages.components import server
from tests.helpers import run_training


@pytest.fixture(autouse=True)
def user(app, small_default_sample):
    """The owner's state in the app that `AppTab` opens."""
    return server.get_user_state()


@pytest.fixture
def add_run(user):
    """A function that trains a run, by default for two epochs, and returns its number."""
    return lambda corpus, **settings: run_training(user, corpus, threads=1, **settings).run.number


@pytest.fixture
def world_run(add_run, world):
    """The number of a fully trained run with hierarchical softmax."""
    return add_run(world, epochs=None, output_layer="hierarchical")
