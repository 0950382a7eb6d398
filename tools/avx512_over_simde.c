/* Stands in for csrc/targets/avx512.c, so that its kernels can be tested on any x86 CPU. */
#include "targets/dispatch.h"

#include <math.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#ifndef _mm512_reduce_add_ps /* SIMDe 0.7 lacks it */
#define _mm512_reduce_add_ps sum_of_halves
static float sum_of_halves(__m512 a) {
    float lanes[16];
    _mm512_storeu_ps(lanes, a);
    for (int half = 8; half; half /= 2)
        for (int k = 0; k < half; k++) lanes[k] += lanes[k + half];
    return lanes[0];
}
#endif

#define __asm__(...) /* it asks for a register that is not there */

#define WV_FOR_TARGET(name) name##_avx512
#include "simd/avx512.h"

#include "kernels/all.h"
