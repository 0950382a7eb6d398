"""Cosine scans and top-k selection. The C is in csrc/search/."""

import numpy as np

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
    void wv_search_cosines(wv_search_matrix, wv_search_matrix, float *, wv_target, size_t)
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


def cosines(const float[:, ::1] rows, const float[:, ::1] queries, size_t threads):
    """queries[q] . rows[i] / |rows[i]|, at [q, i]."""
    cdef wv_target target = cpu.target()
    cdef wv_search_matrix matrix = as_matrix(rows), asked = as_matrix(queries)
    check_lengths(queries.shape[1], rows.shape[1])
    result = np.empty((asked.rows, matrix.rows), np.float32)
    cdef float[:, ::1] scores = result
    with nogil:
        wv_search_cosines(matrix, asked, &scores[0, 0], target, threads)
    return result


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
