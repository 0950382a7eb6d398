"""Training on real Dask processes on 127.0.0.1, beside one process with `workers=2`.

The corpus is cut into 8 files. Each Dask worker has one thread, and is started beforehand. Bytes
are all that cross the loopback interface, between workers, scheduler and client alike.
"""

import argparse
import logging
import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import psutil
from distributed import Client, LocalCluster

from common import describe_machine, print_header, print_row, quality
from wordvane import GloVe, Word2Vec, cooccurrence
from wordvane.cluster import glove_counts
from wordvane.cluster.corpus import read_on_cluster
from wordvane.cluster.crew import Crew
from wordvane.cluster.pieces import Pieces
from wordvane.corpus.cooccurrence import Window
from wordvane.corpus.encoded import DEFAULT_MEMORY, ReadOptions
from wordvane.corpus.encoding import choose_corpus

MODELS = {"skip-gram": (Word2Vec, {"sg": 1}), "CBOW": (Word2Vec, {}), "GloVe": (GloVe, {})}
SHARDS = 8


class Run(NamedTuple):
    seconds: float
    bytes_per_token: float  # for each epoch
    analogy: float
    similarity: float
    vectors: Any


class Killer:
    """Kills a worker a little way into the third epoch."""

    def __init__(self, client: Client) -> None:
        victim, self.epoch = next(iter(client.run(os.getpid).values())), 0
        self.timer = threading.Timer(0.3, os.kill, (victim, signal.SIGKILL))

    def filter(self, record: logging.LogRecord) -> bool:
        self.epoch += 1
        if self.epoch == 2:
            self.timer.start()
        return False


@contextmanager
def cluster_of(workers: int) -> Iterator[Client]:
    shape = {"n_workers": workers, "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **shape) as cluster,
        Client(cluster) as client,
    ):
        client.wait_for_workers(workers)
        client.run(lambda: import_module("wordvane") and None)
        yield client


def sent_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def train(name: str, shards: str, sets: list[Path], **more: Any) -> Run:
    model, settings = MODELS[name]
    sent, started = sent_bytes(), time.perf_counter()
    trained = model(corpus_file=shards, **settings, **more)
    seconds, sent = time.perf_counter() - started, sent_bytes() - sent
    scores, tokens = quality(trained.wv, sets), trained.corpus_total_words * trained.epochs
    return Run(seconds, sent / tokens, scores.analogy, scores.similarity, trained.wv)


def train_with_a_death(name: str, shards: str, sets: list[Path], client: Client) -> Run:
    log, killer = logging.getLogger("wordvane.training.loop"), Killer(client)  # a line an epoch
    log.setLevel(logging.INFO)
    log.addFilter(killer)
    try:
        return train(name, shards, sets, client=client)
    finally:
        log.removeFilter(killer)


def report(name: str, where: str, runs: list[Run], alone: list[Run]) -> None:
    seconds, sent, analogy, similarity = np.mean([run[:4] for run in runs], axis=0)
    ours, theirs = runs[0].vectors, alone[0].vectors
    assert ours.index_to_key == theirs.index_to_key
    assert np.array_equal(ours.expandos["count"], theirs.expandos["count"])
    speed = fmean(run.seconds for run in alone) / seconds
    scores = f"{analogy:.1f}", f"{similarity:.3f}"
    print_row(name, where, len(runs), f"{seconds:.1f}", f"{speed:.0%}", f"{sent:.0f}", *scores)


def compare(name: str, shards: str, arguments: argparse.Namespace) -> None:
    sets, seeds = arguments.similarity, range(1, arguments.seeds + 1)
    alone: list[Run] = []
    for workers in arguments.workers:
        with cluster_of(workers) as client:
            runs = []
            for seed in seeds:
                if len(alone) < seed:
                    alone.append(train(name, shards, sets, workers=2, seed=seed))
                runs.append(train(name, shards, sets, client=client, seed=seed))
            if workers == arguments.workers[0]:
                report(name, "one process", alone, alone)
                hurt = train_with_a_death(name, shards, sets, client)
                same = np.array_equal(hurt.vectors.vectors, runs[0].vectors.vectors)
                note = "the same bits" if same else "DIFFERENT bits"
                report(name, f"{workers} workers, one killed: {note}", [hurt], alone)
            report(name, f"{workers} workers", runs, alone)


def compare_counts(shards: str, workers: int) -> None:
    from scipy import sparse

    wanted = cooccurrence(shards)
    counting = glove_counts.Counting(len(wanted.index_to_key), Window(10), DEFAULT_MEMORY)
    with cluster_of(workers) as client:
        corpus = read_on_cluster(client, choose_corpus(shards), ReadOptions())
        crew = Crew(client, workers)
        pieces = Pieces(corpus, wanted.key_to_index, crew, 2**24, whole_sentences=True)
        sums = crew.persist(lambda: crew.gather(glove_counts.count(crew, pieces.place(), counting)))
    lower, worst = sparse.tril(wanted.matrix, format="csr"), 0.0
    for lane, rows in enumerate(sums):
        theirs = lower[lane::workers]
        assert np.array_equal(rows.indptr, theirs.indptr)
        assert np.array_equal(rows.indices, theirs.indices)
        worst = max(worst, np.abs(rows.data / theirs.data - 1).max())
    print(f"\n{workers} workers count the same {lower.nnz:,} cells, to within {worst:.1e}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--workers", nargs="+", type=int, default=[2, 8])
    parser.add_argument("--seeds", type=int, default=1, help="runs to average")
    parser.add_argument("--similarity", nargs="+", type=Path, default=[], help="more sets")
    arguments = parser.parse_args()
    print(describe_machine())
    print_header(
        "model", "on", "runs", "seconds", "speed", "bytes a token", "analogy", "similarity"
    )
    with tempfile.TemporaryDirectory() as folder:
        lines = arguments.corpus.read_bytes().splitlines(keepends=True)
        for n in range(SHARDS):
            part = lines[len(lines) * n // SHARDS : len(lines) * (n + 1) // SHARDS]
            Path(folder, f"{n}.txt").write_bytes(b"".join(part))
        for name in arguments.models:
            compare(name, folder, arguments)
        if "GloVe" in arguments.models:
            compare_counts(folder, arguments.workers[-1])


if __name__ == "__main__":
    main()
