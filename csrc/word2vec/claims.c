#include "word2vec/claims.h"

#include <string.h>

bool wv_share_matrix(wv_shared_matrix *matrix, float *rows, size_t row_count, size_t dim) {
    matrix->rows = rows;
    matrix->dim = dim;
    matrix->copy_stride = wv_round_up(dim, WV_MIN_DIM_IN_PLACE);
    matrix->block_count = rows ? wv_ceil_div(row_count, 64) : 0;
    matrix->contested = wv_buffer_reserve(&matrix->storage, matrix->block_count, sizeof(uint64_t));
    return matrix->contested != NULL;
}

bool wv_claims_attach(wv_claims *claims, const wv_shared_matrix *matrix) {
    size_t blocks = matrix->block_count, bytes_per_block = 2 * sizeof(uint64_t) + sizeof(uint32_t);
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

static size_t choose_copies(wv_claims *claims) {
    size_t count = 0;
    for (size_t block = 0; block < claims->matrix->block_count; block++) {
        uint64_t copied = claims->claimed[block] & claims->matrix->contested[block];
        claims->copied[block] = copied;
        claims->copies_before[block] = (uint32_t)count;
        claims->claimed[block] = 0;
        if (copied) count += wv_popcount(copied);
    }
    return count;
}

bool wv_gather(wv_claims *claims) {
    const wv_shared_matrix *matrix = claims->matrix;
    size_t dim = matrix->dim, stride = matrix->copy_stride, count = choose_copies(claims);
    float *copy = wv_buffer_reserve(&claims->copy_storage, count, stride * sizeof(float));
    if (!(claims->copies = copy)) return false;
    for (size_t block = 0; block < matrix->block_count; block++) {
        const float *rows = matrix->rows + block * 64 * dim;
        for (uint64_t bits = claims->copied[block]; bits; copy += stride) {
            const float *row = rows + wv_lowest_bit(bits) * dim;
            bits &= bits - 1;
            if (bits) wv_prefetch_row(rows + wv_lowest_bit(bits) * dim, dim);
            if (dim < WV_MIN_DIM_IN_PLACE) memset(copy, 0, WV_MIN_DIM_IN_PLACE * sizeof(float));
            memcpy(copy, row, dim * sizeof(float));
        }
    }
    return true;
}
