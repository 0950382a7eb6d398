"""The node2vec and PecanPy packages embed Cora, with gensim's Word2Vec and then with wordvane's.

    python benchmarks/graph_packages.py CORA_FOLDER

The folder has edges.txt (two nodes a line) and labels.txt (a node and its class a line). Both
packages need NumPy 1, so give them an environment of their own, with wordvane and scikit-learn.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import gensim
import networkx as nx
import numpy as np
from node2vec import Node2Vec
from node2vec.edges import HadamardEmbedder
from pecanpy.pecanpy import SparseOTF
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import wordvane
from common import print_header, print_row
from wordvane.cores import usable_cores

LIBRARIES = (gensim, wordvane)

Embedding = dict[str, Any]


def with_node2vec(edges: Path) -> Iterator[Embedding]:
    """An embedding from each library, of the same walks."""
    graph = nx.read_edgelist(edges)
    walker = Node2Vec(graph, dimensions=64, walk_length=30, num_walks=10, quiet=True, seed=1)
    for library in LIBRARIES:
        with mock.patch("node2vec.node2vec.gensim", library):
            model = walker.fit(window=10, min_count=1, batch_words=4, workers=usable_cores())
        assert isinstance(model, library.models.Word2Vec)
        check_edge_vectors(library, model.wv.vectors_for_all(list(graph)[:20]))
        yield {node: model.wv[node] for node in graph}


def check_edge_vectors(library: Any, nodes: Any) -> None:
    """The package's other use of gensim: it builds KeyedVectors of edges."""
    with mock.patch("node2vec.edges.KeyedVectors", library.models.KeyedVectors):
        edges = HadamardEmbedder(nodes, quiet=True).as_keyed_vectors()
    a, b = sorted(nodes.index_to_key[:2])
    np.testing.assert_array_equal(edges[str((a, b))], nodes[a] * nodes[b])


def with_pecanpy(edges: Path) -> Iterator[Embedding]:
    """An embedding from each library, with the package's default settings."""
    graph = SparseOTF(workers=usable_cores(), random_state=1)
    graph.read_edg(str(edges), weighted=False, directed=False, delimiter=" ")
    for library in LIBRARIES:
        with mock.patch("pecanpy.pecanpy.Word2Vec", library.models.Word2Vec):
            vectors = graph.embed()
        yield dict(zip(graph.nodes, vectors, strict=True))


def node_accuracy(embedding: Embedding, labels: dict[str, str]) -> float:
    """Logistic regression trained on half the nodes, averaged over ten splits."""
    vectors = np.array([embedding[node] for node in labels])
    splits = StratifiedShuffleSplit(10, train_size=0.5, random_state=0)
    classifier = LogisticRegression(max_iter=1000)
    return float(cross_val_score(classifier, vectors, list(labels.values()), cv=splits).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cora", type=Path)
    folder = parser.parse_args().cora
    labels = dict(line.split() for line in (folder / "labels.txt").read_text().splitlines())
    print_header("package", "node accuracy with gensim", "with wordvane")
    for package, embed in ("node2vec", with_node2vec), ("PecanPy", with_pecanpy):
        scores = [node_accuracy(embedding, labels) for embedding in embed(folder / "edges.txt")]
        print_row(package, *(f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    main()
