/* Skip-gram: each word predicts each of its neighbours. */

/* Wide bands go a piece at a time, each with its own noise, which keeps the steps small. */
enum { MAX_BAND_PIECE = 16 };

WV_INLINE void set_input(workspace *w, size_t i, size_t position, bool exists) {
    w->tile.inputs[i] = w->tile.input_sinks[i] = exists ? w->input_rows[position] : w->spare_row;
    w->tile.input_scales[i] = exists ? lock_at(w, position) : 0.0f;
}

/* A pair at distance k weighs (window - k + 1) / window: its chance under a random radius. */
WV_INLINE targets weigh_band(workspace *w, const windows *four, size_t first, size_t count) {
    tile *t = &w->tile;
    float window = (float)w->model->window;
    vec reach = vec_set(window + 1), slope = vec_set(w->model->shrink_windows ? 1 / window : 1);
    for (size_t j = 0; j < count; j += OUTPUTS_PER_VEC) {
        vec offsets = cell_offsets(four, first + j);
        vec chance = vec_min(vec_mul(vec_sub(reach, vec_abs(offsets)), slope), vec_set(1.0f));
        vec weights = vec_mul(chance, in_window(four, offsets));
        vec_store(t->weights[j], weights);
        vec_store(t->positives[j], weights);
    }
    vec mass = vec_zero();
    for (size_t j = 0; j < count; j++) {
        t->outputs[j] = w->output_rows[first + j];
        mass = vec_add(mass, vec_repeat_four(t->positives[j]));
    }
    float sums[VEC_WIDTH];
    vec_store(sums, mass);
    return (targets){w->job->words + first, count, {sums[0], sums[1], sums[2], sums[3]}};
}

static void skipgram_against_noise(workspace *w, size_t first) {
    windows four = windows_at(w, first, false);
    for (size_t i = 0; i < TILE_INPUTS; i++) set_input(w, i, first + i, first + i < w->job->end);
    size_t piece = four.band_end - four.band_first;
    if (piece > MAX_BAND_PIECE) piece = wv_ceil_div(piece, wv_ceil_div(piece, MAX_BAND_PIECE));
    for (size_t at = four.band_first; at < four.band_end; at += piece) {
        targets true_pairs = weigh_band(w, &four, at, WV_MIN(piece, four.band_end - at));
        const float *mass = true_pairs.mass;
        w->predictions += mass[0] + mass[1] + mass[2] + mass[3];
        train_with_noise(w, &true_pairs);
    }
}

/* The neighbours go four at a time against the centre word's path. */
static void skipgram_against_tree(workspace *w, size_t centre) {
    uint32_t radius = random_radius(w, centre);
    size_t left = WV_MIN(w->job->left[centre], radius);
    size_t count = left + WV_MIN(w->job->right[centre], radius);
    if (!w->model->negative) w->predictions += (double)count;
    for (size_t done = 0; done < count; done += TILE_INPUTS) {
        cell_row weights;
        for (size_t i = 0, k = done; i < TILE_INPUTS; i++, k++) {
            set_input(w, i, centre - left + k + (k >= left), k < count);
            weights[i] = k < count;
        }
        w->tile.output_count = 0;
        append_path(w, w->job->words[centre], weights);
        train_and_empty(&w->tile);
    }
}

static void train_skipgram(workspace *w, size_t first) {
    if (w->model->tree_links)
        for (size_t centre = first; centre < WV_MIN(first + TILE_INPUTS, w->job->end); centre++)
            skipgram_against_tree(w, centre);
    if (w->model->negative) skipgram_against_noise(w, first);
}
