/* The vector primitives for AArch64. portable.h says what each one means. A vector is two of the
 * 32 registers, which gives kernels the same 16 vectors of 8 floats that AVX2 does. */
#include <arm_neon.h>

#define VEC_WIDTH 8

typedef struct {
    float32x4_t low, high;
} vec;

#define BOTH_HALVES(operation) \
    (vec) { operation(a.low, b.low), operation(a.high, b.high) }

WV_INLINE vec vec_set(float x) { return (vec){vdupq_n_f32(x), vdupq_n_f32(x)}; }
WV_INLINE vec vec_load(const float *from) { return (vec){vld1q_f32(from), vld1q_f32(from + 4)}; }
WV_INLINE vec vec_repeat_four(const float *from) { return (vec){vld1q_f32(from), vld1q_f32(from)}; }
WV_INLINE vec vec_load_int8(const int8_t *from) {
    int16x8_t wide = vmovl_s8(vld1_s8(from));
    return (vec){vcvtq_f32_s32(vmovl_s16(vget_low_s16(wide))), vcvtq_f32_s32(vmovl_high_s16(wide))};
}
WV_INLINE void vec_store(float *to, vec a) {
    vst1q_f32(to, a.low);
    vst1q_f32(to + 4, a.high);
}

WV_INLINE vec vec_add(vec a, vec b) { return BOTH_HALVES(vaddq_f32); }
WV_INLINE vec vec_sub(vec a, vec b) { return BOTH_HALVES(vsubq_f32); }
WV_INLINE vec vec_mul(vec a, vec b) { return BOTH_HALVES(vmulq_f32); }
WV_INLINE vec vec_div(vec a, vec b) { return BOTH_HALVES(vdivq_f32); }
WV_INLINE vec vec_fma(vec a, vec b, vec c) {
    return (vec){vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}
WV_INLINE vec vec_sqrt(vec a) { return (vec){vsqrtq_f32(a.low), vsqrtq_f32(a.high)}; }
WV_INLINE vec vec_min(vec a, vec b) { return BOTH_HALVES(vminq_f32); }
WV_INLINE vec vec_max(vec a, vec b) { return BOTH_HALVES(vmaxq_f32); }

WV_INLINE float32x4_t add_halves(vec a) { return vaddq_f32(a.low, a.high); }

WV_INLINE float vec_sum(vec a) { return vaddvq_f32(add_halves(a)); }

WV_INLINE float32x4_t four_sums(const vec rows[4]) {
    return vpaddq_f32(vpaddq_f32(add_halves(rows[0]), add_halves(rows[1])),
                      vpaddq_f32(add_halves(rows[2]), add_halves(rows[3])));
}

WV_INLINE vec vec_sums(const vec rows[VEC_WIDTH]) {
    return (vec){four_sums(rows), four_sums(rows + 4)};
}
