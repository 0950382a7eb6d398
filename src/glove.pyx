"""Lays counts out in tiles, and runs GloVe's sweep over them without the GIL."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from bands cimport borrow_band, wv_band
from targets cimport wv_target

import numpy as np

from wordvane._native import cpu


cdef extern from "glove/sweep.h" nogil:
    enum:
        WV_MAX_BLOCK_BITS
        WV_MAX_BLOCKS
        WV_GLOVE_ALIGNMENT

    ctypedef struct wv_quad:
        pass

    ctypedef struct wv_glove_scalars:
        pass

    ctypedef struct wv_tiling:
        unsigned block_bits
        float x_max, exponent, diagonal_share

    ctypedef struct wv_tile_totals:
        double cells, cost_scale

    ctypedef struct wv_glove:
        float *vectors
        wv_glove_scalars *scalars
        size_t blocks, slots, dim
        float rate

    ctypedef struct wv_strip:
        const wv_quad *quads
        const int64_t *starts

    void wv_measure_tiles(const wv_band *band, unsigned block_bits, int64_t *starts)
    wv_tile_totals wv_fill_tiles(
        const wv_band *band, const wv_tiling *tiling, const int64_t *starts, wv_quad *quads
    )
    double wv_glove_sweep(
        const wv_glove *model, const wv_strip **strips, const size_t *strip_counts, size_t shift,
        size_t threads, wv_target target,
    )
    void wv_glove_measure(const wv_glove *model, size_t threads, wv_target target)


ALIGNMENT = WV_GLOVE_ALIGNMENT
SCALAR_COUNT = sizeof(wv_glove_scalars) // sizeof(float)


def cut_tiles(
    band, size_t word_count, unsigned block_bits, float x_max, float exponent, float diagonal_share
):
    """The band's cells up to the diagonal, as (quads, where each tile starts, cells, cost scale).

    A quad is a row of uint32. See csrc/glove/tiles.h.
    """
    cdef wv_band rows = borrow_band(band)
    cdef wv_tiling tiling = wv_tiling(block_bits, x_max, exponent, diagonal_share)
    cdef wv_tile_totals totals
    if block_bits > WV_MAX_BLOCK_BITS or rows.first_row + rows.row_count > word_count:
        raise ValueError("Cannot cut tiles: the band or the blocks do not fit the model.")
    cdef size_t tile_count = 1 << 2 * block_bits
    cdef int64_t[::1] starts = np.empty(tile_count + 1, np.int64)
    with nogil:
        wv_measure_tiles(&rows, block_bits, &starts[0])
    cdef uint32_t[:, ::1] quads = np.zeros((starts[tile_count], sizeof(wv_quad) // 4), np.uint32)
    with nogil:
        totals = wv_fill_tiles(&rows, &tiling, &starts[0], <wv_quad *>&quads[0, 0])
    return quads.base, starts.base, totals.cells, totals.cost_scale


@cython.final
cdef class Sweeper:
    """Trains these arrays in place. See csrc/glove/sweep.h for their layout."""

    cdef wv_glove model
    cdef wv_target target
    cdef size_t threads
    cdef tuple borrowed

    def __cinit__(
        self, float[:, :, :, ::1] vectors, float[:, :, :, ::1] scalars, size_t word_count,
        size_t dim, size_t threads,
    ):
        cdef size_t blocks = vectors.shape[1], slots = vectors.shape[2]
        if not (
            dim and word_count and 1 <= blocks <= WV_MAX_BLOCKS
            and slots >= 2 + (word_count - 1) // blocks
            and vectors.base.shape == (2, blocks, slots, dim + -dim % WV_GLOVE_ALIGNMENT)
            and scalars.base.shape == (2, blocks, slots, SCALAR_COUNT)
        ):
            raise ValueError("Cannot train: the arrays do not fit the model.")
        self.borrowed, self.target, self.threads = (vectors, scalars), cpu.target(), threads
        self.model = wv_glove(
            &vectors[0, 0, 0, 0], <wv_glove_scalars *>&scalars[0, 0, 0, 0], blocks, slots, dim, 0
        )

    def measure(self):
        """Works out the norms. Needed whenever the vectors have been set."""
        with nogil:
            wv_glove_measure(&self.model, self.threads, self.target)

    def sweep(self, list lower, list upper, size_t shift, float rate):
        """Steps through a diagonal of each triangle, and returns the sum of weight * error^2.

        A triangle's diagonal is a list of (quads, starts), sliced from what `cut_tiles` gave for
        this number of words and blocks.
        """
        cdef uint8_t[::1] first = self.borrow(lower)
        cdef uint8_t[::1] second = first if upper is lower else self.borrow(upper)
        cdef const wv_strip *strips[2]
        cdef size_t[2] counts = [len(lower), len(upper)]
        cdef double cost
        strips[0], strips[1] = <wv_strip *>&first[0], <wv_strip *>&second[0]
        self.model.rate = rate
        with nogil:
            cost = wv_glove_sweep(&self.model, strips, counts, shift, self.threads, self.target)
        return cost

    cdef borrow(self, list strips):
        """An array of wv_strip."""
        cdef uint8_t[::1] room = np.empty(len(strips) * sizeof(wv_strip), np.uint8)
        cdef const uint32_t[:, ::1] quads
        cdef const int64_t[::1] starts
        cdef size_t i, block, blocks = self.model.blocks
        cdef bint ok
        for i, (quads, starts) in enumerate(strips):
            ok = <size_t>starts.shape[0] == blocks + 1 and 4 * quads.shape[1] == sizeof(wv_quad)
            for block in range(blocks):
                ok = ok and starts[block] <= starts[block + 1]
            if not ok or starts[blocks] - starts[0] != quads.shape[0]:
                raise ValueError("Cannot train: the tiles do not fit the model.")
            (<wv_strip *>&room[0])[i] = wv_strip(<const wv_quad *>&quads[0, 0], &starts[0])
        return room
