"""Upgrades from older stored layouts to the current one, applied in memory when a file is read.

A step adds the keys that its version introduced, with the values that older files imply, and
overwrites none. A version that only added checksums or optional keys needs no step. The layouts
are described in docs/formats.md.
"""

from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

_Document = dict[str, Any]
_Arrays = Mapping[str, NDArray[Any]]


def migrate_document(kind: str, version: int, document: _Document, arrays: _Arrays) -> None:
    """Upgrade `document` in place, from `version` to the current layout of `kind`."""
    if kind == "model" and version <= _LAST_UNRELIABLE_MODEL_VERSION:
        version = 1
    for step_version, step in _STEPS.get(kind, {}).items():
        if version < step_version:
            step(document, arrays)


def _upgrade_model_to_2(document: _Document, arrays: _Arrays) -> None:
    _add_defaults(document, "history", context_use=None)


def _upgrade_model_to_3(document: _Document, arrays: _Arrays) -> None:
    """Mark the model as classic word2vec trained from scratch, as all older models were."""
    _add_defaults(document, "train_config", aim="classic", word_order=False, subwords="none")
    _add_defaults(document, "history", started_from=None)


def _upgrade_model_to_6(document: _Document, arrays: _Arrays) -> None:
    """Record that duplicates of the validation sentences were in the training set."""
    _add_defaults(document, "history", saw_validation_copies=True)


def _upgrade_model_to_7(document: _Document, arrays: _Arrays) -> None:
    _add_defaults(document, "train_config", noise_exponent=0.75)


def _upgrade_corpus_to_2(document: _Document, arrays: _Arrays) -> None:
    document.setdefault("files", [])


def _upgrade_snapshots_to_3(document: _Document, arrays: _Arrays) -> None:
    """Add the row indices. Older snapshots hold the first rows: the most frequent words."""
    document.setdefault("rows", [*range(arrays["vectors"].shape[1])])
    document.setdefault("start_score", None)


def _upgrade_halves_to_2(document: _Document, arrays: _Arrays) -> None:
    """Record that duplicate sentences could fall into different halves."""
    document.setdefault("keeps_copies_together", False)


def _add_defaults(document: _Document, section: str, **defaults: object) -> None:
    if section in document:
        document[section] = defaults | document[section]


# Releases up to this model version copied imported and published models under their own version
# number without upgrading them, so such a file can have any older layout.
_LAST_UNRELIABLE_MODEL_VERSION = 6

# By kind, and then in ascending order of the version that the step upgrades to.
_STEPS: dict[str, dict[int, Callable[[_Document, _Arrays], None]]] = {
    "model": {
        2: _upgrade_model_to_2,
        3: _upgrade_model_to_3,
        6: _upgrade_model_to_6,
        7: _upgrade_model_to_7,
    },
    "corpus": {2: _upgrade_corpus_to_2},
    "snapshots": {3: _upgrade_snapshots_to_3},
    "halves": {2: _upgrade_halves_to_2},
}
