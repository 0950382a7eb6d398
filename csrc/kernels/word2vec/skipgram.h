/* Skip-gram: each word predicts each of its neighbours. */

/* Wide bands go a piece at a time, each with its own noise, which keeps the steps small. */
enum { MAX_BAND_PIECE = 16 };

WV_INLINE void set_input(workspace *w, tile *t, size_t i, size_t position, bool exists) {
    t->input_rows[i] = exists ? w->input_rows[position] : w->spare_row;
    t->input_locks[i] = exists ? lock_at(w, position) : 0.0f;
}

/* A pair at distance k weighs (window - k + 1) / window: its chance under a random radius. */
WV_INLINE void weigh_band(workspace *w, tile *t, const windows *four, size_t first,
                          targets *true_pairs) {
    vec reach = vec_set((float)w->model->window + 1), slope = vec_set(w->weight_slope);
    vec mass = vec_zero();
    for (size_t j = 0; j < true_pairs->count; j += OUTPUTS_PER_VEC) {
        vec offsets = cell_offsets(four, first + j);
        vec chance = vec_mul(vec_sub(reach, vec_abs(offsets)), slope);
        vec weights = vec_min(vec_max(chance, vec_zero()), in_window(four, offsets));
        vec_store(t->weights[j], weights);
        vec_store(t->positives[j], weights);
        mass = vec_add(mass, weights);
    }
    vec_store(true_pairs->mass, mass);
    for (size_t j = 1; j < OUTPUTS_PER_VEC; j++)
        for (size_t i = 0; i < TILE_INPUTS; i++)
            true_pairs->mass[i] += true_pairs->mass[j * TILE_INPUTS + i];
    memcpy(t->outputs, w->output_rows + first, true_pairs->count * sizeof *t->outputs);
    t->output_count = true_pairs->count;
}

static void skipgram_against_noise(workspace *w, tile *t, size_t first) {
    windows four = windows_at(w, first, w->model->window);
    for (size_t i = 0; i < TILE_INPUTS; i++) set_input(w, t, i, first + i, first + i < w->job->end);
    size_t piece = four.band_end - four.band_first;
    if (piece > MAX_BAND_PIECE)
        piece = wv_round_up(wv_ceil_div(piece, wv_ceil_div(piece, MAX_BAND_PIECE)), 4);
    for (size_t at = four.band_first; at < four.band_end; at += piece) {
        targets true_pairs = {.words = w->job->words + at,
                              .count = WV_MIN(piece, four.band_end - at)};
        bool is_whole_band = true_pairs.count == 2 * w->model->window + TILE_INPUTS;
        t->far_corner = is_whole_band ? true_pairs.count - CORNER_ROWS : 0;
        weigh_band(w, t, &four, at, &true_pairs);
        survey_words(w, at, at + true_pairs.count);
        w->predictions += total_mass(&true_pairs);
        add_noise(w, t, &true_pairs, 1);
        train_tiles(&w->batch, t, 1);
    }
}

/* Odd radii swap, 1 with 3, 5 with 7 and so on. Each is as frequent as before, and the two sides of
 * a window add up to whole tiles. */
WV_INLINE uint32_t radius_opposite(const workspace *w, uint32_t radius) {
    bool swaps = w->model->shrink_windows && radius % 2 && (radius ^ 2) <= w->model->window;
    return swaps ? radius ^ 2 : radius;
}

/* The neighbours go four at a time against the centre word's path. */
static void skipgram_against_tree(workspace *w, tile *t, size_t centre) {
    uint32_t radius = next_radius(w);
    size_t first = window_first(w, centre, radius);
    size_t end = window_end(w, centre, radius_opposite(w, radius));
    size_t count = end - first - 1;
    if (!w->model->negative) w->predictions += (double)count;
    survey_words(w, first, end);
    t->far_corner = 0;
    t->step_limit = w->model->tree_step_limit * w->variety;
    for (uint32_t link = w->model->tree_links[w->job->words[centre]];
         count && link != WV_TREE_ROOT;) {
        float is_true[WV_TILE_OUTPUTS];
        climb_shared_path(w, t, &link, is_true);
        for (size_t done = 0; done < count; done += TILE_INPUTS) {
            for (size_t i = 0, k = done; i < TILE_INPUTS; i++, k++)
                set_input(w, t, i, first + k + (first + k >= centre), k < count);
            train_shared_path(w, t, WV_MIN(count - done, TILE_INPUTS), is_true);
        }
    }
}

/* Its tiles are large enough to go one at a time. */
static void train_skipgram(workspace *w, size_t first) {
    size_t end = WV_MIN(first + BATCH_INPUTS, w->job->end);
    for (tile *t = w->batch.tiles; first < end; t++, first += TILE_INPUTS) {
        if (w->model->tree_links)
            for (size_t centre = first; centre < WV_MIN(first + TILE_INPUTS, end); centre++)
                skipgram_against_tree(w, t, centre);
        if (w->model->negative) skipgram_against_noise(w, t, first);
    }
}
