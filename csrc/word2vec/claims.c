#include "word2vec/claims.h"

#include <string.h>

bool wv_share_matrix(wv_shared_matrix *matrix, float *rows, size_t row_count, size_t dim) {
    matrix->rows = rows;
    matrix->dim = dim;
    matrix->copy_stride = wv_round_up(dim, WV_MIN_DIM_IN_PLACE);
    matrix->block_count = rows ? wv_ceil_div(row_count, 64) : 0;
    matrix->contested = wv_buffer_reserve(&matrix->storage, matrix->block_count, sizeof(uint64_t));
    if (!matrix->contested) return false;
    memset(matrix->contested, 0, matrix->block_count * sizeof(uint64_t));
    return true;
}

bool wv_claims_attach(wv_claims *claims, const wv_shared_matrix *matrix) {
    size_t blocks = matrix->block_count + 1,
           bytes_per_block = 2 * sizeof(uint64_t) + sizeof(uint32_t);
    claims->matrix = matrix;
    claims->claimed = wv_buffer_reserve(&claims->storage, blocks, bytes_per_block);
    if (!claims->claimed) return false;
    memset(claims->claimed, 0, blocks * bytes_per_block);
    claims->copied = claims->claimed + blocks;
    claims->copies_before = (uint32_t *)(claims->copied + blocks);
    return true;
}

void wv_claims_free(wv_claims *claims) {
    wv_buffer_free(&claims->storage);
    wv_buffer_free(&claims->copy_storage);
}

void wv_claim_same(wv_claims *claims, const wv_claims *other) {
    memcpy(claims->claimed, other->claimed, claims->matrix->block_count * sizeof(uint64_t));
}

void wv_contest(wv_shared_matrix *matrix, wv_claims *const *lanes, size_t lane_count, size_t first,
                size_t end) {
    for (size_t block = first; block < end; block++) {
        uint64_t once = 0, twice = 0;
        for (size_t lane = 0; lane < lane_count; lane++) {
            twice |= once & lanes[lane]->claimed[block];
            once |= lanes[lane]->claimed[block];
        }
        matrix->contested[block] = matrix->dim < WV_MIN_DIM_IN_PLACE ? once : twice;
    }
}

/* Passing over a block costs about as much as merging a sixteenth of a copy. */
static size_t work_before(wv_claims *const *lanes, size_t lane_count, size_t block) {
    size_t work = 0;
    for (size_t lane = 0; lane < lane_count; lane++)
        work += block + 16 * (size_t)lanes[lane]->copies_before[block];
    return work;
}

size_t wv_start_of_share(wv_claims *const *lanes, size_t lane_count, size_t share, size_t shares) {
    size_t low = 0, high = lanes[0]->matrix->block_count;
    size_t wanted = work_before(lanes, lane_count, high) * share / shares;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (work_before(lanes, lane_count, middle) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t choose_copies(wv_claims *claims) {
    size_t count = 0;
    for (size_t block = 0; block < claims->matrix->block_count; block++) {
        uint64_t copied = claims->claimed[block] & claims->matrix->contested[block];
        claims->copied[block] = copied;
        claims->copies_before[block] = (uint32_t)count;
        claims->claimed[block] = 0;
        if (copied) count += wv_popcount(copied);
    }
    claims->copies_before[claims->matrix->block_count] = (uint32_t)count;
    return count;
}

bool wv_gather(wv_claims *claims) {
    const wv_shared_matrix *matrix = claims->matrix;
    size_t dim = matrix->dim, stride = matrix->copy_stride, count = choose_copies(claims);
    float *copy =
        wv_buffer_reserve(&claims->copy_storage, count + WV_ROWS_AHEAD, stride * sizeof(float));
    if (!(claims->copies = copy)) return false;
    wv_row_walk rows = wv_walk_rows(claims->copied, 0, matrix->block_count), ahead = rows;
    for (size_t row, k = 0; k < count + WV_ROWS_AHEAD; k++) {
        if (wv_next_row(&ahead, &row)) {
            wv_prefetch_row(matrix->rows + row * dim, dim);
            wv_prefetch_row_to_write(claims->copies + k * stride, dim);
        }
        if (k < WV_ROWS_AHEAD || !wv_next_row(&rows, &row)) continue;
        if (dim < WV_MIN_DIM_IN_PLACE) memset(copy, 0, WV_MIN_DIM_IN_PLACE * sizeof(float));
        memcpy(copy, matrix->rows + row * dim, dim * sizeof(float));
        copy += stride;
    }
    return true;
}
