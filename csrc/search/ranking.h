/* Keeping the best few of many scored rows. Ties go to the lower row, and NaN is never kept. */
#ifndef WV_RANKING_H
#define WV_RANKING_H

#include "base/compiler.h"

typedef struct {
    float score;
    int32_t row; /* -1 in a place that nothing has filled */
} wv_hit;

/* A ranking is a heap of count > 0 hits with the worst at [0]: the score to beat. */
void wv_ranking_clear(wv_hit *ranking, size_t count);
void wv_ranking_offer(wv_hit *ranking, size_t count, wv_hit hit);

/* Ends a ranking, leaving it in order, best first. */
void wv_ranking_sort(wv_hit *ranking, size_t count);

/* The `count` best of `scores`, best first. */
void wv_rank_scores(const float *scores, size_t rows, wv_hit *best, size_t count);

#endif
