"""The exact softmax over a vocabulary, without the GIL. See csrc/softmax/softmax.h."""

cimport cython

from bands cimport borrow_band, wv_band
from targets cimport wv_target

import numpy as np

from wordvane._native import cpu


cdef extern from "softmax/softmax.h" nogil:
    enum: WV_SOFTMAX_BLOCK

    ctypedef struct wv_softmax:
        size_t word_count, dim, stride
        float *context_gradients

    ctypedef struct wv_softmax_block:
        const float *given
        wv_band counts
        double *log_normalisers
        float *gradients

    bint wv_softmax_init(
        wv_softmax *softmax, const float *contexts, const float *log_base, size_t word_count,
        size_t dim, wv_target target,
    )
    void wv_softmax_free(wv_softmax *softmax)
    double wv_softmax_run(wv_softmax *softmax, const wv_softmax_block *block, size_t threads)


BLOCK = WV_SOFTMAX_BLOCK


@cython.final
cdef class Softmax:
    """Holds a copy of the context vectors, and sums their gradients. For one thread at a time."""

    cdef wv_softmax softmax

    def __cinit__(self, const float[:, ::1] contexts, const float[::1] log_base):
        cdef size_t count = contexts.shape[0], dim = contexts.shape[1]
        if not count or not dim or log_base.shape[0] != contexts.shape[0]:
            raise ValueError("The context vectors and the base do not fit each other.")
        cdef wv_target target = cpu.target()
        if not wv_softmax_init(&self.softmax, &contexts[0, 0], &log_base[0], count, dim, target):
            raise MemoryError(f"There is not enough memory for a softmax over {count:,} words.")

    def __dealloc__(self):
        wv_softmax_free(&self.softmax)

    def run(self, const float[:, ::1] given, band, size_t threads, bint differentiate):
        """For up to BLOCK given vectors and their `Band` of counts: (loss, log Z, gradients)."""
        cdef wv_band counts = borrow_band(band)
        cdef size_t rows = given.shape[0], dim = given.shape[1]
        if not (
            1 <= rows == counts.row_count <= WV_SOFTMAX_BLOCK
            and dim == self.softmax.dim
            and band.columns.view(np.uint32).max(initial=0) < self.softmax.word_count
        ):
            raise ValueError("The given vectors or their counts do not fit the softmax.")
        cdef double[::1] log_normalisers = np.empty(rows)
        cdef float[:, ::1] gradients = np.zeros((rows, dim), np.float32)
        cdef wv_softmax_block block = wv_softmax_block(
            &given[0, 0], counts, &log_normalisers[0], NULL
        )
        if differentiate:
            block.gradients = &gradients[0, 0]
        cdef double loss
        with nogil:
            loss = wv_softmax_run(&self.softmax, &block, threads)
        return loss, log_normalisers.base, gradients.base

    def context_gradients(self):
        """A copy of the sum over the runs so far."""
        cdef size_t rows = self.softmax.word_count, stride = self.softmax.stride
        padded = np.asarray(<float[:rows, :stride]>self.softmax.context_gradients)
        return padded[:, :self.softmax.dim].copy()
