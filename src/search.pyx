"""Cosine scans and top-k selection. The C is in csrc/search/."""

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport INT32_MAX, int8_t, int32_t

from targets cimport wv_target

from wordvane._native import cpu

cdef extern from "search/search.h" nogil:
    enum:
        WV_CODE_STEP

    ctypedef struct wv_hit:
        float score
        int32_t row

    ctypedef struct wv_search_matrix:
        const float *values
        size_t rows
        size_t dim

    ctypedef struct wv_search_codes:
        const int8_t *codes
        const float *scales
        size_t rows
        size_t dim

    void wv_rank_scores(const float *scores, size_t rows, wv_hit *best, size_t count)
    void wv_search_cosines(wv_search_matrix, const float *, float *, wv_target, size_t)
    void wv_search_code_dots(wv_search_codes, const float *, float *, wv_target, size_t)
    bint wv_search_many(wv_search_matrix, wv_search_matrix, size_t, wv_hit *, wv_target, size_t)

CODE_STEP = WV_CODE_STEP
HIT = np.dtype([("score", np.float32), ("row", np.int32)])


cdef wv_search_matrix as_matrix(const float[:, ::1] rows) noexcept:
    return wv_search_matrix(&rows[0, 0], rows.shape[0], rows.shape[1])


cdef check_lengths(Py_ssize_t query, Py_ssize_t row):
    if query != row:
        raise ValueError(f"The query has {query} values, but the vectors have {row}.")


cdef check_ranking(Py_ssize_t count, Py_ssize_t rows):
    if not 0 < count <= rows <= INT32_MAX:
        raise ValueError(f"Cannot rank the best {count} of {rows} rows.")


def cosines(const float[:, ::1] rows, const float[::1] query, float[::1] scores, size_t threads):
    """scores[i] = query . rows[i] / |rows[i]|"""
    cdef wv_target target = cpu.target()
    cdef wv_search_matrix matrix = as_matrix(rows)
    check_lengths(query.shape[0], rows.shape[1])
    if scores.shape[0] != rows.shape[0]:
        raise ValueError("There must be one score for each row.")
    with nogil:
        wv_search_cosines(matrix, &query[0], &scores[0], target, threads)


def code_dots(
    const int8_t[:, ::1] codes, const float[::1] scales, const float[::1] query, size_t threads
):
    """query . codes[i] * scales[i], for each i."""
    cdef wv_target target = cpu.target()
    cdef wv_search_codes rows = wv_search_codes(
        &codes[0, 0], &scales[0], codes.shape[0], codes.shape[1]
    )
    check_lengths(query.shape[0], codes.shape[1])
    if scales.shape[0] != codes.shape[0] or codes.shape[1] % WV_CODE_STEP:
        raise ValueError("Each row of codes must be padded, and have a scale.")
    result = np.empty(rows.rows, np.float32)
    cdef float[::1] scores = result
    with nogil:
        wv_search_code_dots(rows, &query[0], &scores[0], target, threads)
    return result


def best(const float[::1] scores, Py_ssize_t count):
    """The `count` best hits, best first."""
    check_ranking(count, scores.shape[0])
    result = np.empty(count, HIT)
    cdef int32_t[::1] hits = result.view(np.int32)
    with nogil:
        wv_rank_scores(&scores[0], scores.shape[0], <wv_hit *>&hits[0], count)
    return result


def nearest_many(
    const float[:, ::1] rows, const float[:, ::1] queries, Py_ssize_t count, size_t threads
):
    """A row of the `count` best hits for each query."""
    cdef wv_target target = cpu.target()
    cdef wv_search_matrix matrix = as_matrix(rows), asked = as_matrix(queries)
    cdef bint allocated
    check_lengths(queries.shape[1], rows.shape[1])
    check_ranking(count, rows.shape[0])
    result = np.empty((asked.rows, count), HIT)
    cdef int32_t[:, ::1] hits = result.view(np.int32)
    with nogil:
        allocated = wv_search_many(
            matrix, asked, count, <wv_hit *>&hits[0, 0], target, max(threads, 1u)
        )
    if not allocated:
        raise MemoryError("Not enough memory to search. Ask for fewer neighbours.")
    return result


cdef double dot(const floating[::1] a, const floating[::1] b) noexcept:
    """Summed in double, where no float32 overflows, and in four parts that need not wait."""
    cdef double[4] parts = [0, 0, 0, 0]
    cdef Py_ssize_t size = a.shape[0], start, k
    for start in range(0, size - 3, 4):
        for k in range(4):
            parts[k] += <double>a[start + k] * b[start + k]
    for k in range(size - size % 4, size):
        parts[0] += <double>a[k] * b[k]
    return (parts[0] + parts[1]) + (parts[2] + parts[3])


cdef double unit_scale(double squares) noexcept:
    return 1 / sqrt(squares) if 0 < squares < INFINITY else 1


def cosine(const float[::1] a, const float[::1] b):
    """The cosine of two vectors. 0 if either is zero."""
    check_lengths(a.shape[0], b.shape[0])
    cdef double squares = dot(a, a) * dot(b, b)
    return dot(a, b) / sqrt(squares) if squares != 0 else 0.0


cdef void scale_to_unit(floating[::1] vector) noexcept:
    cdef const floating[::1] values = vector
    cdef double scale = unit_scale(dot(values, values))
    cdef Py_ssize_t k
    for k in range(vector.shape[0]):
        vector[k] = <floating>(vector[k] * scale)


def normalize(vector):
    """Scales a float32 or float64 vector to unit length, in place."""
    if vector.itemsize == 4:  # Cython's own dispatch takes longer than the work
        scale_to_unit[float](vector)
    else:
        scale_to_unit[double](vector)


def weighted_sum(const double[:, ::1] rows, list weights not None, bint at_unit_length):
    """The sum of weights[i] * rows[i]."""
    if len(weights) != rows.shape[0]:
        raise ValueError("There must be one weight for each row.")
    result = np.zeros(rows.shape[1])
    cdef double[::1] total = result
    cdef double weight
    cdef Py_ssize_t i, k
    for i in range(rows.shape[0]):
        weight = weights[i]
        if at_unit_length:
            weight *= unit_scale(dot(rows[i], rows[i]))
        for k in range(rows.shape[1]):
            total[k] += weight * rows[i, k]
    return result
