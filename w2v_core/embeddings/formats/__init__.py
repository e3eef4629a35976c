"""The file formats of vectors and evaluation sets, for exchange with other tools."""

from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet
