"""Lists the skip-gram pairs of an encoded corpus."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from corpus cimport WV_ID_MASK, WV_SENTENCE_START

import numpy as np


@cython.final
cdef class PairReader:
    """Goes through the pairs once. Words whose row is -1 take no room in a window."""

    cdef const uint32_t[::1] tokens
    cdef const int32_t[::1] rows
    cdef Py_ssize_t window, position
    cdef int32_t[::1] ring  # word n of the sentence is at n & mask, while windows can reach it
    cdef Py_ssize_t mask, length  # length counts the sentence's words so far
    cdef Py_ssize_t centre, other  # the next pair, as places in the sentence
    cdef bint sentence_open

    def __cinit__(self, tokens, rows, Py_ssize_t window):
        if window < 1:
            raise ValueError("window must be at least 1.")
        self.tokens, self.rows, self.window = tokens, rows, min(window, len(tokens))
        self.ring = np.empty(2 ** int(2 * self.window).bit_length(), np.int32)
        self.mask = self.ring.shape[0] - 1

    def read(self, Py_ssize_t most):
        """The next (words, contexts). They are shorter than `most` only at the end."""
        cdef int64_t[::1] words = np.empty(most, np.int64), contexts = np.empty(most, np.int64)
        cdef Py_ssize_t count = 0
        with nogil:
            while count < most and self.fill_window():
                count += self.copy_pairs(&words[count], &contexts[count], most - count)
        return words.base[:count], contexts.base[:count]

    cdef Py_ssize_t copy_pairs(
        self, int64_t *words, int64_t *contexts, Py_ssize_t most
    ) noexcept nogil:
        """Takes what is left of the centre's pairs, or the first `most` of them."""
        cdef Py_ssize_t count = 0, other = self.other, centre = self.centre, mask = self.mask
        cdef Py_ssize_t end = self.length
        cdef const int32_t *ring = &self.ring[0]
        while other < end and count < most:
            words[count], contexts[count] = ring[centre & mask], ring[other & mask]
            count += other != centre
            other += 1
        self.centre += other == end
        self.other = max(0, self.centre - self.window) if other == end else other
        return count

    cdef bint fill_window(self) noexcept nogil:
        """Reads on to the end of the centre's window. False once there is no centre left."""
        while True:
            while self.sentence_open and self.length <= self.centre + self.window:
                self.take_token()
            if self.centre < self.length:
                return True
            if self.position == self.tokens.shape[0]:
                return False
            self.length = self.centre = self.other = 0
            self.take_token()

    cdef inline void take_token(self) noexcept nogil:
        cdef Py_ssize_t word = self.tokens[self.position] & WV_ID_MASK
        if word < self.rows.shape[0] and self.rows[word] >= 0:
            self.ring[self.length & self.mask] = self.rows[word]
            self.length += 1
        self.position += 1
        self.sentence_open = (
            self.position < self.tokens.shape[0]
            and not self.tokens[self.position] & WV_SENTENCE_START
        )
