import numpy as np
import pytest

from tests import gensim_reference
from tests.gensim_reference import compute_digest
from w2v_core import Vectors
from w2v_core.analysis.evaluation.scores import evaluate_vectors
from w2v_core.embeddings.formats.evaluation_sets import load_named_set, read_evaluation_set


def build_random_vectors(questions):
    """Return random vectors for 60% of the words of `questions`, case variants and distractors."""
    rng = np.random.default_rng(0)
    question_words = sorted({word for words in questions.words for word in words})
    words = [word for word in question_words if rng.random() < 0.6]
    words += [word.swapcase() for word in words[::3]] + [f"w{row}" for row in range(2_500)]
    words = rng.permutation(sorted(set(words))).tolist()
    return Vectors(words, rng.normal(size=(len(words), 6)))


@pytest.mark.parametrize("restrict", [300_000, 2_400])
def test_google_analogy_scores_match_gensim(standard_sets, restrict):
    questions = load_named_set("google")
    vectors = build_random_vectors(questions)
    matrix, row = (
        vectors.matrix.astype(float),
        {word: row for row, word in enumerate(vectors.words)},
    )
    for words in questions.words[::7]:  # make some answers correct
        if all(word in row for word in words):
            a, b, c = (matrix[row[word]] / np.linalg.norm(matrix[row[word]]) for word in words[:3])
            matrix[row[words[3]]] = b - a + c
    vectors = Vectors(vectors.words, matrix)
    expected = gensim_reference.evaluate_analogies(vectors.words, vectors.matrix, restrict)
    result = evaluate_vectors(vectors, questions, restrict)
    assert result.total.score == pytest.approx(expected["score"])
    assert expected["correct_count"] >= 15  # random vectors get about one
    assert [s.covered for s in [*result.sections, result.total]] == expected["covered_counts"]
    missed = [tuple(word.upper() for word in miss.question) for miss in result.missed]
    assert compute_digest(missed) == expected["incorrect_digest"]
    assert result.total.questions == 19_544


@pytest.mark.parametrize(
    ("name", "file"), [("wordsim353", "wordsim353.tsv"), ("simlex999", "simlex999.txt")]
)
def test_word_pair_scores_match_gensim(standard_sets, name, file):
    vectors = build_random_vectors(load_named_set(name))
    pearson, spearman, oov_percent = gensim_reference.evaluate_pairs(
        vectors.words, vectors.matrix, file
    )
    result = evaluate_vectors(vectors, load_named_set(name))
    assert (result.total.score, result.pearson) == pytest.approx((spearman, pearson), abs=1e-4)
    assert result.total.coverage == pytest.approx(1 - oov_percent / 100)


@pytest.mark.parametrize("text", ["w x y z", "a x 1\ny z 2"])
def test_zero_coverage_has_no_score(tmp_path, text):
    (tmp_path / "set.txt").write_text(text)
    total = evaluate_vectors(
        Vectors(["a", "b"], np.eye(2)), read_evaluation_set(tmp_path / "set.txt")
    ).total
    assert (total.score, total.coverage) == (None, 0)


@pytest.mark.parametrize("text", ["a y B x\nb x x a\na b a b", "y A 1\nx b 2\nx x 3\na b 4"])
def test_evaluation_counts_questions_per_uncovered_word(tmp_path, text):
    (tmp_path / "set.txt").write_text(text)
    vectors, questions = (
        Vectors(["a", "b", "y"], np.eye(3)),
        read_evaluation_set(tmp_path / "set.txt"),
    )
    assert evaluate_vectors(vectors, questions).uncovered == {"x": 2}
    assert list(evaluate_vectors(vectors, questions, 2).uncovered.items()) == [("x", 2), ("y", 1)]
