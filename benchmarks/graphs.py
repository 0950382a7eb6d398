"""Embeds a graph from random walks with gensim and with wordvane, and classifies its nodes.

python benchmarks/graphs.py FOLDER    # edges.txt has "node node" lines, labels.txt "node label"
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import gensim.models
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score

import wordvane
from common import describe_machine, print_header, print_row

SETTINGS = {"vector_size": 128, "window": 10, "epochs": 1, "min_count": 0, "workers": 2}
CASES = {"defaults": {}, "alpha=0.1": {"alpha": 0.1}, "sample=0": {"sample": 0}}
Integers = NDArray[np.int64]


def random_walks(edges: Integers, per_node: int = 10, length: int = 80) -> Integers:
    both_ways = np.concatenate([edges, edges[:, ::-1]])
    graph = csr_array((np.ones(len(both_ways)), tuple(both_ways.T)))
    degrees, random = np.diff(graph.indptr), np.random.default_rng(0)
    steps = [np.concatenate([random.permutation(np.flatnonzero(degrees)) for _ in range(per_node)])]
    while len(steps) < length:
        here = steps[-1]
        steps.append(graph.indices[graph.indptr[here] + random.integers(degrees[here])])
    return np.stack(steps, axis=1)


def planted_graph(nodes: int = 30, groups: int = 3) -> tuple[Integers, Integers]:
    """The edges and labels of a small graph whose groups are dense inside."""
    labels = np.arange(nodes) % groups
    chance = np.where(labels[:, None] == labels, 0.6, 0.06)
    edges = np.argwhere(np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1))
    return edges, np.stack([np.arange(nodes), labels], axis=1)


def node_accuracy(vectors: Any, labels: Integers) -> float:
    """Percent right, for logistic regression trained on half the nodes; the mean of 5 splits."""
    features = vectors[[str(node) for node in labels[:, 0]]]
    splits = ShuffleSplit(5, train_size=0.5, random_state=0)
    classifier = LogisticRegression(max_iter=1000)
    return 100 * float(cross_val_score(classifier, features, labels[:, 1], cv=splits).mean())


def measure(
    model_class: Callable[..., Any], walks: Any, labels: Integers, seeds: int, **settings: Any
) -> tuple[float, float]:
    seconds, accuracies = [], []
    for seed in range(1, seeds + 1):
        started = time.perf_counter()
        model = model_class(walks, seed=seed, **(SETTINGS | settings))
        seconds.append(time.perf_counter() - started)
        accuracies.append(node_accuracy(model.wv, labels))
    return fmean(seconds), fmean(accuracies)


def compare(name: str, walks: Integers, labels: Integers, seeds: int, **settings: Any) -> None:
    sentences = walks.astype(str).tolist()
    for model, sg in [("skip-gram", 1), ("CBOW", 0)]:
        theirs = measure(gensim.models.Word2Vec, sentences, labels, seeds, sg=sg, **settings)
        ours = measure(wordvane.Word2Vec, sentences, labels, seeds, sg=sg, **settings)
        ratio = f"{theirs[0] / ours[0]:.1f}x"
        print_row(
            name,
            model,
            f"{theirs[0]:.2f}",
            f"{ours[0]:.2f}",
            ratio,
            f"{theirs[1]:.1f}",
            f"{ours[1]:.1f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    walks = random_walks(np.loadtxt(arguments.folder / "edges.txt", np.int64))
    labels = np.loadtxt(arguments.folder / "labels.txt", np.int64)
    print(describe_machine())
    print_header(
        "case", "model", "gensim s", "wordvane s", "speed", "gensim accuracy", "wordvane accuracy"
    )
    for name, settings in CASES.items():
        compare(name, walks, labels, arguments.seeds, **settings)
    edges, labels = planted_graph()
    compare("30 nodes, sample=0", random_walks(edges, 200), labels, arguments.seeds, sample=0)


if __name__ == "__main__":
    main()
