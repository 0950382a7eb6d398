/* Vector functions built from the primitives, the same for every target. */

WV_INLINE vec vec_zero(void) { return vec_set(0.0f); }

/* Rows need no padding. The last vector of a row of dim >= VEC_WIDTH floats is the one that ends
 * with the row, so it may overlap the one before. This mask is 0 on the overlap, 1 elsewhere. */
WV_INLINE vec vec_tail_mask(size_t dim) {
    static const float steps[32] = {[16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    return vec_load(steps + 16 - (wv_round_up(dim, VEC_WIDTH) - dim));
}

WV_INLINE vec vec_abs(vec a) { return vec_max(a, vec_sub(vec_zero(), a)); }

WV_INLINE vec vec_clamp(vec a, float lowest, float highest) {
    return vec_min(vec_max(a, vec_set(lowest)), vec_set(highest));
}
