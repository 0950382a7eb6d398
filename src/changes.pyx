"""Packs, merges and applies changes to a matrix's rows. See csrc/word2vec/changes.h."""

from libc.stdint cimport int8_t, int32_t

from targets cimport wv_target

import numpy as np

from wordvane._native import cpu


cdef extern from "word2vec/changes.h" nogil:
    enum:
        WV_MAX_LANES
        WV_CHANGE_ALIGNMENT
        WV_SCALE_BYTES

    ctypedef struct wv_changes:
        int32_t *rows
        int8_t *values
        size_t count

    ctypedef struct wv_change_kernels:
        size_t (*pack)(const float *, const float *, size_t, wv_changes) noexcept nogil
        size_t (*merge)(wv_changes *, size_t, size_t, float *, wv_changes) noexcept nogil
        void (*apply)(wv_changes, size_t, float *, float *) noexcept nogil

    const wv_change_kernels *wv_changes_for(wv_target target)


cdef int require(bint condition) except -1:
    if not condition:
        raise ValueError("The changes do not fit the matrix.")
    return 0


cdef tuple aligned(rows, values):
    """Arrays arrive wherever they fell in a message."""
    return np.require(rows, requirements="A"), values


cdef wv_changes borrow(tuple changes, Py_ssize_t row_count, Py_ssize_t dim) except *:
    cdef const int32_t[::1] rows = changes[0]
    cdef const int8_t[:, ::1] values = changes[1]
    require(values.shape[0] == rows.shape[0] and values.shape[1] == dim + WV_SCALE_BYTES)
    require(changes[0].min(initial=0) >= 0 and changes[0].max(initial=-1) < row_count)
    return wv_changes(<int32_t *>&rows[0], <int8_t *>&values[0, 0], rows.shape[0])


def pack(const float[:, ::1] own not None, const float[:, ::1] agreed not None, rows):
    """(rows, values) for those of `rows` where the two matrices differ."""
    cdef Py_ssize_t count, dim = own.shape[1]
    require(own.shape[0] == agreed.shape[0] and dim == agreed.shape[1])
    rows, values = np.array(rows, np.int32), np.empty((len(rows), dim + WV_SCALE_BYTES), np.int8)
    cdef wv_changes out = borrow((rows, values), own.shape[0], dim)
    cdef const wv_change_kernels *kernels = wv_changes_for(cpu.target())
    with nogil:
        count = kernels.pack(&own[0, 0], &agreed[0, 0], dim, out)
    return rows[:count], values[:count]


def merge(list by_lane):
    """One (rows, values) from those of several lanes."""
    cdef wv_changes lanes[WV_MAX_LANES]
    cdef size_t lane, lane_count = len(by_lane)
    require(1 <= lane_count <= WV_MAX_LANES)
    held = [aligned(rows, values) for rows, values in by_lane]
    cdef Py_ssize_t count, dim = held[0][1].shape[1] - WV_SCALE_BYTES
    require(dim > 0)
    for lane in range(lane_count):
        lanes[lane] = borrow(held[lane], 2**31 - 1, dim)
    count = sum([len(changes[0]) for changes in held])  # pages never written cost nothing
    rows, values = np.zeros(count, np.int32), np.empty((count, dim + WV_SCALE_BYTES), np.int8)
    cdef wv_changes out = borrow((rows, values), 1, dim)
    cdef float[::1] scratch = np.zeros((2 + lane_count) * (dim + WV_CHANGE_ALIGNMENT), np.float32)
    cdef const wv_change_kernels *kernels = wv_changes_for(cpu.target())
    with nogil:
        count = kernels.merge(lanes, lane_count, dim, &scratch[0], out)
    return rows[:count], values[:count]


def apply(rows, values, float[:, ::1] agreed not None, float[:, ::1] own):
    """Adds to `agreed`, and copies the changed rows to `own` unless that is None."""
    held = aligned(rows, values)
    cdef wv_changes changes = borrow(held, agreed.shape[0], agreed.shape[1])
    require(own is None or (own.shape[0] == agreed.shape[0] and own.shape[1] == agreed.shape[1]))
    cdef float *copy = NULL if own is None else &own[0, 0]
    cdef const wv_change_kernels *kernels = wv_changes_for(cpu.target())
    with nogil:
        kernels.apply(changes, agreed.shape[1], &agreed[0, 0], copy)
