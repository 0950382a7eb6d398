/* The arithmetic of the exact softmax. softmax/softmax.h says what each function does. */
#include "softmax/softmax.h"

enum { SOFTMAX_PANEL = 2 * VEC_WIDTH };

/* Six rows by two vectors: 12 accumulators, which leaves 4 of 16 registers for loads. */
WV_INLINE void softmax_tile(const wv_product *p, size_t row, size_t column) {
    float *product = p->product + row * p->stride + column;
    const float *left = p->left.values + row * p->left.row_step, *right = p->right + column;
    vec low[WV_SOFTMAX_TILE_ROWS], high[WV_SOFTMAX_TILE_ROWS];
    WV_UNROLLED(i, WV_SOFTMAX_TILE_ROWS) low[i] = high[i] = vec_zero();
    for (size_t k = 0; k < p->depth; k++, left += p->left.column_step, right += p->stride) {
        vec right_low = vec_load(right), right_high = vec_load(right + VEC_WIDTH);
        WV_UNROLLED(i, WV_SOFTMAX_TILE_ROWS) {
            vec x = vec_set(left[i * p->left.row_step]);
            low[i] = vec_fma(x, right_low, low[i]);
            high[i] = vec_fma(x, right_high, high[i]);
        }
    }
    WV_UNROLL
    for (size_t i = 0; i < WV_SOFTMAX_TILE_ROWS; i++, product += p->stride) {
        vec_store(product, vec_add(low[i], vec_load(product)));
        vec_store(product + VEC_WIDTH, vec_add(high[i], vec_load(product + VEC_WIDTH)));
    }
}

static void softmax_multiply(wv_product p) {
    for (size_t column = 0; column < p.columns; column += SOFTMAX_PANEL)
        for (size_t row = 0; row < p.rows; row += WV_SOFTMAX_TILE_ROWS)
            softmax_tile(&p, row, column);
}

/* e^x = 2^n e^r, where n is the integer nearest x / ln 2. For x <= 0; it goes no lower than e^-40,
 * which no sum can tell from 0, and whose products are not subnormal. */
WV_INLINE vec softmax_exp(vec x) {
    const float ln2 = 0.69314718f, rounder = 0x1.8p23f + 127; /* leaves n + 127 in the low bits */
    x = vec_max(x, vec_set(-40.0f));
    union {
        vec value;
        uint32_t bits[VEC_WIDTH];
    } power = {vec_fma(x, vec_set(1 / ln2), vec_set(rounder))};
    vec r = vec_fma(vec_sub(power.value, vec_set(rounder)), vec_set(-ln2), x);
    for (size_t k = 0; k < VEC_WIDTH; k++) power.bits[k] <<= 23;
    static const float taylor[] = {1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
    vec series = vec_set(1.0f / 720);
    WV_UNROLLED(i, 6) series = vec_fma(series, r, vec_set(taylor[i]));
    return vec_mul(series, power.value);
}

static void softmax_exponentiate(float *scores, size_t rows, size_t columns, float *peaks,
                                 float *sums) {
    float *end = scores + rows * WV_SOFTMAX_BLOCK;
    for (size_t c = 0; c < columns; c++) peaks[c] = scores[c], sums[c] = 0;
    for (float *row = scores; row < end; row += WV_SOFTMAX_BLOCK)
        for (size_t c = 0; c < columns; c += VEC_WIDTH)
            vec_store(peaks + c, vec_max(vec_load(peaks + c), vec_load(row + c)));
    for (float *row = scores; row < end; row += WV_SOFTMAX_BLOCK)
        for (size_t c = 0; c < columns; c += VEC_WIDTH) {
            vec e = softmax_exp(vec_sub(vec_load(row + c), vec_load(peaks + c)));
            vec_store(row + c, e);
            vec_store(sums + c, vec_add(vec_load(sums + c), e));
        }
}

static void softmax_scale(float *scores, size_t rows, size_t columns, const float *factors) {
    for (size_t i = 0; i < rows; i++, scores += WV_SOFTMAX_BLOCK)
        for (size_t c = 0; c < columns; c += VEC_WIDTH)
            vec_store(scores + c, vec_mul(vec_load(scores + c), vec_load(factors + c)));
}

const wv_softmax_kernels WV_FOR_TARGET(wv_softmax) = {
    SOFTMAX_PANEL,
    softmax_multiply,
    softmax_exponentiate,
    softmax_scale,
};
