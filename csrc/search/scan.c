/* One query against every row. The time goes on reading memory, so threads take long runs. */
#include "base/team.h"
#include "search/search.h"

enum { ROWS_PER_TASK = 2048 };

typedef struct {
    const wv_search_kernels *kernels;
    wv_search_matrix matrix;
    wv_search_codes codes;
    const float *query;
    float *scores;
} scan;

static void scan_floats(void *context, size_t task) {
    const scan *job = context;
    size_t first = task * ROWS_PER_TASK;
    wv_search_matrix part = job->matrix;
    part.values += first * part.dim;
    part.rows = WV_MIN(ROWS_PER_TASK, part.rows - first);
    job->kernels->cosines(part, job->query, job->scores + first);
}

static void scan_codes(void *context, size_t task) {
    const scan *job = context;
    size_t first = task * ROWS_PER_TASK;
    wv_search_codes part = job->codes;
    part.codes += first * part.dim;
    part.scales += first;
    part.rows = WV_MIN(ROWS_PER_TASK, part.rows - first);
    job->kernels->code_dots(part, job->query, job->scores + first);
}

static void run(scan job, wv_task task, size_t rows, size_t threads) {
    wv_team *team = wv_team_start(threads);
    wv_team_run(team, wv_ceil_div(rows, ROWS_PER_TASK), task, &job);
    wv_team_stop(team);
}

void wv_search_cosines(wv_search_matrix matrix, const float *query, float *scores, wv_target target,
                       size_t threads) {
    scan job = {.kernels = WV_KERNELS(wv_search, target),
                .matrix = matrix,
                .query = query,
                .scores = scores};
    run(job, scan_floats, matrix.rows, threads);
}

void wv_search_code_dots(wv_search_codes codes, const float *query, float *scores, wv_target target,
                         size_t threads) {
    scan job = {
        .kernels = WV_KERNELS(wv_search, target), .codes = codes, .query = query, .scores = scores};
    run(job, scan_codes, codes.rows, threads);
}
