"""The Word2Vec Explorer library. The names exported here are public; all others are internal.

They are imported lazily, so that the UMAP process can import this package without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from w2v_core.common.config.training import TrainConfig
    from w2v_core.common.errors import ExplorerError
    from w2v_core.corpus.corpus import Corpus
    from w2v_core.embeddings.vectors import Vectors
    from w2v_core.training.model import Model
    from w2v_core.training.training_run import DivergedError, train

__all__ = ["Corpus", "DivergedError", "ExplorerError", "Model", "TrainConfig", "Vectors", "train"]

_MODULES = {
    "Corpus": "corpus.corpus",
    "DivergedError": "training.training_run",
    "ExplorerError": "common.errors",
    "Model": "training.model",
    "TrainConfig": "common.config.training",
    "Vectors": "embeddings.vectors",
    "train": "training.training_run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
