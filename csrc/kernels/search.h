/* Nearest-neighbour scans. search/search.h says what each one does. */
#include <math.h>

#include "search/search.h"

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

/* row . query and row . row, in one pass over the row. */
WV_INLINE search_sums search_row_sums(const float *row, const float *query, size_t dim) {
    if (dim < VEC_WIDTH) return search_sums_in_double(row, query, dim);
    size_t last = dim - VEC_WIDTH, k = 0;
    vec tail = vec_mul(vec_load(row + last), vec_tail_mask(dim));
    vec dots[2] = {vec_mul(tail, vec_load(query + last)), vec_zero()};
    vec squares[2] = {vec_mul(tail, tail), vec_zero()};
    for (; k + VEC_WIDTH < last; k += 2 * VEC_WIDTH) {
        search_prefetch(row + k, 768);
        WV_UNROLLED(half, 2) {
            vec x = vec_load(row + k + half * VEC_WIDTH);
            dots[half] = vec_fma(x, vec_load(query + k + half * VEC_WIDTH), dots[half]);
            squares[half] = vec_fma(x, x, squares[half]);
        }
    }
    if (k < last) {
        vec x = vec_load(row + k);
        dots[1] = vec_fma(x, vec_load(query + k), dots[1]);
        squares[1] = vec_fma(x, x, squares[1]);
    }
    search_sums sums = {vec_sum(vec_add(dots[0], dots[1])),
                        vec_sum(vec_add(squares[0], squares[1]))};
    bool fits_float = sums.squares > 1e-30 && sums.squares < 1e30;
    return fits_float ? sums : search_sums_in_double(row, query, dim);
}

static void search_cosines(wv_search_matrix matrix, const float *query, float *scores) {
    for (size_t i = 0; i < matrix.rows; i++) {
        search_sums sums = search_row_sums(matrix.values + i * matrix.dim, query, matrix.dim);
        scores[i] = sums.squares == 0 ? 0.0f : (float)(sums.dot / sqrt(sums.squares));
    }
}

static bool search_unit_row(const float *row, size_t dim, float *unit) {
    double length = sqrt(search_row_sums(row, row, dim).squares);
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
