#include "targets/dispatch.h"

#ifdef WV_X86

typedef struct {
    unsigned eax, ebx, ecx, edx;
} registers;

#ifdef __GNUC__
#include <cpuid.h>

static registers cpuid(unsigned leaf) {
    registers r;
    __cpuid_count(leaf, 0, r.eax, r.ebx, r.ecx, r.edx);
    return r;
}

static unsigned saved_register_sets(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#else
static registers cpuid(unsigned leaf) {
    int r[4];
    __cpuidex(r, (int)leaf, 0);
    return (registers){r[0], r[1], r[2], r[3]};
}

static unsigned saved_register_sets(void) { return (unsigned)_xgetbv(0); }
#endif

enum { FMA = 1 << 12, POPCNT = 1 << 23, OSXSAVE = 1 << 27, AVX = 1 << 28 }; /* leaf 1, ecx */
enum { BMI1 = 1 << 3, AVX2 = 1 << 5, BMI2 = 1 << 8, AVX512F = 1 << 16 };    /* leaf 7, ebx */
#define AVX512VL (1u << 31) /* the same, but too large for an enum */
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };

static bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static bool supports(unsigned features, unsigned register_sets) {
    return cpuid(0).eax >= 7 && has(cpuid(1).ecx, FMA | POPCNT | OSXSAVE | AVX) &&
           has(cpuid(7).ebx, BMI1 | BMI2 | features) && has(saved_register_sets(), register_sets);
}
#endif

bool wv_target_is_usable(wv_target target) {
#if defined(WV_X86)
    if (target == WV_AVX512) return supports(AVX2 | AVX512F | AVX512VL, SAVES_ZMM);
    if (target == WV_AVX2) return supports(AVX2, SAVES_YMM);
#elif defined(WV_ARM)
    if (target == WV_NEON) return true;
#endif
    return target == WV_PORTABLE;
}
