/* A few queries against every row. The time goes on reading memory, so a task's rows are read
 * once for all the queries. */
#include "base/team.h"
#include "search/search.h"

enum { BYTES_PER_TASK = 1 << 19 }; /* a long run for the prefetcher, yet within the L2 cache */

typedef struct {
    const wv_search_kernels *kernels;
    wv_search_matrix matrix, queries;
    wv_search_codes codes;
    float *scores;
    size_t task_rows;
} scan;

static void scan_floats(void *context, size_t task) {
    const scan *job = context;
    size_t first = task * job->task_rows;
    wv_search_matrix part = job->matrix;
    part.values += first * part.dim;
    part.rows = WV_MIN(job->task_rows, part.rows - first);
    for (size_t q = 0; q < job->queries.rows; q++)
        job->kernels->cosines(part, job->queries.values + q * part.dim,
                              job->scores + q * job->matrix.rows + first);
}

static void scan_codes(void *context, size_t task) {
    const scan *job = context;
    size_t first = task * job->task_rows;
    wv_search_codes part = job->codes;
    part.codes += first * part.dim;
    part.scales += first;
    part.rows = WV_MIN(job->task_rows, part.rows - first);
    job->kernels->code_dots(part, job->queries.values, job->scores + first);
}

static void run(scan job, wv_task task, size_t rows, size_t row_bytes, size_t threads) {
    job.task_rows = wv_round_up(wv_ceil_div(BYTES_PER_TASK, row_bytes + 1), 4);
    wv_team *team = wv_team_start(threads);
    wv_team_run(team, wv_ceil_div(rows, job.task_rows), task, &job);
    wv_team_stop(team);
}

void wv_search_cosines(wv_search_matrix matrix, wv_search_matrix queries, float *scores,
                       wv_target target, size_t threads) {
    scan job = {.kernels = WV_KERNELS(wv_search, target),
                .matrix = matrix,
                .queries = queries,
                .scores = scores};
    run(job, scan_floats, matrix.rows, matrix.dim * sizeof(float), threads);
}

void wv_search_code_dots(wv_search_codes codes, const float *query, float *scores, wv_target target,
                         size_t threads) {
    scan job = {.kernels = WV_KERNELS(wv_search, target),
                .codes = codes,
                .queries = {query, 1, codes.dim},
                .scores = scores};
    run(job, scan_codes, codes.rows, codes.dim, threads);
}
