"""Indexes a stretch of a corpus by word, and counts rows of co-occurrences from it."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from bands cimport borrow_band, wv_band
from corpus cimport WV_ID_MASK, WV_SENTENCE_START

import numpy as np


cdef extern from "corpus/cooccurrence.h" nogil:
    ctypedef struct wv_shard:
        const uint32_t *tokens
        size_t token_count, carried
        const uint32_t *places
        const uint32_t *place_starts
        size_t word_count
        const double *weights
        size_t left, right
        bint lower_only

    void wv_cancel_counting(wv_shard *shard)
    bint wv_count_band(
        const wv_shard *shard, const wv_band *earlier, size_t earlier_count, wv_band *band,
        size_t capacity,
    )


cdef enum:
    MAX_EARLIER = 64
    MAX_SHARD_TOKENS = 0x7fffffff


def is_symmetric(matrix):
    """Whether a `Band` of all a square matrix's rows stores the same cells as its transpose."""
    cdef wv_band band = borrow_band(matrix)
    cdef int64_t[::1] mirrors = matrix.starts.copy()  # each row's next cell past the diagonal
    cdef int64_t at, mirror
    cdef size_t row, column
    cdef bint same = True
    with nogil:
        for row in range(band.row_count):
            at = band.starts[row]
            while same and at < band.starts[row + 1] and <size_t>band.columns[at] < row:
                column, mirror = band.columns[at], mirrors[band.columns[at]]
                same = (
                    mirror < band.starts[column + 1]
                    and <size_t>band.columns[mirror] == row
                    and band.values[mirror] == band.values[at]
                )
                mirrors[column] += 1
                at += 1
            mirrors[row] = at + (at < band.starts[row + 1] and <size_t>band.columns[at] == row)
    return same and np.array_equal(mirrors[:band.row_count], matrix.starts[1:])


def deal_columns(matrix, uint32_t parts):
    """For each part p, (starts, columns, values) of columns p, p + parts ... of a `Band`."""
    cdef wv_band band = borrow_band(matrix)
    if not parts:
        raise ValueError("There must be at least one part.")
    cdef int64_t[:, ::1] starts = np.zeros((parts, band.row_count + 1), np.int64)
    cdef int64_t at, first = band.starts[0], end = band.starts[band.row_count]
    cdef size_t row, place
    cdef uint32_t column
    with nogil:
        for row in range(band.row_count):
            for at in range(band.starts[row], band.starts[row + 1]):
                starts[<uint32_t>band.columns[at] % parts, row + 1] += 1
    edges = starts.base.cumsum().reshape(parts, band.row_count + 1)
    cdef int64_t[::1] cursors = edges[:, 0].copy()
    cdef int32_t[::1] columns = np.empty(end - first, np.int32)
    cdef float[::1] values = np.empty(end - first, np.float32)
    with nogil:
        for at in range(first, end):
            column = band.columns[at]
            place = cursors[column % parts]
            cursors[column % parts] += 1
            columns[place], values[place] = column // parts, band.values[at]
    return [(own, columns.base, values.base) for own in edges]


@cython.final
cdef class Shard:
    """Holds the known words of a stretch of a corpus. In turn: `extend`, `index`, `count`, `clear`.

    `count` and `cancel` may be called from several threads at once.
    """

    cdef wv_shard shard
    cdef const int32_t[::1] rows
    cdef const double[::1] weights
    cdef uint32_t[::1] tokens, places, place_starts
    cdef uint32_t pending_start  # the flag of a dropped word goes to the next that is kept
    cdef bint indexed

    def __cinit__(
        self, rows, size_t word_count, size_t size, weights, bint left, bint right, bint lower_only
    ):
        """`rows` gives each id's row, or -1. `weights` has one for each distance, from 1."""
        size += len(weights)
        if rows.max(initial=-1) >= word_count or size > MAX_SHARD_TOKENS or not weights.min() > 0:
            raise ValueError("Cannot count: the rows, size or weights are out of range.")
        self.rows, self.weights = rows.copy(), weights.copy()
        self.tokens, self.places = np.empty(size, np.uint32), np.empty(size, np.uint32)
        self.place_starts = np.empty(word_count + 1, np.uint32)
        self.shard.tokens, self.shard.places = &self.tokens[0], &self.places[0]
        self.shard.place_starts, self.shard.weights = &self.place_starts[0], &self.weights[0]
        self.shard.left, self.shard.right = left * len(weights), right * len(weights)
        self.shard.word_count, self.shard.lower_only = word_count, lower_only

    def extend(self, const uint32_t[::1] tokens):
        """Takes up to `size` tokens in all, after which it needs clearing."""
        cdef size_t count = self.shard.token_count, id_count = self.rows.shape[0]
        cdef uint32_t word, start = self.pending_start
        cdef uint32_t *kept = &self.tokens[0]
        cdef const int32_t *rows = &self.rows[0]
        cdef int32_t row
        cdef Py_ssize_t i
        if tokens.shape[0] > self.tokens.shape[0] - <Py_ssize_t>count:
            raise ValueError("The shard is full.")
        self.indexed = False
        with nogil:
            for i in range(tokens.shape[0]):
                word = tokens[i] & WV_ID_MASK
                row = rows[word] if word < id_count else -1
                start |= tokens[i] & WV_SENTENCE_START
                kept[count] = <uint32_t>row | start
                count += row >= 0
                start *= row < 0
        self.shard.token_count, self.pending_start = count, start

    def index(self, map_parts, size_t parts):
        """Sorts the places by word. `map_parts` is like `map`, and may use threads."""
        edges = np.linspace(0, self.shard.token_count, parts + 1).astype(np.int64)
        counts = np.zeros((parts, self.shard.word_count), np.uint32)
        list(map_parts(self._tally, edges[:parts], edges[1:], counts))
        place_starts = np.asarray(self.place_starts)
        place_starts[0] = 0
        place_starts[1:] = counts.sum(axis=0).cumsum()
        cursors = counts.cumsum(axis=0, dtype=np.uint32) - counts
        cursors += place_starts[:self.shard.word_count]
        list(map_parts(self._place, edges[:parts], edges[1:], cursors))
        self.indexed = True

    def _tally(self, size_t start, size_t stop, uint32_t[::1] counts):
        cdef size_t i
        with nogil:
            for i in range(start, stop):
                counts[self.shard.tokens[i] & WV_ID_MASK] += 1

    def _place(self, size_t start, size_t stop, uint32_t[::1] cursors):
        cdef size_t i
        cdef uint32_t word
        with nogil:
            for i in range(start, stop):
                word = self.shard.tokens[i] & WV_ID_MASK
                self.places[cursors[word]] = <uint32_t>i
                cursors[word] += 1

    def count(self, band, list earlier):
        """Fills a `Band` whose rows are empty with the counts, plus those of the earlier bands."""
        cdef wv_band addends[MAX_EARLIER]
        cdef wv_band total = borrow_band(band)
        cdef size_t i, count = len(earlier), capacity = min(len(band.columns), len(band.values))
        cdef bint ok = self.indexed and count <= MAX_EARLIER
        for i in range(count if ok else 0):
            addends[i] = borrow_band(earlier[i])
            ok = ok and addends[i].row_count == total.row_count
        if not ok or total.first_row + total.row_count > self.shard.word_count:
            raise ValueError("Cannot count: the bands do not fit the shard.")
        with nogil:
            ok = wv_count_band(&self.shard, addends, count, &total, capacity)
        if not ok:
            raise MemoryError("There is not enough memory to count. Use fewer workers.")

    def clear(self):
        """Keeps just the words whose windows reach into the next stretch."""
        tokens = np.asarray(self.tokens)[:self.shard.token_count]
        tail = tokens[max(0, len(tokens) - self.weights.shape[0]):]
        tail = tail[np.flatnonzero(tail & WV_SENTENCE_START).max(initial=0):]
        tokens[:len(tail)] = tail
        self.shard.token_count = self.shard.carried = len(tail)
        self.indexed = False

    def cancel(self):
        wv_cancel_counting(&self.shard)
