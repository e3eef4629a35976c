import io
import time
import zipfile

import pytest
import torch

from w2v_core import Corpus, TrainConfig
from w2v_core.common.config.text import TextConfig
from w2v_core.common.progress import ignore_progress
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import Upload
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec.architectures import TrainingExamples
from w2v_core.word2vec.huffman import build_tree
from w2v_core.word2vec.weights import create_initial_weights
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.sessions.transfers import import_run


def get_sentences(corpus):
    return [" ".join(corpus.get_sentence(index)) for index in range(corpus.sentence_count)]


def tokenize_text(text, **options):
    return get_sentences(Corpus.from_text(text, **options))


def build_target_examples(targets):
    """Return `TrainingExamples` with `targets` and no inputs."""
    return TrainingExamples(None, None, torch.as_tensor(targets).long())


def build_random_parameters(config, counts, subwords=None):
    """Return weights large enough that every gradient term is significant."""
    weights = create_initial_weights(config, counts, subwords)
    parameters = NetworkParameters(config, counts, build_tree(counts), subwords, weights)
    generator = torch.Generator().manual_seed(0)
    for weights in parameters.network.parameters():
        weights.data.normal_(0, 1.3 / config.dim**0.25, generator=generator)
    return parameters


def build_random_network(config, counts, subwords=None):
    return build_random_parameters(config, counts, subwords).network


def wait_until(condition):
    """Poll `condition` and return its first truthy result. The timeout only prevents hangs."""
    for _ in range(30_000):
        if result := condition():
            return result
        time.sleep(0.01)
    pytest.fail("timed out waiting for condition")


def start_training(user, corpus, **settings):
    """Start a training job on `corpus`, by default with enough epochs to run until stopped."""
    config = TrainConfig(**{"aim": "classic", "epochs": 10_000, "engine": "numba"} | settings)
    user.trainer.start_trials([Trial(corpus, config, {})])
    return user.trainer.job


def run_training(user, corpus, **settings):
    job = start_training(user, corpus, **{"epochs": 2} | settings)
    job.wait()
    return job


def import_bytes(user, name, data):
    return import_run(user.workspace, user.limits, Upload(name, data), None, ignore_progress)


def build_corpus(name, data, **options):
    data = data.encode() if isinstance(data, str) else data
    return read_corpus([Upload(name, data)], TextConfig(**options), keep_documents=True)


def save_to_bytes(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def build_zip(files):
    def write_archive(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)

    return save_to_bytes(write_archive)
