/* Choosing, at run time, among the compiled copies of a kernel.
 *
 * A kernel file defines `const table_type WV_FOR_TARGET(name) = {...}`. Its public header says
 * `WV_DECLARE_KERNELS(table_type, name)`, and callers use `WV_KERNELS(name, target)`. */
#ifndef WV_DISPATCH_H
#define WV_DISPATCH_H

#include "base/compiler.h"

typedef enum { WV_AVX512, WV_AVX2, WV_NEON, WV_PORTABLE } wv_target;

/* Whether both the CPU and the operating system support the target. */
bool wv_target_is_usable(wv_target target);

#define WV_DECLARE_KERNELS(type, name) \
    extern const type name##_avx512, name##_avx2, name##_neon, name##_portable

#if defined(WV_X86)
#define WV_KERNELS(name, target) \
    ((target) == WV_AVX512 ? &name##_avx512 : (target) == WV_AVX2 ? &name##_avx2 : &name##_portable)
#elif defined(WV_ARM)
#define WV_KERNELS(name, target) ((target) == WV_NEON ? &name##_neon : &name##_portable)
#else
#define WV_KERNELS(name, target) ((void)(target), &name##_portable)
#endif

#endif
