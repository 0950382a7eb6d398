/* Many queries at once: a matrix product whose scores never leave the registers unless one of them
 * enters a ranking. Each thread shortlists from its own share of the rows. The shortlists are then
 * scored again as a single query would score them, so both kinds of search give the same result. */
#include <math.h>

#include "base/buffer.h"
#include "base/team.h"
#include "search/search.h"

enum {
    TILE_ROWS = WV_SEARCH_TILE_ROWS,
    BLOCK_ROWS = 24 * TILE_ROWS, /* stay in the L2 cache while every panel passes over them */
    WIDEST_PANEL = 32,
    SPARE_PLACES = 4, /* the two ways of summing may order near ties differently */
};

typedef struct {
    const wv_search_kernels *kernels;
    wv_search_matrix matrix, queries;
    size_t count, shortlist_length, shares, padded_queries;
    float *panels;
    float *blocks;      /* share x BLOCK_ROWS x dim: unit rows */
    float *floors;      /* share x padded query: the score to beat */
    wv_hit *shortlists; /* share x query x shortlist_length */
    wv_hit *hits;
} batch;

typedef struct {
    size_t share, first_row;
    const float *units;
    bool is_ranked[BLOCK_ROWS]; /* false for padding, and for rows that are not finite */
} block;

static wv_hit *shortlist_of(const batch *job, size_t share, size_t query) {
    return job->shortlists + (share * job->queries.rows + query) * job->shortlist_length;
}

static void pack_panels(const batch *job) {
    size_t width = job->kernels->panel_width, dim = job->queries.dim;
    for (size_t query = 0; query < job->queries.rows; query++) {
        float *column = job->panels + query / width * width * dim + query % width;
        for (size_t k = 0; k < dim; k++) column[k * width] = job->queries.values[query * dim + k];
    }
}

static block load_block(const batch *job, size_t share, size_t first_row, size_t rows) {
    size_t dim = job->matrix.dim;
    float *units = job->blocks + share * BLOCK_ROWS * dim;
    block loaded = {.share = share, .first_row = first_row, .units = units};
    for (size_t i = 0; i < rows; i++) {
        const float *row = job->matrix.values + (first_row + i) * dim;
        loaded.is_ranked[i] = job->kernels->unit_row(row, dim, units + i * dim);
    }
    return loaded;
}

static void rank_tile(const batch *job, const block *rows, size_t first, size_t first_query) {
    size_t width = job->kernels->panel_width, dim = job->matrix.dim;
    float *floors = job->floors + rows->share * job->padded_queries + first_query;
    float scores[TILE_ROWS * WIDEST_PANEL];
    const float *panel = job->panels + first_query * dim;
    if (!job->kernels->tile(rows->units + first * dim, dim, panel, floors, scores)) return;
    for (size_t i = 0; i < TILE_ROWS; i++) {
        if (!rows->is_ranked[first + i]) continue;
        for (size_t q = 0; q < width; q++) {
            if (!(scores[i * width + q] > floors[q])) continue;
            wv_hit *shortlist = shortlist_of(job, rows->share, first_query + q);
            wv_hit hit = {scores[i * width + q], (int32_t)(rows->first_row + first + i)};
            wv_ranking_offer(shortlist, job->shortlist_length, hit);
            floors[q] = shortlist[0].score;
        }
    }
}

static void shortlist_share(void *context, size_t share) {
    const batch *job = context;
    size_t queries = job->queries.rows, total = job->matrix.rows;
    wv_ranking_clear(shortlist_of(job, share, 0), queries * job->shortlist_length);
    for (size_t q = 0; q < job->padded_queries; q++)
        job->floors[share * job->padded_queries + q] = q < queries ? -INFINITY : INFINITY;

    size_t end = total * (share + 1) / job->shares;
    for (size_t start = total * share / job->shares; start < end; start += BLOCK_ROWS) {
        size_t rows = WV_MIN(BLOCK_ROWS, end - start);
        block loaded = load_block(job, share, start, rows);
        for (size_t q = 0; q < queries; q += job->kernels->panel_width)
            for (size_t first = 0; first < rows; first += TILE_ROWS)
                rank_tile(job, &loaded, first, q);
    }
}

static void rank_shortlists(void *context, size_t query) {
    const batch *job = context;
    size_t dim = job->matrix.dim;
    wv_hit *best = job->hits + query * job->count;
    wv_ranking_clear(best, job->count);
    for (size_t share = 0; share < job->shares; share++)
        for (size_t i = 0; i < job->shortlist_length; i++) {
            wv_hit hit = shortlist_of(job, share, query)[i];
            if (hit.row < 0) continue;
            wv_search_matrix row = {job->matrix.values + (size_t)hit.row * dim, 1, dim};
            job->kernels->cosines(row, job->queries.values + query * dim, &hit.score);
            wv_ranking_offer(best, job->count, hit);
        }
    wv_ranking_sort(best, job->count);
}

bool wv_search_many(wv_search_matrix matrix, wv_search_matrix queries, size_t count, wv_hit *hits,
                    wv_target target, size_t threads) {
    batch job = {.kernels = WV_KERNELS(wv_search, target),
                 .matrix = matrix,
                 .queries = queries,
                 .count = count,
                 .shares = threads,
                 .hits = hits};
    job.shortlist_length = WV_MIN(count + SPARE_PLACES, wv_ceil_div(matrix.rows, threads));
    job.padded_queries = wv_round_up(queries.rows, WIDEST_PANEL);

    wv_buffer memory[4] = {{0}};
    size_t places = threads * queries.rows * job.shortlist_length;
    job.panels = wv_buffer_reserve(&memory[0], job.padded_queries * matrix.dim, sizeof(float));
    job.blocks = wv_buffer_reserve(&memory[1], threads * BLOCK_ROWS * matrix.dim, sizeof(float));
    job.floors = wv_buffer_reserve(&memory[2], threads * job.padded_queries, sizeof(float));
    job.shortlists = wv_buffer_reserve(&memory[3], places, sizeof(wv_hit));
    bool allocated = job.panels && job.blocks && job.floors && job.shortlists;
    if (allocated) {
        pack_panels(&job);
        wv_team *team = wv_team_start(threads);
        wv_team_run(team, threads, shortlist_share, &job);
        wv_team_run(team, queries.rows, rank_shortlists, &job);
        wv_team_stop(team);
    }
    for (size_t i = 0; i < 4; i++) wv_buffer_free(&memory[i]);
    return allocated;
}
