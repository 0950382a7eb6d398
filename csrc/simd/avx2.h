/* The vector primitives for AVX2 with FMA. portable.h says what each one means. */
#define VEC_WIDTH 8

typedef __m256 vec;

WV_INLINE vec vec_set(float x) { return _mm256_set1_ps(x); }
WV_INLINE vec vec_load(const float *from) {
    vec loaded = _mm256_loadu_ps(from);
#ifdef __GNUC__
    __asm__("" : "+v"(loaded)); /* or GCC would load it again for each use */
#endif
    return loaded;
}
WV_INLINE vec vec_repeat_four(const float *from) {
    __m128 four = _mm_loadu_ps(from);
    return _mm256_set_m128(four, four);
}
WV_INLINE vec vec_load_int8(const int8_t *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}
WV_INLINE void vec_store(float *to, vec a) { _mm256_storeu_ps(to, a); }

WV_INLINE vec vec_add(vec a, vec b) { return _mm256_add_ps(a, b); }
WV_INLINE vec vec_sub(vec a, vec b) { return _mm256_sub_ps(a, b); }
WV_INLINE vec vec_mul(vec a, vec b) { return _mm256_mul_ps(a, b); }
WV_INLINE vec vec_div(vec a, vec b) { return _mm256_div_ps(a, b); }
WV_INLINE vec vec_fma(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
WV_INLINE vec vec_sqrt(vec a) { return _mm256_sqrt_ps(a); }
WV_INLINE vec vec_min(vec a, vec b) { return _mm256_min_ps(a, b); }
WV_INLINE vec vec_max(vec a, vec b) { return _mm256_max_ps(a, b); }

WV_INLINE float vec_sum(vec a) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

/* Within each 128 bits: a0+a1, a2+a3, b0+b1, b2+b3. */
WV_INLINE vec add_pairs(vec a, vec b) {
    return vec_add(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd));
}

WV_INLINE vec vec_sums(const vec rows[VEC_WIDTH]) {
    vec low = add_pairs(add_pairs(rows[0], rows[1]), add_pairs(rows[2], rows[3]));
    vec high = add_pairs(add_pairs(rows[4], rows[5]), add_pairs(rows[6], rows[7]));
    return vec_add(_mm256_blend_ps(low, high, 0xf0), _mm256_permute2f128_ps(low, high, 0x21));
}
