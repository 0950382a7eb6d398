/* Co-occurrence counts, a row at a time.
 *
 * An index gives the places where each word stands. A row is the sum over the windows around those
 * places, kept in one dense array of doubles. So no pair is ever stored or sorted, rows are
 * independent of each other, and a count does not stall at 2^24. */
#ifndef WV_COOCCURRENCE_H
#define WV_COOCCURRENCE_H

#include "base/compiler.h"

/* Consecutive rows of a CSR matrix, with each row's columns in order. */
typedef struct {
    size_t first_row, row_count;
    int64_t *starts; /* row_count + 1 of them */
    int32_t *columns;
    float *values;
} wv_band;

typedef struct {
    const uint32_t *tokens; /* with rows in place of ids */
    size_t token_count;
    size_t carried;         /* the first tokens end the last shard, which counted their pairs */
    const uint32_t *places; /* of row r: from place_starts[r] to place_starts[r + 1] */
    const uint32_t *place_starts;
    size_t word_count;
    const double *weights; /* above 0, by distance - 1 */
    size_t left, right;    /* how far a window reaches */
    bool lower_only;       /* whether a row stops at the diagonal */
    int cancelled;         /* starts at 0; only cooccurrence.c touches it, atomically */
} wv_shard;

/* From any thread: makes counting end soon, with useless results. */
void wv_cancel_counting(wv_shard *shard);

/* Fills `band` with the shard's counts plus the same rows of each of `earlier`.
 * Returns false if memory is short, or if there are more than `capacity` cells. */
bool wv_count_band(const wv_shard *shard, const wv_band *earlier, size_t earlier_count,
                   wv_band *band, size_t capacity);

#endif
