"""Builds the noise table and the Huffman tree, in the layouts of word2vec/trainer.h."""

from libc.stdint cimport UINT32_MAX, int64_t, uint32_t

import numpy as np

TREE_ROOT = UINT32_MAX


def alias_table(weights):
    """Vose's alias table for drawing in proportion to `weights`: a (stay, alias) row for each."""
    cdef double[::1] mass = weights * (len(weights) / weights.sum())
    cdef Py_ssize_t size = mass.shape[0], light, heavy, word
    table = np.empty((size, 2), np.uint32)
    cdef uint32_t[:, ::1] buckets = table
    # One array is both stacks: the light buckets, and after them the heavy ones.
    cdef uint32_t[::1] order = np.empty(size, np.uint32)
    cdef Py_ssize_t next_light = 0, next_heavy = np.count_nonzero(mass.base < 1)
    with nogil:
        light, heavy = next_light, next_heavy
        for word in range(size):
            buckets[word, 0], buckets[word, 1] = UINT32_MAX, word
            if mass[word] < 1:
                order[light] = word
                light += 1
            else:
                order[heavy] = word
                heavy += 1
        while next_light < next_heavy < size:
            light, heavy = order[next_light], order[next_heavy]
            buckets[light, 0] = <uint32_t>(max(mass[light], 0) * UINT32_MAX)
            buckets[light, 1] = heavy
            mass[heavy] -= 1 - mass[light]
            next_light += 1
            next_heavy += mass[heavy] < 1
    return table


def huffman_links(counts):
    """The Huffman tree of the counts. Inner nodes are numbered from the rarest up to the root."""
    cdef Py_ssize_t words = len(counts), node, branch, child, next_word = 0, next_node = words
    cdef int64_t[::1] rarest = np.argsort(counts, kind="stable").astype(np.int64)
    cdef double[::1] weight = np.concatenate([counts, np.zeros(words - 1)], dtype=np.float64)
    links = np.full(2 * words - 1, UINT32_MAX, np.uint32)
    cdef uint32_t[::1] view = links
    with nogil:
        for node in range(words, 2 * words - 1):
            for branch in range(2):
                if next_node == node or (
                    next_word < words and weight[rarest[next_word]] <= weight[next_node]
                ):
                    child = rarest[next_word]
                    next_word += 1
                else:
                    child = next_node
                    next_node += 1
                weight[node] += weight[child]
                view[child] = 2 * (node - words) + branch
    return links


def check_tree(const uint32_t[::1] links, Py_ssize_t words):
    """Raises unless every path ends at a root. Returns the depth of each word and node."""
    depths = np.full(links.shape[0], -1, np.int64)
    cdef int64_t[::1] depth = depths
    cdef Py_ssize_t start, at, steps
    cdef bint sound = links.shape[0] == 2 * words - 1
    for start in range(links.shape[0]):
        at, steps = start, 0
        while sound and depth[at] < 0 and links[at] != UINT32_MAX:
            at, steps = words + links[at] // 2, steps + 1
            sound = at < links.shape[0] and steps < words
        if not sound:
            break
        steps += max(depth[at], 0)
        at = start
        while depth[at] < 0:
            depth[at] = steps
            if steps:
                at, steps = words + links[at] // 2, steps - 1
    if not sound:
        raise ValueError("The hierarchical-softmax tree does not fit the vocabulary.")
    return depths
