/* Trains Word2Vec in rounds. In a round each lane takes the next job of the corpus:
 *
 *   1. sample   subsample the job, draw its noise words, and claim the rows it will touch;
 *   2. contest  find the rows that several lanes claim;
 *   3. train    on private copies of those rows, and on all others in place;
 *   4. merge    fold the copies' changes back.
 *
 * A lane samples for the next round as soon as it has trained, and merging goes with the next
 * contest, so threads wait for each other twice a round.
 *
 * No two threads ever touch one row at once, so the result does not depend on timing, or on how
 * many threads serve the lanes. */
#ifndef WV_WORD2VEC_TRAINER_H
#define WV_WORD2VEC_TRAINER_H

#include "targets/dispatch.h"

#define WV_MAX_LANES 64
#define WV_TREE_ROOT UINT32_MAX

typedef enum { WV_INPUTS, WV_OUTPUTS, WV_TREE_NODES, WV_MATRIX_COUNT } wv_matrix_role;

/* Bucket w of an alias table gives word w with chance `stay` / 2^32, and otherwise `alias`. */
typedef struct {
    uint32_t stay, alias;
} wv_alias_bucket;

typedef struct {
    size_t word_count, dim;
    float *matrices[WV_MATRIX_COUNT]; /* word_count x dim; NULL where the objective is off */
    const float *locks;               /* scales the steps of each input row; may be NULL */
    const wv_alias_bucket *noise_table;
    /* For each word, then each inner node: 2 * parent node + branch, or WV_TREE_ROOT. */
    const uint32_t *tree_links;
    uint32_t window, negative;
    bool skip_gram, shrink_windows, cbow_mean, compute_loss;
    float noise_weight;                /* how many textbook noise samples one row may stand for */
    uint32_t noise_reuse;              /* how many tiles a drawn noise word serves */
    float step_limit, tree_step_limit; /* the largest norm of a tile's gradients */
} wv_word2vec;

/* A token trains `row` with chance `keep` / 2^31. */
typedef struct {
    uint32_t row, keep;
} wv_token_rule;

typedef struct {
    const uint32_t *tokens;
    size_t token_count;
    const wv_token_rule *rules; /* by token id */
    size_t rule_count;
    uint64_t seed;
    double first_rate, last_rate;
    size_t job_size, lane_count;
} wv_epoch;

typedef struct {
    double loss;
    double predictions;    /* weighted pairs for skip-gram, positions for CBOW */
    double squared_scores; /* these two tell whether training has diverged */
    double score_count;
    uint64_t trained_words;
} wv_totals;

typedef struct wv_trainer wv_trainer;

wv_trainer *wv_trainer_new(void);
void wv_trainer_free(wv_trainer *trainer);

/* Runs rounds first .. end - 1, adding to `totals`. False if memory runs out. */
bool wv_trainer_run(wv_trainer *trainer, const wv_word2vec *model, const wv_epoch *epoch,
                    size_t first_round, size_t end_round, size_t threads, wv_target target,
                    wv_totals *totals);

/* From any thread: makes this and any later run return soon, with the matrices whole. */
void wv_trainer_cancel(wv_trainer *trainer);

#endif
