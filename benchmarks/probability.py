"""The exact softmax beside NumPy's matrix products and negative sampling, and all five models.

python benchmarks/probability.py CORPUS [--similarity SET...] [--words N] [--workers N]

Every model has the same vocabulary, and trains on the corpus less every 20th line. Likelihood is
that of the pairs within 5 words of each other in those lines.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from common import describe_machine, own_peak_mb, print_header, print_row, quality
from wordvane import PMI, GloVe, SoftmaxSkipGram, Word2Vec, skipgram_pairs
from wordvane.models.saveload import load_any

HELD_OUT_EVERY = 20
SOFTMAX = "softmax skip-gram"
MODELS: dict[str, Callable[..., Any]] = {
    SOFTMAX: SoftmaxSkipGram,
    "skip-gram": partial(Word2Vec, sg=1),
    # Subsampling and shrinking windows change the pairs, so this is the fair rival in likelihood.
    "skip-gram on the same pairs": partial(Word2Vec, sg=1, sample=0, shrink_windows=False),
    "CBOW": Word2Vec,
    "GloVe": GloVe,
    "PMI": PMI,
}


def seconds_for(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def split(corpus: Path, training: Path, held_out: Path) -> None:
    with corpus.open("rb") as lines, training.open("wb") as most, held_out.open("wb") as rest:
        for number, line in enumerate(lines, 1):
            (most if number % HELD_OUT_EVERY else rest).write(line)


def train(name: str, corpus: Path, saved: Path, settings: dict[str, Any]) -> tuple[float, float]:
    """The seconds from text to a saved model, and the peak memory."""
    seconds = seconds_for(lambda: MODELS[name](corpus, progress=False, **settings).save(saved))
    return seconds, own_peak_mb()


def numpy_flops(workers: int) -> float:
    """NumPy at its best: large square matrices of float32."""
    matrix = np.random.default_rng(0).random((2, 3000, 3000), np.float32)
    with threadpool_limits(workers):
        return 2 * 3000**3 / min(seconds_for(lambda: matrix[0] @ matrix[1]) for _ in range(4))


def print_softmax_speeds(model: SoftmaxSkipGram, seconds: float, workers: int) -> None:
    flops = 3 * 2 * len(model.wv) ** 2 * model.vector_size * model.epochs / seconds
    peer = numpy_flops(workers)
    print(
        f"\nThe softmax's whole run, {model.epochs} epochs over {len(model.wv):,} words: "
        f"{flops / 1e9:.0f} GFLOP/s, {flops / peer:.2f} of NumPy's {peer / 1e9:.0f}."
    )
    beliefs = model.context_model()
    queries = np.random.default_rng(0).choice(model.wv.index_to_key[:5000], (21, 2)).tolist()
    print_header("call", "median time")
    print_row("`log_normalisers`, once", f"{seconds_for(lambda: beliefs.log_normalisers):.2f} s")
    for method in (beliefs.probabilities, beliefs.paraphrase, beliefs.compose):
        times = [seconds_for(partial(method, words)) for words in queries]
        print_row(f"`{method.__name__}` of two words", f"{1e3 * median(times):.1f} ms")


def print_pair_speed(corpus: Path) -> None:
    started = time.perf_counter()
    count = sum(len(words) for words, _ in skipgram_pairs(corpus, progress=False).batches())
    print_row(f"`skipgram_pairs`: {count:,} in batches", f"{time.perf_counter() - started:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--similarity", type=Path, nargs="*", default=[], help="more sets")
    parser.add_argument("--words", type=int, default=30_000, help="the largest vocabulary")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    settings = {"max_final_vocab": arguments.words, "workers": arguments.workers}
    print(f"{describe_machine()}; {arguments.workers} threads; 100 dimensions.")
    with tempfile.TemporaryDirectory() as folder:
        training, held_out, seconds = Path(folder, "training"), Path(folder, "held out"), {}
        split(arguments.corpus, training, held_out)
        print_header("", "time", "peak", "held-out log-likelihood", "analogy", "similarity")
        for name in MODELS:
            saved = Path(folder, name)
            with ProcessPoolExecutor(1, get_context("spawn")) as child:  # for a true peak
                seconds[name], peak = child.submit(train, name, training, saved, settings).result()
            model: Any = load_any(saved)
            scores = quality(model.wv, arguments.similarity)
            print_row(
                name,
                f"{seconds[name]:.1f} s",
                f"{peak:.0f} MB",
                "" if name == "PMI" else f"{model.context_model().log_likelihood(held_out):.4f}",
                f"{scores.analogy:.1f}",
                f"{scores.similarity:.3f}",
            )
        softmax = SoftmaxSkipGram.load(Path(folder, SOFTMAX))
        print_softmax_speeds(softmax, seconds[SOFTMAX], arguments.workers)
        print_pair_speed(arguments.corpus)


if __name__ == "__main__":
    main()
