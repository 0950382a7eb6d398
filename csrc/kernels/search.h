/* Nearest-neighbour scans. search/search.h says what each one does. */
#include <math.h>

#include "search/search.h"

enum { SEARCH_STREAMS = 4 };

typedef struct {
    double dot, squares;
} search_sums;

/* Past the end of an array a prefetch is harmless, but pointer arithmetic is not allowed. */
WV_INLINE void search_prefetch(const void *address, size_t bytes_ahead) {
    wv_prefetch((const void *)((uintptr_t)address + bytes_ahead));
}

static search_sums search_sums_in_double(const float *row, const float *query, size_t dim) {
    search_sums sums = {0, 0};
    for (size_t k = 0; k < dim; k++) {
        sums.dot += (double)row[k] * query[k];
        sums.squares += (double)row[k] * row[k];
    }
    return sums;
}

/* row . query and row . row, in one pass over `count` rows that are `gap` floats apart. */
WV_INLINE void search_row_sums(int count, const float *row, size_t gap, const float *query,
                               size_t dim, search_sums *sums) {
    vec dots[SEARCH_STREAMS], squares[SEARCH_STREAMS];
    size_t last = dim - VEC_WIDTH;
    WV_UNROLLED(i, count) dots[i] = squares[i] = vec_zero();
    if (dim >= VEC_WIDTH) { /* a shorter row is summed in double, below */
        for (size_t k = 0; k < last; k += VEC_WIDTH) {
            vec q = vec_load(query + k);
            WV_UNROLLED(i, count) {
                search_prefetch(row + i * gap + k, 512);
                vec x = vec_load(row + i * gap + k);
                dots[i] = vec_fma(x, q, dots[i]);
                squares[i] = vec_fma(x, x, squares[i]);
            }
        }
        WV_UNROLLED(i, count) {
            vec x = vec_mul(vec_load(row + i * gap + last), vec_tail_mask(dim));
            dots[i] = vec_fma(x, vec_load(query + last), dots[i]);
            squares[i] = vec_fma(x, x, squares[i]);
        }
    }
    WV_UNROLLED(i, count) {
        sums[i] = (search_sums){vec_sum(dots[i]), vec_sum(squares[i])};
        bool fits_float = sums[i].squares > 1e-30 && sums[i].squares < 1e30;
        if (!fits_float) sums[i] = search_sums_in_double(row + i * gap, query, dim);
    }
}

/* The scores of the rows at first, first + gap, and so on. */
WV_INLINE void search_score_rows(int count, wv_search_matrix matrix, size_t first, size_t gap,
                                 const float *query, float *scores) {
    search_sums sums[SEARCH_STREAMS];
    search_row_sums(count, matrix.values + first * matrix.dim, gap * matrix.dim, query, matrix.dim,
                    sums);
    WV_UNROLLED(i, count)
        scores[first + i * gap] =
            sums[i].squares == 0 ? 0.0f : (float)(sums[i].dot / sqrt(sums[i].squares));
}

/* Reading several parts of the matrix at once keeps more loads in flight than one part can. */
static void search_cosines(wv_search_matrix matrix, const float *query, float *scores) {
    size_t part = matrix.rows / SEARCH_STREAMS;
    for (size_t i = 0; i < part; i++)
        search_score_rows(SEARCH_STREAMS, matrix, i, part, query, scores);
    for (size_t i = part * SEARCH_STREAMS; i < matrix.rows; i++)
        search_score_rows(1, matrix, i, 0, query, scores);
}

static bool search_unit_row(const float *row, size_t dim, float *unit) {
    search_sums sums;
    search_row_sums(1, row, 0, row, dim, &sums);
    double length = sqrt(sums.squares);
    if (length > 0 && length < INFINITY) {
        double scale = 1 / length;
        for (size_t k = 0; k < dim; k++) unit[k] = (float)(row[k] * scale);
        return true;
    }
    for (size_t k = 0; k < dim; k++) unit[k] = 0;
    return length == 0;
}

/* Four rows at a time share each load of the query. The last group repeats the last row. */
static void search_code_dots(wv_search_codes codes, const float *query, float *scores) {
    for (size_t first = 0; first < codes.rows; first += 4) {
        const int8_t *rows[4];
        vec dots[4];
        WV_UNROLLED(i, 4) {
            rows[i] = codes.codes + WV_MIN(first + i, codes.rows - 1) * codes.dim;
            dots[i] = vec_zero();
        }
        for (size_t k = 0; k < codes.dim; k += WV_CODE_STEP) {
            search_prefetch(rows[0], 2048 + 4 * k);
            WV_UNROLL
            for (size_t part = 0; part < WV_CODE_STEP; part += VEC_WIDTH) {
                vec q = vec_load(query + k + part);
                WV_UNROLLED(i, 4) dots[i] = vec_fma(vec_load_int8(rows[i] + k + part), q, dots[i]);
            }
        }
        WV_UNROLLED(i, 4)
            if (first + i < codes.rows)
                scores[first + i] = vec_sum(dots[i]) * codes.scales[first + i];
    }
}

/* Six rows by two vectors of queries: 12 accumulators, which leaves 4 of 16 registers for loads. */
static bool search_tile(const float *rows, size_t dim, const float *panel, const float *floors,
                        float *scores) {
    vec left[WV_SEARCH_TILE_ROWS], right[WV_SEARCH_TILE_ROWS];
    WV_UNROLLED(i, WV_SEARCH_TILE_ROWS) left[i] = right[i] = vec_zero();
    for (size_t k = 0; k < dim; k++, panel += 2 * VEC_WIDTH) {
        vec left_queries = vec_load(panel), right_queries = vec_load(panel + VEC_WIDTH);
        WV_UNROLLED(i, WV_SEARCH_TILE_ROWS) {
            vec x = vec_set(rows[i * dim + k]);
            left[i] = vec_fma(x, left_queries, left[i]);
            right[i] = vec_fma(x, right_queries, right[i]);
        }
    }
    vec excess = vec_zero();
    WV_UNROLLED(i, WV_SEARCH_TILE_ROWS) {
        excess = vec_max(excess, vec_max(vec_sub(left[i], vec_load(floors)),
                                         vec_sub(right[i], vec_load(floors + VEC_WIDTH))));
        vec_store(scores + 2 * i * VEC_WIDTH, left[i]);
        vec_store(scores + (2 * i + 1) * VEC_WIDTH, right[i]);
    }
    return vec_sum(excess) != 0;
}

const wv_search_kernels WV_FOR_TARGET(wv_search) = {
    2 * VEC_WIDTH, search_cosines, search_code_dots, search_unit_row, search_tile,
};
