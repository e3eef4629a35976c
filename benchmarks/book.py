"""Measure each model's speed and quality with its defaults on one book. Print a Markdown table."""

import argparse

from corpora import load_book_paragraphs
from peak import count_multiply_adds, measure_peak_throughput
from word_classes import compute_class_precision

from w2v_core import Corpus, Model, TrainConfig, train
from w2v_core.common.config.variants import MODELS, OUTPUT_LAYERS


def measure_peak_fraction(corpus: Corpus, model: Model) -> float:
    """Return the fraction of the processor's multiply-add throughput that training reached."""
    config, history = model.config, model.history
    name = f"{config.architecture}:{config.output_layer}"
    settings = config.dim, config.window, config.negatives, config.subsample
    count = count_multiply_adds(corpus, name, *settings) * history.words / corpus.tokens
    return count / history.seconds / measure_peak_throughput(config.threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="(default: the King James New Testament)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--layers", nargs="+", choices=OUTPUT_LAYERS, default=OUTPUT_LAYERS)
    options = parser.parse_args()

    corpus = Corpus.from_text("\n\n".join(load_book_paragraphs(options.file, "Mat1:1-Rev22:21")))
    print(f"{corpus.tokens:,} words, {len(corpus.vocabulary):,} kept\n")
    print("| Model | Same class | Seconds | With Adam | Seconds |\n" + "|---" * 5 + "|")
    for architecture, output_layer in (model for model in MODELS if model[1] in options.layers):
        cells = [f"{architecture}, {output_layer}"]
        for optimizer in ("sgd", "adam"):
            variant = {"architecture": architecture, "output_layer": output_layer}
            config = TrainConfig(**variant, optimizer=optimizer, threads=options.threads)
            model = train(corpus, config)
            cells += [
                f"{compute_class_precision(model.vectors):.3f}",
                f"{model.history.seconds:.1f}",
            ]
            if (output_layer, optimizer) == ("softmax", "sgd"):
                cells[-1] += f" ({measure_peak_fraction(corpus, model):.0%} of the peak)"
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
