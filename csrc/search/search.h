/* Exact cosine search over a float32 matrix, and a rough scan over its int8 copy. */
#ifndef WV_SEARCH_H
#define WV_SEARCH_H

#include "search/ranking.h"
#include "targets/dispatch.h"

/* Rows are contiguous. */
typedef struct {
    const float *values;
    size_t rows, dim;
} wv_search_matrix;

/* Row i stands for codes[i] * scales[i]. dim is a multiple of WV_CODE_STEP. */
typedef struct {
    const int8_t *codes;
    const float *scales;
    size_t rows, dim;
} wv_search_codes;

enum { WV_CODE_STEP = 16, WV_SEARCH_TILE_ROWS = 6 };

/* scores[q][i] = query_q . row_i / |row_i|, or 0 for a zero row. A score depends only on its row
 * and its query, never on where the row is or on the number of threads. */
void wv_search_cosines(wv_search_matrix matrix, wv_search_matrix queries, float *scores,
                       wv_target target, size_t threads);

/* scores[i] = query . codes[i] * scales[i] */
void wv_search_code_dots(wv_search_codes codes, const float *query, float *scores, wv_target target,
                         size_t threads);

/* For each query, the `count` best rows, best first, with the scores that wv_search_cosines gives.
 * False if memory ran out. */
bool wv_search_many(wv_search_matrix matrix, wv_search_matrix queries, size_t count, wv_hit *hits,
                    wv_target target, size_t threads);

/* What each target compiles. A panel is `panel_width` queries, transposed: dim x panel_width. */
typedef struct {
    size_t panel_width;
    void (*cosines)(wv_search_matrix matrix, const float *query, float *scores);
    void (*code_dots)(wv_search_codes codes, const float *query, float *scores);
    /* Writes the row at unit length. If it is not finite, writes zeros and returns false. */
    bool (*unit_row)(const float *row, size_t dim, float *unit);
    /* The dot products of WV_SEARCH_TILE_ROWS rows with a panel, a row at a time. Returns
     * whether any is above its query's floor. */
    bool (*tile)(const float *rows, size_t dim, const float *panel, const float *floors,
                 float *scores);
} wv_search_kernels;

WV_DECLARE_KERNELS(wv_search_kernels, wv_search);

#endif
