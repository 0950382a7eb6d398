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
    size_t threads, round;
};

static void sample_lane(void *context, size_t index) {
    wv_trainer *t = context;
    wv_lane *lane = &t->lanes[index];
    size_t job_number = t->round * t->epoch->lane_count + index;
    lane->out_of_memory = !wv_job_sample(&lane->job, t->model, t->epoch, job_number, lane->claims);
}

static void contest_share(void *context, size_t share) {
    wv_trainer *t = context;
    for (int role = 0; role < WV_MATRIX_COUNT; role++) {
        size_t blocks = t->matrices[role].block_count;
        wv_contest(&t->matrices[role], t->claims[role], t->epoch->lane_count,
                   blocks * share / t->threads, blocks * (share + 1) / t->threads);
    }
}

static void train_lane(void *context, size_t index) {
    wv_trainer *t = context;
    wv_lane *lane = &t->lanes[index];
    bool gathered = true;
    for (int role = 0; role < WV_MATRIX_COUNT; role++) gathered &= wv_gather(&lane->claims[role]);
    lane->out_of_memory = !gathered || !t->kernels->train(lane, t->model, &t->cancelled);
}

/* Contested rows crowd at the frequent end, so threads take turns at short runs of blocks. */
static void merge_share(void *context, size_t share) {
    wv_trainer *t = context;
    size_t run = t->matrices[WV_INPUTS].block_count >= 64 * t->threads ? 2 : 1;
    for (int role = 0; role < WV_MATRIX_COUNT; role++) {
        size_t blocks = t->matrices[role].block_count;
        for (size_t first = (share + role) % t->threads * run; first < blocks;
             first += t->threads * run)
            t->kernels->merge(&t->matrices[role], t->claims[role], t->epoch->lane_count, first,
                              WV_MIN(first + run, blocks));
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
    if (!run_lanes(t, team, sample_lane)) return false;
    wv_team_run(team, t->threads, contest_share, t);
    if (!run_lanes(t, team, train_lane)) return false;
    wv_team_run(team, t->threads, merge_share, t);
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
    bool ok = attach_matrices(t);
    wv_team *team = wv_team_start(t->threads);
    for (t->round = first_round; ok && t->round < end_round && !atomic_load(&t->cancelled);
         t->round++)
        ok = run_round(t, team, totals);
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
