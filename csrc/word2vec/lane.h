/* What the trainer hands to the kernels. */
#ifndef WV_LANE_H
#define WV_LANE_H

#include <stdatomic.h>

#include "word2vec/job.h"

typedef struct {
    wv_job job;
    wv_claims claims[WV_MATRIX_COUNT];
    wv_buffer row_storage, scratch_storage; /* for the kernel */
    wv_totals totals;                       /* of the last job */
    bool out_of_memory;
    char padding[WV_CACHE_LINE];
} wv_lane;

typedef struct {
    /* Trains the lane's job, once its rows are gathered. False if memory runs out. */
    bool (*train)(wv_lane *lane, const wv_word2vec *model, atomic_bool *cancelled);
    /* Folds the lanes' copies of blocks first .. end - 1 into the matrix. */
    void (*merge)(const wv_shared_matrix *matrix, wv_claims *const *lanes, size_t lane_count,
                  size_t first, size_t end);
} wv_word2vec_kernels;

WV_DECLARE_KERNELS(wv_word2vec_kernels, wv_word2vec_kernel);

#endif
