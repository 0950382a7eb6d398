from libc.stdint cimport int32_t, int64_t


cdef extern from "corpus/cooccurrence.h" nogil:
    ctypedef struct wv_band:
        size_t first_row, row_count
        int64_t *starts
        int32_t *columns
        float *values


cdef inline wv_band borrow_band(band) except *:
    """Points into the arrays of a `Band`, which the caller keeps alive."""
    cdef const int64_t[::1] starts = band.starts
    cdef const int32_t[::1] columns = band.columns
    cdef const float[::1] values = band.values
    if not (
        starts.shape[0]
        and starts[0] >= 0
        and (band.starts[1:] >= band.starts[:starts.shape[0] - 1]).all()
        and starts[starts.shape[0] - 1] <= min(columns.shape[0], values.shape[0])
    ):
        raise ValueError("A band's rows do not fit its cells.")
    return wv_band(
        band.first_row, starts.shape[0] - 1,
        <int64_t *>&starts[0], <int32_t *>&columns[0], <float *>&values[0],
    )
