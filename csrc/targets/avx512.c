#include "targets/dispatch.h"

#ifdef WV_X86
#include <immintrin.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(                                                    \
    __attribute__((target("avx512f,avx512vl,avx2,fma,bmi,bmi2,popcnt,prfchw"))), \
    apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512f,avx512vl,avx2,fma,bmi,bmi2,popcnt,prfchw")
#endif

#define WV_FOR_TARGET(name) name##_avx512
#include "simd/avx512.h"

#include "kernels/all.h"

#if defined(__clang__)
#pragma clang attribute pop
#endif
#endif
