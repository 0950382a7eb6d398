"""The rows of word2vec files, a block at a time. The numbers are done in csrc/formats/."""

import numpy as np

from libc.stdint cimport int64_t
from libc.string cimport memchr, memcpy

cdef extern from "formats/decimal.h" nogil:
    enum:
        WV_DECIMAL_WIDTH
        WV_DECIMAL_SLACK

    char *wv_format_floats(const float *values, size_t count, char *text)
    const char *wv_parse_floats(const char *text, float *values, size_t count)

PADDING = 8


cdef struct Line:
    int64_t start
    int64_t key_end  # -1 if the line is not an ordinary row
    int64_t end


cdef Py_ssize_t count_lines(const char *text, const char *end) noexcept nogil:
    cdef Py_ssize_t count = 0
    while text < end:
        text = <const char *>memchr(text, c"\n", end - text) + 1
        count += 1
    return count


cdef Line parse_line(
    const char *text, int64_t start, int64_t size, float *values, size_t dim
) noexcept nogil:
    cdef int64_t key_end = start
    cdef const char *end = NULL
    while text[key_end] != c" " and text[key_end] != c"\t" and text[key_end] != c"\n":
        key_end += 1
    if key_end > start and values:
        end = wv_parse_floats(text + key_end, values, dim)
    if end:
        return Line(start, key_end, end - text)
    return Line(start, -1, <const char *>memchr(text + start, c"\n", size - start) - text)


def parse_text(const unsigned char[::1] block, Py_ssize_t dim):
    """Parses whole lines that are followed by PADDING bytes.

    Returns (keys, vectors, others): the ordinary rows, and for every other line
    (the number of ordinary rows before it, its bytes).
    """
    cdef Py_ssize_t size = block.shape[0] - PADDING, start = 0, rows = 0, count, i
    if size < 1 or block[size - 1] != c"\n" or dim < 1:
        raise ValueError("A block must end in a newline and padding.")
    cdef const char *text = <const char *>&block[0]
    with nogil:
        count = count_lines(text, text + size)
    vectors = np.empty((min(count, size // (2 * dim)), dim), np.float32)
    cdef float[:, ::1] values = vectors
    cdef int64_t[:, ::1] spans = np.empty((count, 3), np.int64)
    cdef Line *lines = <Line *>&spans[0, 0]
    with nogil:
        for i in range(count):
            lines[i] = parse_line(
                text, start, size, &values[rows, 0] if rows < values.shape[0] else NULL, dim
            )
            rows += lines[i].key_end >= 0
            start = lines[i].end + 1
    keys, others = [], []
    for i in range(count):
        if lines[i].key_end >= 0:
            keys.append(text[lines[i].start:lines[i].key_end])
        else:
            others.append((len(keys), text[lines[i].start:lines[i].end]))
    return keys, vectors[:rows], others


def parse_binary(const unsigned char[::1] block, Py_ssize_t dim):
    """Returns (keys, vectors, bytes used) for the whole rows at the start of `block`."""
    if dim < 1:
        raise ValueError("A row must have values.")
    cdef Py_ssize_t size = block.shape[0], row_bytes = 4 * dim, used = 0, start, end
    cdef const char *data = <const char *>&block[0]
    cdef const char *space
    vectors = np.empty((size // (row_bytes + 1), dim), np.float32)
    cdef float[:, ::1] values = vectors
    cdef list keys = []
    while used < size:
        start = used
        while start < size and data[start] == c"\n":
            start += 1
        space = <const char *>memchr(data + start, c" ", size - start)
        if not space or space - data + 1 + row_bytes > size:
            break
        end = space - data
        memcpy(&values[len(keys), 0], space + 1, row_bytes)
        keys.append(data[start:end])
        used = end + 1 + row_bytes
    return keys, vectors[:len(keys)].view("<f4"), used


def format_rows(list keys not None, const float[:, ::1] vectors, bint binary):
    """The rows as a file holds them. Binary rows copy the values' bytes as they are."""
    cdef Py_ssize_t rows = vectors.shape[0], dim = vectors.shape[1], i, size
    if len(keys) != rows:
        raise ValueError("There must be one key for each row.")
    cdef bytes joined = b"".join(keys)
    cdef const char *key = joined
    cdef Py_ssize_t[::1] sizes = np.array([bytes.__len__(k) for k in keys], np.intp)
    result = np.empty(len(joined) + rows * (WV_DECIMAL_WIDTH * dim + 1) + WV_DECIMAL_SLACK, "u1")
    cdef unsigned char[::1] buffer = result
    cdef char *text = <char *>&buffer[0]
    with nogil:
        for i in range(rows):
            size = sizes[i]
            memcpy(text, key, size)
            key += size
            if binary:
                text[size] = c" "
                memcpy(text + size + 1, &vectors[i, 0], 4 * dim)
                text += size + 1 + 4 * dim
            else:
                text = wv_format_floats(&vectors[i, 0], dim, text + size)
                text[0] = c"\n"
                text += 1
    return result.data[:text - <char *>&buffer[0]]
