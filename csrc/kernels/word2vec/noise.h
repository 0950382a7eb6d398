/* Negative sampling. A tile's inputs share its noise rows, weighted so that the expected gradient
 * is that of `negative` fresh samples for each true pair. */

/* Returns the first of `count` consecutive draws. They serve several tiles, while they are in
 * cache. But a repetitive stretch would push the same few words against them each time, so it
 * moves on at once, and comes round to them again elsewhere in the job.
 *
 * Each tile of a batch has its own set of draws, so that a word whose windows reach across several
 * tiles meets that many more. */
WV_INLINE size_t take_noise(workspace *w, tile *t, size_t count) {
    noise_set *set = &w->noise_sets[t - w->batch.tiles];
    if (set->uses_left == 0 || is_repetitive(w)) {
        size_t usable = w->job->noise_count - WV_TILE_OUTPUTS;
        if (w->noise_taken >= usable) w->noise_taken = 0;
        *set = (noise_set){w->noise_taken, w->model->noise_reuse};
        size_t next = set->first + BATCH_TILES * count;
        for (size_t k = next; k < WV_MIN(next + count, usable); k++)
            fetch_soon(t, w->noise_rows[k]);
    }
    set->uses_left--;
    w->noise_taken = WV_MAX(w->noise_taken, set->first + count);
    return set->first;
}

/* The true pairs that a tile holds: a word for each shared output, or for each input's own. */
typedef struct {
    const uint32_t *words;
    size_t count;
    float mass[VEC_WIDTH]; /* the first four: the sum of each input's positives */
} targets;

WV_INLINE float total_mass(const targets *true_pairs) {
    const float *mass = true_pairs->mass;
    return (mass[0] + mass[1]) + (mass[2] + mass[3]);
}

/* As in gensim, a pair skips a noise word that is its own target. */
static void excuse_pairs(const tile *t, const targets *true_pairs, uint32_t noise_word, float share,
                         cell_row weights) {
    for (size_t j = 0; j < true_pairs->count; j++) {
        if (true_pairs->words[j] != noise_word) continue;
        if (t->own_count)
            weights[j] = 0;
        else
            for (int i = 0; i < TILE_INPUTS; i++) weights[i] -= share * t->positives[j][i];
    }
}

WV_INLINE void append_noise(workspace *w, tile *t, const targets *true_pairs, size_t count,
                            float share) {
    size_t first = t->output_count, end = t->output_count = first + count;
    vec weights = vec_mul(vec_set(share), vec_repeat_four(true_pairs->mass));
    for (size_t j = first; j < end; j += OUTPUTS_PER_VEC) {
        vec_store(t->weights[j], weights);
        vec_store(t->positives[j], vec_zero());
    }
    size_t draw = take_noise(w, t, count);
    const uint32_t *words = w->job->noise + draw, tile_number = w->tile_number;
    float *const *rows = w->noise_rows + draw;
    for (size_t k = 0; k < count; k++) {
        t->outputs[first + k] = rows[k];
        if (w->target_filter[words[k] % TARGET_FILTER_SIZE] == tile_number)
            excuse_pairs(t, true_pairs, words[k], share, t->weights[first + k]);
    }
}

static void divide_true_pairs(tile *t, targets *true_pairs, float parts) {
    for (int i = 0; i < TILE_INPUTS; i++) {
        true_pairs->mass[i] /= parts;
        for (size_t j = 0; j < t->output_count; j++) t->weights[j][i] = t->positives[j][i] /= parts;
    }
}

/* Sets `crowding` times the usual noise rows against the true pairs that the tile holds. If they
 * take several steps, each gets an equal part of the true pairs, and all but the last are trained.
 */
WV_INLINE void add_noise(workspace *w, tile *t, targets *true_pairs, float crowding) {
    const float *mass = true_pairs->mass;
    float heaviest = WV_MAX(WV_MAX(mass[0], mass[1]), WV_MAX(mass[2], mass[3]));
    if (heaviest == 0) {
        t->own_count = t->output_count = t->far_corner = 0;
        return;
    }
    /* Walks need variety squared, but a wide window on few words must still learn. */
    t->step_limit = w->model->step_limit * w->variety * WV_MAX(w->variety, 0.4f);
    int32_t wanted = (int32_t)(heaviest * w->rows_per_prediction * crowding + 0.5f);
    size_t true_rows = t->output_count, rows = (size_t)WV_MAX(wanted, 1), steps = 1;
    if (true_rows + rows > WV_TILE_OUTPUTS) {
        steps = wv_ceil_div(rows, WV_TILE_OUTPUTS - true_rows);
        rows = wv_ceil_div(rows, steps);
        divide_true_pairs(t, true_pairs, (float)steps);
    }
    float share = (float)w->model->negative / (float)(int32_t)rows;
    for (;; t->output_count = true_rows) {
        append_noise(w, t, true_pairs, rows, share);
        if (--steps == 0) break;
        train_tiles(&w->batch, t, 1);
    }
}
