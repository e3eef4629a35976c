"""Test whether each slider of the Train page changes the scores, from one end to the other.

The other settings are the page's defaults. A last row changes only the seed, and should not differ.
"""

import argparse
from dataclasses import replace

from pages.views.train.controls import SLIDER_STOPS
from w2v_core import Corpus, TrainConfig, train
from w2v_core.analysis.evaluation import MEASURES, NeighbourScore
from w2v_core.analysis.evaluation.neighbour_score import compute_neighbour_score
from w2v_core.workspace.experiments import PRESETS, get_base_config
from w2v_core.workspace.experiments.presets import build_config
from w2v_core.workspace.experiments.trials import train_allowing_divergence


def score_config(corpus: Corpus, config: TrainConfig) -> NeighbourScore:
    model = train_allowing_divergence(train, corpus, config)
    score = compute_neighbour_score(corpus, config.holdout, model.matrix)
    assert score, "the text is too small for a score"
    return score


def print_row(label: str, corpus: Corpus, first: TrainConfig, second: TrainConfig) -> None:
    scores = score_config(corpus, first), score_config(corpus, second)
    cells = [" to ".join(f"{score.estimate_mean().value:z.2f}" for score in scores)]
    for measure, scale in zip(MEASURES, (1, 100), strict=True):
        difference = scores[1].estimate_difference(scores[0], measure)
        text = f"{scale * difference.value:+.2f} ±{scale * difference.margin:.2f}"
        cells.append(f"**{text}**" if difference.sign else text)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="novels")
    for file in parser.parse_args().files:
        corpus = Corpus.from_files([file])
        base = get_base_config(corpus)
        print(f"{corpus!r}\n\n| Change | Similarity | Difference | In relatedness |\n{'|---' * 4}|")
        for name, (first, *_, last) in SLIDER_STOPS.items():
            configs = (replace(base, **{name: value}) for value in (first, last))
            print_row(f"{name} {first:g} to {last:g}", corpus, *configs)
        print_row(
            PRESETS["kind"].label, corpus, base, build_config(corpus, PRESETS["kind"].overrides)
        )
        print_row("seed 1 to 2", corpus, base, replace(base, seed=2))


if __name__ == "__main__":
    main()
