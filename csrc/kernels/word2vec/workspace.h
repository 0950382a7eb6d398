/* The state of one job's training. */

enum { TARGET_FILTER_SIZE = 1024 };

typedef struct {
    size_t first, uses_left;
} noise_set; /* consecutive draws */

typedef struct {
    batch batch;
    const wv_word2vec *model;
    const wv_job *job;
    const wv_claims *tree_nodes;
    float **input_rows, **output_rows; /* by position */
    float **noise_rows;                /* by draw */
    float *spare_row;                  /* zeros, for a tile with too few inputs */
    float weight_slope, rows_per_prediction;
    noise_set noise_sets[BATCH_TILES];
    size_t noise_taken;
    float variety;                            /* see survey_words */
    int32_t phases[BATCH_INPUTS], phase_step; /* see next_sliding_radii */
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

static bool reserve_columns(workspace *w, wv_lane *lane) {
    size_t count = last_column(w->batch.dim) + 1, bytes_for_each = sizeof(column) + sizeof(vec);
    column *columns = wv_buffer_reserve(&lane->scratch_storage, count, bytes_for_each);
    if (!columns) return false;
    memset(columns, 0, count * bytes_for_each);
    w->batch.columns = columns;
    w->spare_row = (float *)(columns + count);
    return true;
}

static bool open_workspace(workspace *w, wv_lane *lane, const wv_word2vec *model) {
    memset(w, 0, sizeof *w);
    w->model = model;
    w->job = &lane->job;
    w->tree_nodes = &lane->claims[WV_TREE_NODES];
    w->radius = lane->job.first_phase / 2;
    for (uint32_t i = 0; i < BATCH_INPUTS; i++)
        w->phases[i] = (int32_t)((lane->job.first_phase + i) % (2 * model->window));
    w->phase_step = (int32_t)(BATCH_INPUTS % (2 * model->window));
    w->weight_slope = model->shrink_windows ? 1 / (float)model->window : 1;
    w->rows_per_prediction = (float)model->negative / model->noise_weight;
    w->batch.dim =
        model->dim < WV_MIN_DIM_IN_PLACE ? wv_round_up(model->dim, VEC_WIDTH) : model->dim;
    w->batch.rate = lane->job.rate;
    w->batch.compute_loss = model->compute_loss;
    w->batch.inputs_are_rows = model->skip_gram;
    for (size_t k = 0; k < BATCH_TILES; k++) w->batch.tiles[k].first_input = k * TILE_INPUTS;
    return find_job_rows(w, lane) && reserve_columns(w, lane);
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
