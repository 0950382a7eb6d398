"""Trains Word2Vec with gensim and with wordvane, and prints time, peak memory and quality.

Each run is a fresh process with gensim's defaults. The time is that of the whole constructor call;
for "lists", the sentences are in memory beforehand, and count toward the peak. "Serial" is the
processor time of the calling thread, which does all the work that is not spread over the threads.
"""

import argparse
import importlib
import json
import sys
import tempfile
import time
from dataclasses import dataclass
from math import nan
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from common import describe_machine, own_peak_mb, print_header, print_row, quality, run_child
from wordvane import KeyedVectors

MODELS: dict[str, dict[str, int]] = {
    "skip-gram": {"sg": 1},
    "cbow": {"sg": 0},
    "skip-gram-hs": {"sg": 1, "hs": 1, "negative": 0},
    "cbow-hs": {"sg": 0, "hs": 1, "negative": 0},
    "build_vocab": {},
}


@dataclass(frozen=True)
class Result:
    seconds: float
    peak_mb: float
    serial_seconds: float
    analogy: float
    similarity: float


def train_here(
    library: str, corpus: str, source: str, model: str, output: str, **more: Any
) -> None:
    """The child process."""
    word2vec = importlib.import_module(f"{library}.models").Word2Vec
    importlib.import_module("smart_open")  # as gensim does on import; imports are not timed
    given: dict[str, Any] = {"corpus_file": corpus}
    if source == "lists":
        with open(corpus, encoding="utf-8") as lines:
            given = {"sentences": [line.split() for line in lines]}
    started, serial = time.perf_counter(), time.thread_time()
    if model == "build_vocab":
        trained = word2vec(**more)
        trained.build_vocab(given.get("sentences"), given.get("corpus_file"))
    else:
        trained = word2vec(**given, **MODELS[model], **more)
    print(json.dumps([time.perf_counter() - started, own_peak_mb(), time.thread_time() - serial]))
    np.savez(output, keys=np.array(trained.wv.index_to_key), vectors=trained.wv.vectors)


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch

    def scored(self, costs: list[float], vectors: KeyedVectors) -> Result:
        scores = quality(vectors, self.arguments.similarity)
        return Result(*costs, scores.analogy, scores.similarity)

    def run(self, library: str, model: str, source: str, simd: str = "", **settings: int) -> Result:
        output = self.scratch / "vectors.npz"
        job = {"library": library, "model": model, "source": source, "workers": 2, **settings}
        job |= {"corpus": str(self.arguments.corpus), "output": str(output)}
        job |= {"epochs": self.arguments.epochs, **self.arguments.settings}
        command = [sys.executable, __file__, "--child", json.dumps(job)]
        costs = json.loads(run_child(command, {"WORDVANE_SIMD": simd} if simd else {}).output)
        with np.load(output) as saved:
            return self.scored(costs, KeyedVectors.from_arrays(saved["keys"], saved["vectors"]))

    def run_psgnscc(self) -> Result:
        output = self.scratch / "vectors.bin"
        files = ["-train", self.arguments.corpus, "-output", output, "-binary", 1]
        files += ["-iter", self.arguments.epochs]
        done = run_child(
            [self.arguments.psgnscc, *files, "-threads", 2, "-debug", 0],
            {"OPENBLAS_NUM_THREADS": "1"},
        )
        vectors = KeyedVectors.load_word2vec_format(output, binary=True, unicode_errors="replace")
        return self.scored([done.seconds, nan, nan], vectors)

    def compare(self, model: str, source: str) -> None:
        def seeds(library: str, count: int, **settings: Any) -> list[Result]:
            return [self.run(library, model, source, seed=n + 1, **settings) for n in range(count)]

        arguments = self.arguments
        peer_runs = arguments.seeds if arguments.gensim_seeds is None else arguments.gensim_seeds
        rows = {
            "gensim": seeds("gensim", peer_runs),
            "wordvane": seeds("wordvane", arguments.seeds),
        }
        for simd in arguments.simd:
            rows[f"wordvane, {simd}"] = seeds("wordvane", 1, simd=simd)
        if source == "file":
            for workers in arguments.workers:
                rows[f"wordvane, workers={workers}"] = seeds(
                    "wordvane", arguments.seeds, workers=workers
                )
            if arguments.psgnscc and model == "skip-gram":
                rows["pSGNScc"] = [self.run_psgnscc()]
        for name, results in rows.items():
            if results:
                print_results(model, source, name, results, rows["gensim"])


def print_results(model: str, source: str, name: str, results: list[Result], peer: list[Result]):
    mean = Result(*np.mean([list(vars(result).values()) for result in results], axis=0))
    speed = fmean([result.seconds for result in peer] or [nan]) / mean.seconds
    serial = mean.serial_seconds if name.startswith("wordvane") else nan
    costs = [f"{mean.seconds:.2f}", f"{speed:.1f}x", f"{serial:.2f}", f"{mean.peak_mb:.0f}"]
    scores = [f"{mean.analogy:.1f}", f"{mean.similarity:.3f}"]
    cells = [*costs, *(["", ""] if model == "build_vocab" else scores)]
    print_row(model, source, name, len(results), *("" if "nan" in c else c for c in cells))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["skip-gram", "cbow"])
    parser.add_argument(
        "--sources", nargs="+", choices=["file", "lists"], default=["file", "lists"]
    )
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=1, help="runs to average")
    parser.add_argument("--gensim-seeds", type=int, help="fewer runs for gensim, or 0")
    parser.add_argument("--settings", type=json.loads, default={}, help="other arguments, as JSON")
    parser.add_argument("--workers", nargs="+", type=int, default=[], help="besides 2")
    parser.add_argument("--simd", nargs="+", default=[], help="targets to force, besides the best")
    parser.add_argument(
        "--similarity", nargs="+", type=Path, default=[], help="more word-pair sets"
    )
    parser.add_argument("--psgnscc", type=Path, help="the pSGNScc program, to run it as well")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    print(describe_machine())
    costs = "seconds", "speed", "serial seconds", "peak MB"
    print_header("model", "from", "library", "runs", *costs, "analogy", "similarity")
    with tempfile.TemporaryDirectory() as scratch:
        for model in arguments.models:
            for source in arguments.sources:
                Bench(arguments, Path(scratch)).compare(model, source)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        train_here(**json.loads(sys.argv[2]))
    else:
        main()
