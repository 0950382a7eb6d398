/* The vector primitives in plain C, which also defines what each one means. The loops are of fixed
 * length, so compilers turn them into whatever vectors the baseline has. */
#include <math.h>

#define VEC_WIDTH 8

typedef struct {
    float lane[VEC_WIDTH];
} vec;

#define LANEWISE(expression)                                           \
    vec result;                                                        \
    for (int k = 0; k < VEC_WIDTH; k++) result.lane[k] = (expression); \
    return result

WV_INLINE vec vec_set(float x) { LANEWISE(x); }

/* Loads and stores need no alignment. */
WV_INLINE vec vec_load(const float *from) { LANEWISE(from[k]); }
WV_INLINE vec vec_repeat_four(const float *from) { LANEWISE(from[k % 4]); }
WV_INLINE vec vec_load_int8(const int8_t *from) { LANEWISE((float)from[k]); }
WV_INLINE void vec_store(float *to, vec a) {
    for (int k = 0; k < VEC_WIDTH; k++) to[k] = a.lane[k];
}

WV_INLINE vec vec_add(vec a, vec b) { LANEWISE(a.lane[k] + b.lane[k]); }
WV_INLINE vec vec_sub(vec a, vec b) { LANEWISE(a.lane[k] - b.lane[k]); }
WV_INLINE vec vec_mul(vec a, vec b) { LANEWISE(a.lane[k] * b.lane[k]); }
WV_INLINE vec vec_div(vec a, vec b) { LANEWISE(a.lane[k] / b.lane[k]); }
WV_INLINE vec vec_fma(vec a, vec b, vec c) { LANEWISE(a.lane[k] * b.lane[k] + c.lane[k]); }
WV_INLINE vec vec_sqrt(vec a) { LANEWISE(sqrtf(a.lane[k])); }

/* Targets differ on which operand these return for NaN. */
WV_INLINE vec vec_min(vec a, vec b) { LANEWISE(WV_MIN(a.lane[k], b.lane[k])); }
WV_INLINE vec vec_max(vec a, vec b) { LANEWISE(WV_MAX(a.lane[k], b.lane[k])); }

WV_INLINE float vec_sum(vec a) {
    const float *x = a.lane;
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

/* Lane k of the result is the sum of rows[k]. */
WV_INLINE vec vec_sums(const vec rows[VEC_WIDTH]) { LANEWISE(vec_sum(rows[k])); }
