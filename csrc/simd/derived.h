/* Vector functions built from the primitives, the same for every target. */

WV_INLINE vec vec_zero(void) { return vec_set(0.0f); }

/* Rows need no padding. The last vector of a row of dim >= VEC_WIDTH floats is the one that ends
 * with the row, so it may overlap the one before. This mask is 0 on the overlap, 1 elsewhere. */
WV_INLINE vec vec_tail_mask(size_t dim) {
    static const float steps[32] = {[16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    return vec_load(steps + 16 - (wv_round_up(dim, VEC_WIDTH) - dim));
}

/* Narrow functions work on the first 8 lanes, and set any others to 0. */
#define VEC_NARROW 8
#if VEC_WIDTH == VEC_NARROW
#define vec_load_narrow vec_load
#define vec_store_narrow vec_store
#define vec_mul_narrow vec_mul
#define vec_fma_narrow vec_fma
#endif

WV_INLINE vec vec_abs(vec a) { return vec_max(a, vec_sub(vec_zero(), a)); }

WV_INLINE vec vec_clamp(vec a, float lowest, float highest) {
    return vec_min(vec_max(a, vec_set(lowest)), vec_set(highest));
}
