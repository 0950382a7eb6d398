/* Which rows of a matrix a lane touches in a round, and where it finds each of them.
 *
 * Sets of rows are bitmaps, in blocks of 64. Copies are stored in row order, so a copy's place is
 * a count of bits, and gathering and merging both stream through memory. */
#ifndef WV_CLAIMS_H
#define WV_CLAIMS_H

#include "base/buffer.h"

/* Kernels cannot work in place on rows shorter than the widest vector, so those are always copied.
 */
#define WV_MIN_DIM_IN_PLACE 16

typedef struct {
    float *rows;
    size_t dim, copy_stride, block_count;
    uint64_t *contested;
    wv_buffer storage;
} wv_shared_matrix;

typedef struct {
    const wv_shared_matrix *matrix;
    uint64_t *claimed;       /* since the last gather */
    uint64_t *copied;        /* by the last gather */
    uint32_t *copies_before; /* by block, and then in all */
    float *copies;
    wv_buffer storage, copy_storage;
} wv_claims;

bool wv_share_matrix(wv_shared_matrix *matrix, float *rows, size_t row_count, size_t dim);
bool wv_claims_attach(wv_claims *claims, const wv_shared_matrix *matrix);
void wv_claims_free(wv_claims *claims);

/* Claims exactly the rows that `other` has claimed in its own matrix. */
void wv_claim_same(wv_claims *claims, const wv_claims *other);

/* Fills in blocks first .. end - 1 of matrix->contested. */
void wv_contest(wv_shared_matrix *matrix, wv_claims *const *lanes, size_t lane_count, size_t first,
                size_t end);

/* Cuts the blocks into `shares` runs that take equally long to merge, and says where one starts. */
size_t wv_start_of_share(wv_claims *const *lanes, size_t lane_count, size_t share, size_t shares);

/* Copies the contested rows among those claimed, and clears the claims for the next round. */
bool wv_gather(wv_claims *claims);

enum { WV_ROWS_AHEAD = 8 }; /* how early gathering and merging fetch a row */

/* The rows of a set, in order. */
typedef struct {
    const uint64_t *set;
    size_t next_block, end_block;
    uint64_t bits; /* what is left of the block before next_block */
} wv_row_walk;

WV_INLINE wv_row_walk wv_walk_rows(const uint64_t *set, size_t first_block, size_t end_block) {
    return (wv_row_walk){set, first_block, end_block, 0};
}

WV_INLINE bool wv_next_row(wv_row_walk *walk, size_t *row) {
    while (!walk->bits && walk->next_block < walk->end_block)
        walk->bits = walk->set[walk->next_block++];
    if (!walk->bits) return false;
    *row = (walk->next_block - 1) * 64 + wv_lowest_bit(walk->bits);
    walk->bits &= walk->bits - 1;
    return true;
}

WV_INLINE uint64_t wv_row_bit(size_t row) { return UINT64_C(1) << row % 64; }

WV_INLINE void wv_claim(wv_claims *claims, size_t row) {
    claims->claimed[row / 64] |= wv_row_bit(row);
}

WV_INLINE bool wv_is_claimed(const wv_claims *claims, size_t row) {
    return claims->claimed[row / 64] & wv_row_bit(row);
}

WV_INLINE bool wv_is_copied(const wv_claims *claims, size_t row) {
    return claims->copied[row / 64] & wv_row_bit(row);
}

/* Where the row's copy is, or would be. */
WV_INLINE float *wv_copy_of(const wv_claims *claims, size_t row) {
    size_t earlier = wv_popcount(claims->copied[row / 64] & (wv_row_bit(row) - 1));
    return claims->copies +
           (claims->copies_before[row / 64] + earlier) * claims->matrix->copy_stride;
}

WV_INLINE float *wv_row(const wv_claims *claims, size_t row) {
    /* An index rather than a branch, which could not be predicted. */
    float *places[2] = {claims->matrix->rows + row * claims->matrix->dim, wv_copy_of(claims, row)};
    return places[wv_is_copied(claims, row)];
}

#endif
