/* Stands in for csrc/targets/avx512.c, so that its kernels can be tested on any x86 CPU. */
#include "targets/dispatch.h"

#include <math.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks four of these, and the usual name of the fifth. */
#undef _mm512_reduce_add_ps
#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtepi32_ps
#undef _mm512_zextps256_ps512
#undef _mm512_shuffle_f32x4
#define _mm512_reduce_add_ps sum_of_halves
#define _mm512_cvtepi8_epi32(a) ((__m512i) __builtin_convertvector((bytes)(a), integers))
#define _mm512_cvtepi32_ps(a) __builtin_convertvector((integers)(a), __m512)
#define _mm512_zextps256_ps512(a) simde_mm512_insertf32x8(simde_mm512_setzero_ps(), a, 0)
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4

typedef int8_t bytes __attribute__((vector_size(16)));
typedef int32_t integers __attribute__((vector_size(64)));

static float sum_of_halves(__m512 a) {
    for (int half = 8; half; half /= 2)
        for (int k = 0; k < half; k++) a[k] += a[k + half];
    return a[0];
}

#define __asm__(...) /* it asks for a register that is not there */

#define WV_FOR_TARGET(name) name##_avx512
#include "simd/avx512.h"

#include "kernels/all.h"
