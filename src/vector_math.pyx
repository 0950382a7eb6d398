"""Arithmetic on a few vectors, where each call to NumPy would cost more than the work."""

import numpy as np

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cython cimport floating
from libc.math cimport INFINITY, isfinite, sqrt

cdef object new_array = np.array, zeros = np.zeros
cdef object FLOAT32 = np.dtype(np.float32), FLOAT64 = np.dtype(np.float64)


cdef double dot(const floating *a, const floating *b, Py_ssize_t size) noexcept:
    """Summed in double, where no float32 overflows, and in four parts that need not wait."""
    cdef double[4] parts = [0, 0, 0, 0]
    cdef Py_ssize_t start, k
    for start in range(0, size - 3, 4):
        for k in range(4):
            parts[k] += <double>a[start + k] * b[start + k]
    for k in range(size - size % 4, size):
        parts[0] += <double>a[k] * b[k]
    return (parts[0] + parts[1]) + (parts[2] + parts[3])


cdef double unit_scale(const floating *vector, Py_ssize_t size) noexcept:
    cdef double squares = dot(vector, vector, size)
    return 1 / sqrt(squares) if 0 < squares < INFINITY else 1


def cosine(const float[::1] a, const float[::1] b):
    """The cosine of two vectors. 0 if either is zero."""
    cdef Py_ssize_t size = a.shape[0]
    if size != b.shape[0]:
        raise ValueError(f"One vector has {size} values, and the other {b.shape[0]}.")
    cdef double squares = dot(&a[0], &a[0], size) * dot(&b[0], &b[0], size)
    return dot(&a[0], &b[0], size) / sqrt(squares) if squares != 0 else 0.0


cdef void scale_to_unit(floating *vector, Py_ssize_t size) noexcept:
    cdef double scale = unit_scale(vector, size)
    cdef Py_ssize_t k
    for k in range(size):
        vector[k] = <floating>(vector[k] * scale)


def unit(vector):
    """A copy of `vector` at unit length: float32 if it was, or else float64."""
    result = new_array(vector, FLOAT32 if vector.dtype == FLOAT32 else FLOAT64)
    if result.ndim != 1:
        raise ValueError(f"Expected one vector, not the shape {result.shape}.")
    cdef Py_buffer memory  # a typed memoryview would take longer to make than the work
    PyObject_GetBuffer(result, &memory, PyBUF_WRITABLE)
    if memory.itemsize == sizeof(float):
        scale_to_unit(<float *>memory.buf, memory.len // memory.itemsize)
    else:
        scale_to_unit(<double *>memory.buf, memory.len // memory.itemsize)
    PyBuffer_Release(&memory)
    return result


def is_finite(vector):
    """Whether the vector holds no NaN and no infinity."""
    if vector.dtype != FLOAT32 or not vector.flags.carray:
        return bool(np.isfinite(vector).all())
    cdef const float[::1] values = vector
    return isfinite(dot(&values[0], &values[0], values.shape[0]))


cdef add_rows(const floating[:, ::1] matrix, rows, weights, bint as_units):
    cdef Py_ssize_t size = matrix.shape[1], row, k
    result = zeros(size)
    cdef double[::1] total = result
    cdef const floating *values
    cdef double weight
    for row, weight in zip(rows, weights):
        if not 0 <= row < matrix.shape[0]:
            raise IndexError(f"There is no row {row} among {matrix.shape[0]} vectors.")
        values = &matrix[row, 0]
        if as_units:
            weight *= unit_scale(values, size)
        for k in range(size):
            total[k] += weight * values[k]
    return result


def weighted_sum(vectors, list rows not None, list weights not None, bint at_unit_length):
    """The sum in float64 of weights[i] * vectors[rows[i]]."""
    if len(weights) != len(rows):
        raise ValueError("There must be one weight for each row.")
    flags = vectors.flags
    if vectors.dtype == FLOAT32 and flags.c_contiguous and flags.aligned:
        return add_rows[float](vectors, rows, weights, at_unit_length)
    taken = np.ascontiguousarray(vectors[rows], FLOAT64)
    return add_rows[double](taken, range(len(rows)), weights, at_unit_length)
