/* A lane's share of a round: a stretch of the corpus after subsampling, and its noise words. */
#ifndef WV_JOB_H
#define WV_JOB_H

#include "word2vec/claims.h"
#include "word2vec/trainer.h"

/* The most output rows in one step of the kernel. */
#define WV_TILE_OUTPUTS 64

typedef struct {
    /* Positions first .. end - 1 are trained. Those on either side belong to the neighbouring
     * jobs, and are here so that no window is cut where a job ends. */
    size_t first, end, length;
    uint32_t *words;
    int32_t *left, *right; /* how many of these are in the same sentence; 0 just past `end` */
    uint32_t *noise;       /* more than WV_TILE_OUTPUTS of them, or none */
    size_t noise_count;
    uint32_t first_phase; /* below 2 * window: where the cycle of radii starts */
    float rate;
    wv_buffer storage, noise_storage;
} wv_job;

/* Prepares job `number` of the epoch, and claims its rows. False if memory runs out. */
bool wv_job_sample(wv_job *job, const wv_word2vec *model, const wv_epoch *epoch, size_t number,
                   wv_claims claims[WV_MATRIX_COUNT]);

void wv_job_free(wv_job *job);

#endif
