/* Counter-based random numbers. A draw is a function of a stream and an index, so it does not
 * depend on which thread asks for it, or when. */
#ifndef WV_RANDOM_H
#define WV_RANDOM_H

#include "base/compiler.h"

#define WV_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* SplitMix64 (Steele, Lea and Flood, 2014). A result can serve as another stream. */
WV_INLINE uint64_t wv_random(uint64_t stream, uint64_t index) {
    uint64_t x = stream + (index + 1) * WV_GOLDEN_RATIO;
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

/* Maps 64 random bits to 0 .. bound - 1. */
WV_INLINE uint32_t wv_below(uint64_t bits, uint32_t bound) {
    return (uint32_t)(((bits >> 32) * bound) >> 32);
}

#endif
