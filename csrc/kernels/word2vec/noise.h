/* Negative sampling. A tile's inputs share its noise rows, weighted so that the expected gradient
 * is that of `negative` fresh samples for each true pair. */

/* Noise words come from a pool that is small enough to stay in cache, and is gone through several
 * times. The tiles that share a word are then far apart, and seldom on one topic. */
WV_INLINE size_t next_noise_draw(workspace *w) {
    if (w->pool_cursor == w->pool_size) {
        w->pool_cursor = 0;
        if (w->pool_lap-- == 0) {
            w->pool_lap = w->model->noise_reuse - 1;
            w->pool_start += w->pool_size;
            if (w->pool_start == w->job->noise_count) w->pool_start = 0;
            size_t remaining = w->job->noise_count - w->pool_start;
            w->pool_size = remaining < 2 * w->model->noise_pool ? remaining : w->model->noise_pool;
        }
    }
    size_t draw = w->pool_start + w->pool_cursor++;
    if (w->pool_lap == 0 && draw + w->pool_size < w->job->noise_count)
        wv_prefetch_row(w->noise_rows[draw + w->pool_size], w->tile.dim);
    return draw;
}

/* The true pairs in the first `count` output rows of a tile. */
typedef struct {
    const uint32_t *words;
    size_t count;
    cell_row mass; /* the sum of each input's positives */
} targets;

WV_INLINE void remember_targets(workspace *w, const targets *true_pairs) {
    uint32_t number = ++w->tile_number;
    for (size_t j = 0; j < true_pairs->count; j++)
        w->target_filter[true_pairs->words[j] % TARGET_FILTER_SIZE] = number;
}

/* As in gensim, a pair skips a noise word that is its own target. */
static void excuse_pairs(const tile *t, const targets *true_pairs, uint32_t noise_word, float share,
                         cell_row weights) {
    for (size_t j = 0; j < true_pairs->count; j++)
        if (true_pairs->words[j] == noise_word)
            for (int i = 0; i < TILE_INPUTS; i++) weights[i] -= share * t->positives[j][i];
}

WV_INLINE void append_noise(workspace *w, const targets *true_pairs, size_t count, float share) {
    tile *t = &w->tile;
    size_t first = t->output_count, end = t->output_count = first + count;
    vec weights = vec_mul(vec_set(share), vec_repeat_four(true_pairs->mass));
    for (size_t j = first; j < end; j += OUTPUTS_PER_VEC) {
        vec_store(t->weights[j], weights);
        vec_store(t->positives[j], vec_zero());
    }
    for (size_t j = first; j < end; j++) {
        size_t draw = next_noise_draw(w);
        uint32_t word = w->job->noise[draw];
        t->outputs[j] = w->noise_rows[draw];
        if (w->target_filter[word % TARGET_FILTER_SIZE] == w->tile_number)
            excuse_pairs(t, true_pairs, word, share, t->weights[j]);
    }
}

/* Trains the true pairs that the tile holds, with their noise. If that takes several steps, each
 * gets an equal part of the true pairs' weight. */
WV_INLINE void train_with_noise(workspace *w, targets *true_pairs) {
    tile *t = &w->tile;
    const float *mass = true_pairs->mass;
    float heaviest = WV_MAX(WV_MAX(mass[0], mass[1]), WV_MAX(mass[2], mass[3]));
    if (heaviest == 0) return;
    float negative = (float)w->model->negative;
    size_t rows = (size_t)(negative * heaviest / w->model->noise_weight + 0.99f), steps = 1;
    rows = WV_MAX(rows, 1);
    if (true_pairs->count + rows > TILE_OUTPUTS) {
        steps = wv_ceil_div(rows, TILE_OUTPUTS - true_pairs->count);
        rows = wv_ceil_div(rows, steps);
        for (int i = 0; i < TILE_INPUTS; i++) {
            true_pairs->mass[i] /= (float)steps;
            for (size_t j = 0; j < true_pairs->count; j++)
                t->weights[j][i] = t->positives[j][i] /= (float)steps;
        }
    }
    remember_targets(w, true_pairs);
    while (steps--) {
        t->output_count = true_pairs->count;
        append_noise(w, true_pairs, rows, negative / (float)rows);
        train_tile(t);
    }
}
