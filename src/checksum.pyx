"""zlib's CRC-32, several times sooner. The C is in csrc/formats/."""

import zlib

from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t

cdef extern from "formats/crc.h" nogil:
    enum:
        WV_CRC_REMAINDER

    void wv_crc_fold(const uint8_t *message, size_t length, uint32_t state, uint8_t *remainder)


def crc32(const uint8_t[::1] data not None, uint32_t value=0):
    """`zlib.crc32(data, value)`, for a buffer of bytes."""
    cdef uint8_t remainder[WV_CRC_REMAINDER]
    if data.shape[0] < WV_CRC_REMAINDER:
        return zlib.crc32(data, value)
    with nogil:
        wv_crc_fold(&data[0], data.shape[0], ~value, remainder)
    return zlib.crc32(remainder[:WV_CRC_REMAINDER], UINT32_MAX)  # zlib inverts its register


cdef uint32_t product(uint32_t a, uint32_t b) noexcept:
    """Of two polynomials, modulo CRC-32's. The highest bit is the constant term."""
    cdef uint32_t result = 0
    while a:
        result ^= b if a >> 31 else 0
        a, b = a << 1, (b >> 1) ^ (0xEDB88320u if b & 1 else 0)
    return result


def combine(uint32_t first, uint32_t second, size_t second_length):
    """The CRC of two messages end to end, from the CRC of each."""
    cdef uint32_t shift = 1u << 23  # x^8, which makes room for one byte
    while second_length:
        if second_length & 1:
            first = product(first, shift)
        shift, second_length = product(shift, shift), second_length >> 1
    return first ^ second
