"""The binary tree of hierarchical softmax.

It is one array of links: for each word and then each inner node, 2 * parent + branch.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.tables import TREE_ROOT, check_tree, huffman_links

Links = NDArray[np.uint32]


def word_count(links: Links) -> int:
    return (len(links) + 1) // 2


def fit_tree(links: Links | None, counts: NDArray[np.int64]) -> Links:
    """A tree for these words. An old tree keeps every node, so what it has learned still holds."""
    if links is None or word_count(links) == 1:
        return huffman_links(counts)
    while word_count(links) < len(counts):
        links = _graft(links, counts)
    return links


def _graft(links: Links, counts: NDArray[np.int64]) -> Links:
    """Pairs new words with old ones under new nodes: the shallowest of the rarer half."""
    old = word_count(links)
    rarer_half = np.argsort(counts[:old], kind="stable")[: (old + 1) // 2]
    depths = check_tree(links, old)[rarer_half]
    hosts = rarer_half[np.argsort(depths, kind="stable")][: len(counts) - old]
    new_nodes = np.arange(old - 1, old - 1 + len(hosts), dtype=np.uint32)
    grown = np.concatenate([links[:old], 2 * new_nodes + 1, links[old:], links[hosts]])
    grown[hosts] = 2 * new_nodes
    return grown


def climb(
    links: Links, words: NDArray[Any]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.uint32], NDArray[np.uint32]]]:
    """Level by level from the leaves: which of `words` go on, their next nodes and branches."""
    node_links = links[word_count(links) :]
    climbing, link = np.arange(len(words)), links[words]
    while (below_root := link != TREE_ROOT).any():
        climbing, link = climbing[below_root], link[below_root]
        yield climbing, link // 2, link % 2
        link = node_links[link // 2]


def to_paths(links: Links) -> tuple[list[NDArray[np.uint32]], list[NDArray[np.uint8]]]:
    """gensim's form: each word's nodes and branches, from the root down."""
    words = word_count(links)
    ends = np.cumsum(check_tree(links, words)[:words])
    nodes, branches = np.empty(ends[-1], np.uint32), np.empty(ends[-1], np.uint8)
    for level, (climbing, node, branch) in enumerate(climb(links, np.arange(words)), 1):
        nodes[ends[climbing] - level], branches[ends[climbing] - level] = node, branch
    return np.split(nodes, ends[:-1]), np.split(branches, ends[:-1])


def from_paths(nodes: Sequence[NDArray[Any]], branches: Sequence[NDArray[Any]]) -> Links:
    """The reverse of `to_paths`."""
    words = len(nodes)
    links = np.full(2 * words - 1, TREE_ROOT, np.uint32)
    if words > 1:
        steps = np.concatenate(nodes).astype(np.int64)
        children = words + np.roll(steps, -1)
        children[np.cumsum([len(path) for path in nodes]) - 1] = np.arange(words)
        links[children] = 2 * steps + np.concatenate(branches)
    check_tree(links, words)
    return links
