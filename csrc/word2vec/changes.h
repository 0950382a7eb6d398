/* Changes to the rows of a matrix, for lanes that are on different machines. */
#ifndef WV_WORD2VEC_CHANGES_H
#define WV_WORD2VEC_CHANGES_H

#include "word2vec/trainer.h"

enum { WV_CHANGE_ALIGNMENT = 16, WV_SCALE_BYTES = sizeof(float) };

/* A row's change is `dim` bytes and then a float that scales them. That rounding is far below the
 * noise of training, and every machine adds the same rounded change, so the copies stay alike. */
typedef struct {
    int32_t *rows;  /* rising */
    int8_t *values; /* count x (dim + WV_SCALE_BYTES) */
    size_t count;
} wv_changes;

typedef struct {
    /* Keeps those of out.rows where `own` differs from `agreed`, and returns their number. */
    size_t (*pack)(const float *own, const float *agreed, size_t dim, wv_changes out);
    /* Uses up the lanes, and returns the rows written. `scratch` is 2 + lane_count rows of zeros,
     * each padded to a multiple of WV_CHANGE_ALIGNMENT. */
    size_t (*merge)(wv_changes *lanes, size_t lane_count, size_t dim, float *scratch,
                    wv_changes out);
    /* Adds to `agreed`, and copies the rows to `own` unless that is NULL. */
    void (*apply)(wv_changes changes, size_t dim, float *agreed, float *own);
} wv_change_kernels;

WV_DECLARE_KERNELS(wv_change_kernels, wv_change_kernel);

WV_INLINE const wv_change_kernels *wv_changes_for(wv_target target) {
    return WV_KERNELS(wv_change_kernel, target);
}

#endif
