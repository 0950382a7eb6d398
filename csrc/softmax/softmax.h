/* The exact softmax p(w | c) = base(w) exp(T(w).U(c)) / Z(c), for a block of given words c at a
 * time: its normalisers, its loss on counts, and that loss's gradients.
 *
 * Threads share out fixed parts of the words w, and the parts' sums are added in order, so the
 * number of threads does not change the result. */
#ifndef WV_SOFTMAX_H
#define WV_SOFTMAX_H

#include "base/buffer.h"
#include "corpus/cooccurrence.h"
#include "targets/dispatch.h"

enum {
    WV_SOFTMAX_BLOCK = 224, /* whole panels on every target, and a stride that spreads over L1 */
    WV_SOFTMAX_PART = 768,
    WV_SOFTMAX_TILE_ROWS = 6,
};

/* Item (i, k) is values[i * row_step + k * column_step]. */
typedef struct {
    const float *values;
    size_t row_step, column_step;
} wv_strided;

/* product += left * right. The rows come in whole tiles, and the columns in whole panels. */
typedef struct {
    float *product;
    wv_strided left;
    const float *right;
    size_t stride; /* between the rows of the product, and of right */
    size_t rows, depth, columns;
} wv_product;

/* `scores` has `rows` rows of WV_SOFTMAX_BLOCK floats, of which `columns` are used. */
typedef struct {
    size_t panel; /* in floats */
    void (*multiply)(wv_product product);
    /* Replaces each score by exp(score - its column's peak), and sums each column. */
    void (*exponentiate)(float *scores, size_t rows, size_t columns, float *peaks, float *sums);
    void (*scale)(float *scores, size_t rows, size_t columns, const float *factors);
} wv_softmax_kernels;

WV_DECLARE_KERNELS(wv_softmax_kernels, wv_softmax);

typedef struct wv_softmax_part wv_softmax_part;

/* Matrices are padded with zeros, and `log_base` with -infinity. */
typedef struct {
    const wv_softmax_kernels *kernels;
    size_t word_count, dim, stride, part_count;
    float *contexts, *context_gradients; /* [w][stride] */
    float *log_base;                     /* [w] */
    float *scores;                       /* [w][c] */
    float *given, *given_by_dim;         /* [c][stride] and [stride][c] */
    float *part_gradients;               /* [part][stride][c] */
    wv_softmax_part *parts;
    wv_buffer floats;
} wv_softmax;

typedef struct {
    const float *given;      /* U: [c][dim] */
    wv_band counts;          /* up to WV_SOFTMAX_BLOCK rows c, each with its columns w in order */
    double *log_normalisers; /* [c] */
    float *gradients;        /* [c][dim], or NULL to leave out both kinds of gradient */
} wv_softmax_block;

/* `softmax` starts zeroed, and needs freeing even if this runs out of memory and returns false. */
bool wv_softmax_init(wv_softmax *softmax, const float *contexts, const float *log_base,
                     size_t word_count, size_t dim, wv_target target);
void wv_softmax_free(wv_softmax *softmax);

/* Returns the sum of -count * log p(w | c), and adds its gradient to `context_gradients`. */
double wv_softmax_run(wv_softmax *softmax, const wv_softmax_block *block, size_t threads);

#endif
