"""GloVe from text to vectors, beside Stanford's four programs, with a check that the counts agree.

python benchmarks/glove.py CORPUS [STANFORD_BUILD_FOLDER] [--similarity SET...] [options]
"""

import argparse
import logging
import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from common import describe_machine, own_peak_mb, print_header, print_row, quality, run_child
from wordvane import Cooccurrence, GloVe, KeyedVectors, cooccurrence


@dataclass(frozen=True)
class Run:
    seconds: float
    counting_seconds: float  # from the text to cells that are ready to train on
    peak_mb: float
    cost: float
    vectors: Path


def train_wordvane(corpus: Path, vectors: Path, settings: dict[str, Any]) -> Run:
    counted: list[float] = []
    log = logging.getLogger("wordvane.models.glove")  # its one message comes after counting
    log.setLevel(logging.INFO)
    log.addFilter(lambda record: counted.append(time.perf_counter()) is not None)
    started = time.perf_counter()
    model = GloVe(corpus_file=corpus, progress=False, **settings)
    model.save_stanford_format(vectors)
    seconds = time.perf_counter() - started
    return Run(seconds, counted[0] - started, own_peak_mb(), model.loss_history[-1], vectors)


def run_wordvane(corpus: Path, vectors: Path, **settings: Any) -> Run:
    """In a process of its own, for a true peak."""
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(train_wordvane, corpus, vectors, settings).result()


def run_stanford(
    build: Path,
    corpus: Path,
    folder: Path,
    workers: int,
    vector_size: int = 100,
    window: int = 10,
    epochs: int = 15,
) -> Run:
    def step(command: str, source: Path, target: str) -> Any:
        program, *options = command.split()
        with source.open("rb") as stdin, (folder / target).open("wb") as stdout:
            streams = {"stdin": stdin, "stdout": stdout, "stderr": subprocess.DEVNULL}
            return run_child([build / program, *options], cwd=folder, **streams)

    cooccur = f"cooccur -vocab-file vocab.txt -window-size {window} -memory 4"
    counting = [
        step("vocab_count -min-count 5", corpus, "vocab.txt"),
        step(cooccur, corpus, "counts.bin"),
        step("shuffle -memory 4 -seed 1", folder / "counts.bin", "shuffled.bin"),
    ]
    options = (
        "-input-file shuffled.bin -vocab-file vocab.txt -save-file vectors -seed 1 "
        f"-vector-size {vector_size} -x-max 10 -iter {epochs} -threads {workers}"
    )
    training = run_child([build / "glove", *options.split()], cwd=folder, stderr=subprocess.STDOUT)
    counting_seconds = sum(program.seconds for program in counting)
    return Run(
        counting_seconds + training.seconds,
        counting_seconds,
        max(program.peak_mb for program in [*counting, training]),
        float(re.findall(r"cost: (\S+)", training.output)[-1]),
        folder / "vectors.txt",
    )


def print_runs(runs: dict[str, Run], similarity_sets: list[Path]) -> None:
    """Ratios are to the first run."""
    peer = next(iter(runs.values()))
    print_header("", "text to vectors", "counting", "peak", "final cost", "analogy", "similarity")
    for name, run in runs.items():
        scores = quality(KeyedVectors.load_word2vec_format(run.vectors), similarity_sets)
        print_row(
            name,
            f"{run.seconds:.1f} s ({peer.seconds / run.seconds:.1f}x)",
            f"{run.counting_seconds:.2f} s ({peer.counting_seconds / run.counting_seconds:.1f}x)",
            f"{run.peak_mb:.0f} MB",
            f"{run.cost:.5f}",
            f"{scores.analogy:.1f}",
            f"{scores.similarity:.3f}",
        )


def compare_counts(corpus: Path, folder: Path) -> None:
    ours = cooccurrence(corpus_file=corpus)
    theirs = Cooccurrence.load_stanford_format(folder / "counts.bin", folder / "vocab.txt")
    order = [ours.key_to_index[word] for word in theirs.index_to_key]  # ties sort differently
    matrix = ours.matrix[order][:, order].sorted_indices()
    if ours.matrix.nnz != theirs.matrix.nnz or np.any(matrix.indices != theirs.matrix.indices):
        print("\nThe two have counted DIFFERENT cells.")
        return
    # On a corpus too small for its overflow file, cooccur doubles the very first cell.
    unequal = np.abs(matrix.data - theirs.matrix.data) > np.spacing(matrix.data)
    print(f"\nOf {matrix.nnz:,} counts, {unequal.sum():,} differ by more than float32's rounding.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("stanford", type=Path, nargs="?", help="the folder with its programs")
    parser.add_argument("--similarity", type=Path, nargs="*", default=[], help="more sets")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=15)
    arguments = parser.parse_args()
    corpus, workers = arguments.corpus, arguments.workers
    settings = {"workers": workers, "epochs": arguments.epochs}
    print(f"{describe_machine()}; {workers} threads. Times include writing vectors.txt.")
    with tempfile.TemporaryDirectory() as name:
        folder, runs = Path(name), {}
        if arguments.stanford:
            runs["Stanford"] = run_stanford(
                arguments.stanford.resolve(), corpus, folder, **settings
            )
        runs["wordvane"] = run_wordvane(corpus, folder / "held.txt", **settings)
        runs['wordvane, memory="256MB"'] = run_wordvane(
            corpus, folder / "spilled.txt", memory="256MB", **settings
        )
        print_runs(runs, arguments.similarity)
        if arguments.stanford:
            compare_counts(corpus, folder)


if __name__ == "__main__":
    main()
