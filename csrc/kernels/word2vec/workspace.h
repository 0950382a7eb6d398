/* The state of one job's training. */

enum { TARGET_FILTER_SIZE = 1024 };

typedef struct {
    size_t first, end, uses_left; /* the draws in use */
} noise_cursor;

typedef struct {
    tile tile;
    const wv_word2vec *model;
    const wv_job *job;
    const wv_claims *tree_nodes;
    float **input_rows, **output_rows; /* by position */
    float **noise_rows;                /* by draw */
    float *spare_row;                  /* zeros, for a tile with too few inputs */
    float *hidden[TILE_INPUTS], *hidden_steps[TILE_INPUTS];
    float weight_slope, rows_per_prediction;
    noise_cursor noise;
    float variety; /* see survey_words */
    uint32_t radius, tile_number, target_filter[TARGET_FILTER_SIZE];
    double predictions;
} workspace;

static float **find_rows(float **rows, const wv_claims *claims, const uint32_t *words,
                         size_t count) {
    for (size_t i = 0; i < count; i++) rows[i] = wv_row(claims, words[i]);
    return rows;
}

static bool find_job_rows(workspace *w, wv_lane *lane) {
    const wv_job *job = &lane->job;
    size_t length = job->length;
    float **rows =
        wv_buffer_reserve(&lane->row_storage, 2 * length + job->noise_count, sizeof *rows);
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
    w->radius = lane->job.first_radius - 1;
    w->weight_slope = model->shrink_windows ? 1 / (float)model->window : 1;
    w->rows_per_prediction = (float)model->negative / model->noise_weight;
    w->tile.dim =
        model->dim < WV_MIN_DIM_IN_PLACE ? wv_round_up(model->dim, VEC_WIDTH) : model->dim;
    w->tile.rate = lane->job.rate;
    w->tile.compute_loss = model->compute_loss;
    return find_job_rows(w, lane) && reserve_scratch_rows(w, lane);
}

/* Notes the words near a tile in a filter, and the share of them that are distinct. A row
 * that occurs several times, as in a random walk, takes all its stale steps at once. */
WV_INLINE void survey_words(workspace *w, size_t first, size_t end) {
    uint32_t number = ++w->tile_number, distinct = 0;
    for (size_t i = first; i < end; i++) {
        uint32_t *seen = &w->target_filter[w->job->words[i] % TARGET_FILTER_SIZE];
        distinct += *seen != number;
        *seen = number;
    }
    w->variety = (float)distinct / (float)(uint32_t)(end - first);
}

WV_INLINE bool is_repetitive(const workspace *w) { return w->variety < 0.72f; }

WV_INLINE float lock_at(const workspace *w, size_t position) {
    return w->model->locks ? w->model->locks[w->job->words[position]] : 1.0f;
}
