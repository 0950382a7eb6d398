#include "word2vec/trainer.h"

#include <stdlib.h>

#include "base/team.h"
#include "word2vec/lane.h"

struct wv_trainer {
    atomic_bool cancelled;
    wv_shared_matrix matrices[WV_MATRIX_COUNT];
    wv_claims *claims[WV_MATRIX_COUNT][WV_MAX_LANES]; /* each lane's, by matrix */
    wv_lane lanes[WV_MAX_LANES];
    /* Of the run in progress: */
    const wv_word2vec *model;
    const wv_epoch *epoch;
    const wv_word2vec_kernels *kernels;
    size_t threads, next_round, end_round;
};

static void sample_lane(void *context, size_t index) {
    wv_trainer *t = context;
    wv_lane *lane = &t->lanes[index];
    size_t job_number = t->next_round * t->epoch->lane_count + index;
    lane->out_of_memory = !wv_job_sample(&lane->job, t->model, t->epoch, job_number, lane->claims);
}

/* Then samples the lane's next job, which needs nothing from the other lanes. */
static void train_lane(void *context, size_t index) {
    wv_trainer *t = context;
    wv_lane *lane = &t->lanes[index];
    bool gathered = true;
    for (int role = 0; role < WV_MATRIX_COUNT; role++) gathered &= wv_gather(&lane->claims[role]);
    lane->out_of_memory = !gathered || !t->kernels->train(lane, t->model, &t->cancelled);
    if (!lane->out_of_memory && t->next_round < t->end_round) sample_lane(t, index);
}

/* Merges the last round, and contests the next, in a thread's share of each matrix. */
static void settle_share(void *context, size_t share) {
    wv_trainer *t = context;
    size_t lane_count = t->epoch->lane_count;
    for (int role = 0; role < WV_MATRIX_COUNT; role++) {
        wv_claims *const *lanes = t->claims[role];
        size_t first = wv_start_of_share(lanes, lane_count, share, t->threads);
        size_t end = wv_start_of_share(lanes, lane_count, share + 1, t->threads);
        t->kernels->merge(&t->matrices[role], lanes, lane_count, first, end);
        wv_contest(&t->matrices[role], lanes, lane_count, first, end);
    }
}

static bool run_lanes(wv_trainer *t, wv_team *team, wv_task task) {
    wv_team_run(team, t->epoch->lane_count, task, t);
    for (size_t i = 0; i < t->epoch->lane_count; i++)
        if (t->lanes[i].out_of_memory) return false;
    return true;
}

static void add_totals(wv_totals *sum, const wv_totals *part) {
    sum->loss += part->loss;
    sum->predictions += part->predictions;
    sum->squared_scores += part->squared_scores;
    sum->score_count += part->score_count;
    sum->trained_words += part->trained_words;
}

static bool run_round(wv_trainer *t, wv_team *team, wv_totals *totals) {
    wv_team_run(team, t->threads, settle_share, t);
    t->next_round++;
    if (!run_lanes(t, team, train_lane)) return false;
    for (size_t i = 0; i < t->epoch->lane_count; i++) add_totals(totals, &t->lanes[i].totals);
    return true;
}

static bool attach_matrices(wv_trainer *t) {
    const wv_word2vec *model = t->model;
    for (int role = 0; role < WV_MATRIX_COUNT; role++) {
        wv_shared_matrix *matrix = &t->matrices[role];
        if (!wv_share_matrix(matrix, model->matrices[role], model->word_count, model->dim))
            return false;
        for (size_t i = 0; i < t->epoch->lane_count; i++) {
            t->claims[role][i] = &t->lanes[i].claims[role];
            if (!wv_claims_attach(t->claims[role][i], matrix)) return false;
        }
    }
    return true;
}

bool wv_trainer_run(wv_trainer *t, const wv_word2vec *model, const wv_epoch *epoch,
                    size_t first_round, size_t end_round, size_t threads, wv_target target,
                    wv_totals *totals) {
    t->model = model;
    t->epoch = epoch;
    t->kernels = WV_KERNELS(wv_word2vec_kernel, target);
    t->threads = WV_MIN(threads, epoch->lane_count);
    t->next_round = first_round;
    t->end_round = end_round;
    wv_team *team = wv_team_start(t->threads);
    bool ok = attach_matrices(t) && run_lanes(t, team, sample_lane);
    while (ok && t->next_round < end_round && !atomic_load(&t->cancelled))
        ok = run_round(t, team, totals);
    if (ok) wv_team_run(team, t->threads, settle_share, t);
    wv_team_stop(team);
    return ok;
}

void wv_trainer_cancel(wv_trainer *t) { atomic_store(&t->cancelled, true); }

wv_trainer *wv_trainer_new(void) { return calloc(1, sizeof(wv_trainer)); }

static void free_lane(wv_lane *lane) {
    wv_job_free(&lane->job);
    for (int role = 0; role < WV_MATRIX_COUNT; role++) wv_claims_free(&lane->claims[role]);
    wv_buffer_free(&lane->row_storage);
    wv_buffer_free(&lane->scratch_storage);
}

void wv_trainer_free(wv_trainer *t) {
    if (!t) return;
    for (size_t i = 0; i < WV_MAX_LANES; i++) free_lane(&t->lanes[i]);
    for (int role = 0; role < WV_MATRIX_COUNT; role++) wv_buffer_free(&t->matrices[role].storage);
    free(t);
}
