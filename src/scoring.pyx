"""The log-probability of sentences under hierarchical softmax."""

from libc.math cimport exp, log
from libc.stdint cimport UINT32_MAX, int64_t, uint32_t

import numpy as np

from wordvane._native.tables import check_tree


cdef inline float dot(const float *a, const float *b, Py_ssize_t dim) noexcept nogil:
    cdef float[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t k, at = 0
    while at + 8 <= dim:
        for k in range(8):
            sums[k] += a[at + k] * b[at + k]
        at += 8
    for k in range(dim - at):
        sums[k] += a[at + k] * b[at + k]
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]


cdef class TreeScorer:
    cdef const float[:, ::1] inputs
    cdef const float[:, ::1] nodes
    cdef const uint32_t[::1] links
    cdef float[::1] hidden
    cdef Py_ssize_t window
    cdef bint skip_gram, cbow_mean

    def __init__(self, inputs, nodes, links, window, skip_gram, cbow_mean):
        if inputs.shape != nodes.shape:
            raise ValueError("wv.vectors and syn1 differ in shape.")
        check_tree(links, len(inputs))
        self.inputs, self.nodes, self.links = inputs, nodes, links
        self.hidden = np.empty(inputs.shape[1], np.float32)
        self.window, self.skip_gram, self.cbow_mean = window, skip_gram, cbow_mean

    def score(self, const int64_t[::1] rows):
        """The sum over a sentence's words, each with its whole window."""
        cdef Py_ssize_t i, first, end, length = rows.shape[0]
        cdef double total = 0
        for i in range(length):
            if not 0 <= rows[i] < self.inputs.shape[0]:
                raise IndexError(f"no word has the row {rows[i]}")
        with nogil:
            for i in range(length):
                first, end = max(i - self.window, 0), min(i + self.window + 1, length)
                total += self.score_window(&rows[first], end - first, i - first)
        return total

    cdef double score_window(
        self, const int64_t *rows, Py_ssize_t count, Py_ssize_t centre
    ) noexcept nogil:
        cdef Py_ssize_t j, k
        cdef double total = 0
        cdef float share = 1.0 / max(count - 1, 1) if self.cbow_mean else 1.0
        self.hidden[:] = 0
        for j in range(count):
            if j == centre:
                continue
            if self.skip_gram:
                total += self.log_chance(&self.inputs[rows[j], 0], rows[centre])
            else:
                for k in range(self.hidden.shape[0]):
                    self.hidden[k] += share * self.inputs[rows[j], k]
        return total if self.skip_gram else self.log_chance(&self.hidden[0], rows[centre])

    cdef double log_chance(self, const float *given, Py_ssize_t word) noexcept nogil:
        """Each branch adds log sigmoid(s) = min(s, 0) - log(1 + e^-|s|). One log serves all."""
        cdef double score, total = 0, product = 1
        cdef uint32_t link = self.links[word]
        while link != UINT32_MAX:
            score = dot(given, &self.nodes[link // 2, 0], self.nodes.shape[1])
            score = -score if link % 2 else score
            total += min(score, 0)
            product *= 1 + exp(-abs(score))
            link = self.links[self.inputs.shape[0] + link // 2]
        return total - log(product)
