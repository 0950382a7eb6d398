/* The vector primitives for AVX-512F and VL. portable.h says what each one means. */
#define VEC_WIDTH 16

typedef __m512 vec;

WV_INLINE vec vec_set(float x) { return _mm512_set1_ps(x); }
WV_INLINE vec vec_load(const float *from) {
    vec loaded = _mm512_loadu_ps(from);
#ifdef __GNUC__
    __asm__("" : "+v"(loaded)); /* or GCC would load it again for each use */
#endif
    return loaded;
}
WV_INLINE vec vec_repeat_four(const float *from) {
    return _mm512_broadcast_f32x4(_mm_loadu_ps(from));
}
WV_INLINE vec vec_load_int8(const int8_t *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)from)));
}
WV_INLINE void vec_store(float *to, vec a) { _mm512_storeu_ps(to, a); }

WV_INLINE vec vec_add(vec a, vec b) { return _mm512_add_ps(a, b); }
WV_INLINE vec vec_sub(vec a, vec b) { return _mm512_sub_ps(a, b); }
WV_INLINE vec vec_mul(vec a, vec b) { return _mm512_mul_ps(a, b); }
WV_INLINE vec vec_div(vec a, vec b) { return _mm512_div_ps(a, b); }
WV_INLINE vec vec_fma(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
WV_INLINE vec vec_sqrt(vec a) { return _mm512_sqrt_ps(a); }
WV_INLINE vec vec_min(vec a, vec b) { return _mm512_min_ps(a, b); }
WV_INLINE vec vec_max(vec a, vec b) { return _mm512_max_ps(a, b); }

/* See derived.h. On AMD's processors these cost half as much. */
#define LOW_HALF _mm512_castps512_ps256
WV_INLINE vec vec_load_narrow(const float *from) {
    return _mm512_zextps256_ps512(_mm256_loadu_ps(from));
}
WV_INLINE void vec_store_narrow(float *to, vec a) { _mm256_storeu_ps(to, LOW_HALF(a)); }
WV_INLINE vec vec_mul_narrow(vec a, vec b) {
    return _mm512_zextps256_ps512(_mm256_mul_ps(LOW_HALF(a), LOW_HALF(b)));
}
WV_INLINE vec vec_fma_narrow(vec a, vec b, vec c) {
    return _mm512_zextps256_ps512(_mm256_fmadd_ps(LOW_HALF(a), LOW_HALF(b), LOW_HALF(c)));
}

WV_INLINE float vec_sum(vec a) { return _mm512_reduce_add_ps(a); }

/* Within each 128 bits: a0+a1, a2+a3, b0+b1, b2+b3. */
WV_INLINE vec add_pairs(vec a, vec b) {
    return vec_add(_mm512_shuffle_ps(a, b, 0x88), _mm512_shuffle_ps(a, b, 0xdd));
}

/* The same, with whole 128-bit quarters in place of floats. */
WV_INLINE vec add_quarter_pairs(vec a, vec b) {
    return vec_add(_mm512_shuffle_f32x4(a, b, 0x88), _mm512_shuffle_f32x4(a, b, 0xdd));
}

WV_INLINE vec add_fours(const vec rows[4]) {
    return add_pairs(add_pairs(rows[0], rows[1]), add_pairs(rows[2], rows[3]));
}

WV_INLINE vec vec_sums(const vec rows[VEC_WIDTH]) {
    return add_quarter_pairs(add_quarter_pairs(add_fours(rows), add_fours(rows + 4)),
                             add_quarter_pairs(add_fours(rows + 8), add_fours(rows + 12)));
}
