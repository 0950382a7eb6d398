/* The state of one job's training. */

enum { TARGET_FILTER_SIZE = 1024, PREFETCH_POSITIONS = 16 };

typedef struct {
    tile tile;
    const wv_word2vec *model;
    const wv_job *job;
    const wv_claims *tree_nodes;
    float **input_rows, **output_rows; /* by position */
    float **noise_rows;                /* by draw */
    float *spare_row;                  /* zeros, for a tile with too few inputs */
    float *hidden[TILE_INPUTS], *hidden_steps[TILE_INPUTS];
    size_t pool_start, pool_size, pool_cursor, pool_lap;
    uint32_t tile_number, target_filter[TARGET_FILTER_SIZE];
    double predictions;
} workspace;

static float **find_rows(float **rows, const wv_claims *claims, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) rows[i] = wv_row(claims, words[i]);
    return rows;
}

static bool find_job_rows(workspace *w, wv_lane *lane) {
    const wv_job *job = &lane->job;
    size_t length = job->length;
    float **rows = wv_buffer_reserve(&lane->row_storage, 2 * length + job->noise_count, sizeof *rows);
    if (!rows) return false;
    w->input_rows = find_rows(rows, &lane->claims[WV_INPUTS], job->words, length);
    if (!job->noise_count) return true;
    const wv_claims *outputs = &lane->claims[WV_OUTPUTS];
    w->output_rows = find_rows(rows + length, outputs, job->words, length);
    w->noise_rows = find_rows(rows + 2 * length, outputs, job->noise, job->noise_count);
    return true;
}

static bool reserve_scratch_rows(workspace *w, wv_lane *lane) {
    size_t stride = lane->claims[WV_INPUTS].matrix->copy_stride, count = 2 * TILE_INPUTS + 1;
    float *rows = wv_buffer_reserve(&lane->scratch_storage, count, stride * sizeof(float));
    if (!rows) return false;
    memset(rows, 0, count * stride * sizeof(float));
    for (size_t i = 0; i < TILE_INPUTS; i++) {
        w->hidden[i] = rows + i * stride;
        w->hidden_steps[i] = rows + (TILE_INPUTS + i) * stride;
    }
    w->spare_row = rows + (count - 1) * stride;
    return true;
}

static bool open_workspace(workspace *w, wv_lane *lane, const wv_word2vec *model) {
    memset(w, 0, sizeof *w);
    w->model = model;
    w->job = &lane->job;
    w->tree_nodes = &lane->claims[WV_TREE_NODES];
    w->tile.dim = model->dim < WV_MIN_DIM_IN_PLACE ? wv_round_up(model->dim, VEC_WIDTH) : model->dim;
    w->tile.rate = lane->job.rate;
    w->tile.step_limit = model->step_limit;
    w->tile.compute_loss = model->compute_loss;
    return find_job_rows(w, lane) && reserve_scratch_rows(w, lane);
}

WV_INLINE float lock_at(const workspace *w, size_t position) {
    return w->model->locks ? w->model->locks[w->job->words[position]] : 1.0f;
}

/* Rows trained in place are mostly of rare words, and come from main memory. */
WV_INLINE void prefetch_positions(const workspace *w, size_t first) {
    size_t ahead = first + PREFETCH_POSITIONS + WV_MIN(w->model->window, 64);
    for (size_t i = ahead; i < WV_MIN(ahead + TILE_INPUTS, w->job->length); i++) {
        wv_prefetch_row(w->input_rows[i], w->tile.dim);
        if (w->output_rows) wv_prefetch_row(w->output_rows[i], w->tile.dim);
    }
}
