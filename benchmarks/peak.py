"""The training kernels' useful multiply-adds a second, as a share of one core's peak.

The peak is NumPy's best float32 matrix product on one thread, measured before each epoch, since a
core's speed drifts. Each model trains with its defaults and one worker, and its best epoch counts.
An epoch's time includes subsampling and drawing noise, but not reading or counting the corpus.

A cell is an input vector and an output vector that are trained against each other. It takes three
multiply-adds for each dimension: one for the score, and one for each vector's step. A word has

    skip-gram   a cell for each neighbour in its window, and 8 for noise;
    CBOW        a cell for itself, and 6 for noise;

and GloVe has a cell for each count. Padding, empty cells, CBOW's window sums, sigmoids and AdaGrad
count for nothing.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from common import describe_machine, print_header, print_row
from wordvane import GloVe, Word2Vec, cooccurrence
from wordvane.models.callbacks import CallbackAny2Vec
from wordvane.models.word2vec import LineSentence
from wordvane.training.sampling import keep_chances

EPOCHS = 5  # fewer would draw noise more often than a usual run does
SKIP_GRAM_NOISE, CBOW_NOISE = 8, 6  # rows a tile; see training/plan.py


def peak_rate(size: int = 1536, repeats: int = 4) -> float:
    """Multiply-adds a second."""
    left, right, product = np.random.default_rng(0).random((3, size, size), np.float32)
    seconds = []
    with threadpool_limits(1):
        for _ in range(repeats):
            started = time.perf_counter()
            np.matmul(left, right, out=product)
            seconds.append(time.perf_counter() - started)
    return size**3 / min(seconds)


class Stopwatch(CallbackAny2Vec):
    def __init__(self) -> None:
        self.epoch_seconds: list[float] = []
        self.peak_rates: list[float] = []

    def on_epoch_begin(self, model: Any) -> None:
        self.peak_rates.append(peak_rate())
        self.started = time.perf_counter()

    def on_epoch_end(self, model: Any) -> None:
        self.epoch_seconds.append(time.perf_counter() - self.started)


def words_and_pairs(model: Word2Vec, corpus: Path) -> tuple[int, int]:
    """How many of each an epoch trains, on average, after subsampling."""
    counts = model.wv.expandos["count"]
    chances = keep_chances(counts, model.sample, counts.sum())
    chance_of = dict(zip(model.wv.index_to_key, chances.tolist(), strict=True))
    kept = [sum(chance_of.get(word, 0) for word in line) for line in LineSentence(corpus)]
    pairs = np.maximum(np.subtract.outer(kept, np.arange(1, model.window + 1)), 0)
    return round(sum(kept)), round(2 * pairs.sum())


def report(name: str, cells: int, model: Any, watch: Stopwatch) -> None:
    seconds, peak = min(watch.epoch_seconds), max(watch.peak_rates)
    rate = 3 * model.vector_size * cells / seconds
    rates = f"{rate / 1e9:.1f}", f"{peak / 1e9:.1f}"
    print_row(name, f"{cells:,}", f"{seconds:.2f}", *rates, f"{rate / peak:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    corpus = parser.parse_args().corpus
    print(describe_machine())
    print_header("kernel", "cells an epoch", "seconds", "billions a second", "peak", "share")
    settings: dict[str, Any] = {"corpus_file": corpus, "epochs": EPOCHS, "workers": 1}

    model = Word2Vec(sg=1, callbacks=[watch := Stopwatch()], **settings)
    words, pairs = words_and_pairs(model, corpus)
    report("skip-gram", pairs + SKIP_GRAM_NOISE * words, model, watch)

    model = Word2Vec(sg=0, callbacks=[watch := Stopwatch()], **settings)
    report("CBOW", (1 + CBOW_NOISE) * words, model, watch)

    glove = GloVe(callbacks=[watch := Stopwatch()], **settings)
    report("GloVe", cooccurrence(corpus_file=corpus).matrix.nnz, glove, watch)


if __name__ == "__main__":
    main()
