/* The few things that C11 leaves to each compiler. */
#ifndef WV_COMPILER_H
#define WV_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)
#define WV_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define WV_ARM 1
#endif

#define WV_CACHE_LINE 64
#define WV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WV_MAX(a, b) ((a) > (b) ? (a) : (b))

#if defined(__GNUC__)
#define WV_INLINE static inline __attribute__((always_inline))
#define WV_UNROLL _Pragma("GCC unroll 16")
#define WV_UNROLL_BY_4 _Pragma("GCC unroll 4")
#define wv_prefetch(address) __builtin_prefetch(address)
#define wv_prefetch_to_write(address) __builtin_prefetch(address, 1)
#define wv_popcount(bits) ((unsigned)__builtin_popcountll(bits))
#define wv_lowest_bit(bits) ((unsigned)__builtin_ctzll(bits))
#else
#include <intrin.h>
#define WV_INLINE static __forceinline
#define WV_UNROLL
#define WV_UNROLL_BY_4
#ifdef WV_X86
#define wv_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define wv_prefetch_to_write(address) _m_prefetchw(address)
#define wv_popcount(bits) ((unsigned)__popcnt64(bits))
#else
#define wv_prefetch(address) __prefetch(address)
#define wv_prefetch_to_write(address) __prefetch(address)
#define wv_popcount(bits) _CountOneBits64(bits)
#endif
WV_INLINE unsigned wv_lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return index;
}
#endif

/* A loop whose count is a constant once inlined, so that arrays indexed by it become registers. */
// clang-format off
#define WV_UNROLLED(i, count) WV_UNROLL for (int i = 0; i < (count); i++)
// clang-format on

WV_INLINE size_t wv_ceil_div(size_t n, size_t divisor) { return (n + divisor - 1) / divisor; }

WV_INLINE size_t wv_round_up(size_t n, size_t step) { return wv_ceil_div(n, step) * step; }

WV_INLINE void wv_prefetch_row(const float *row, size_t dim) {
    for (size_t k = 0; k < dim; k += WV_CACHE_LINE / sizeof(float)) wv_prefetch(row + k);
    wv_prefetch(row + dim - 1);
}

/* Also takes the lines from whichever core wrote them last, which a later store would wait for. */
WV_INLINE void wv_prefetch_row_to_write(const float *row, size_t dim) {
    for (size_t k = 0; k < dim; k += WV_CACHE_LINE / sizeof(float)) wv_prefetch_to_write(row + k);
    wv_prefetch_to_write(row + dim - 1);
}

#endif
