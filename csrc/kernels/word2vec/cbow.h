/* CBOW: the mean or the sum of a word's neighbours predicts the word.
 *
 * As in gensim, with the mean each neighbour takes the hidden vector's whole step, and with the
 * sum it takes its share. */

enum { BAND_PIECE = 64 };

WV_INLINE void weigh_neighbours(cell_row *cells, const windows *four, size_t first, size_t count,
                                const cell_row scales) {
    for (size_t j = 0; j < count; j += OUTPUTS_PER_VEC)
        vec_store(cells[j], vec_mul(vec_repeat_four(scales), in_window(four, cell_offsets(four, first + j))));
}

WV_INLINE void add_to_hidden(workspace *w, float *const *rows, cell_row *cells, size_t count, size_t at,
                             bool is_first_piece, const vec *mask) {
    vec sums[TILE_INPUTS] = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};
    exchange(rows, cells, count, at, NULL, sums);
    WV_UNROLL for (int i = 0; i < TILE_INPUTS; i++) {
        float *hidden = w->hidden[i] + at;
        if (!is_first_piece)
            sums[i] = vec_add(vec_load(hidden), mask ? vec_mul(sums[i], *mask) : sums[i]);
        vec_store(hidden, sums[i]);
        vec_store(w->hidden_steps[i] + at, vec_zero());
    }
}

static void form_hidden(workspace *w, const windows *four, const cell_row scales) {
    size_t last = w->tile.dim - VEC_WIDTH;
    vec mask = vec_tail_mask(w->tile.dim);
    for (size_t first = four->band_first; first < four->band_end; first += BAND_PIECE) {
        size_t count = WV_MIN(BAND_PIECE, four->band_end - first);
        float *const *rows = w->input_rows + first;
        bool is_first_piece = first == four->band_first;
        cell_row cells[BAND_PIECE];
        weigh_neighbours(cells, four, first, count, scales);
        add_to_hidden(w, rows, cells, count, last, is_first_piece, &mask);
        for (size_t at = 0; at < last; at += VEC_WIDTH)
            add_to_hidden(w, rows, cells, count, at, is_first_piece, NULL);
    }
}

WV_INLINE void add_to_band(workspace *w, float *const *rows, cell_row *cells, size_t count, size_t at,
                           const vec *mask) {
    vec steps[TILE_INPUTS];
    load_each(steps, (const float *const *)w->hidden_steps, at, mask);
    exchange(rows, cells, count, at, steps, NULL);
}

static void spread_steps(workspace *w, const windows *four, const cell_row scales) {
    size_t last = w->tile.dim - VEC_WIDTH;
    vec mask = vec_tail_mask(w->tile.dim);
    for (size_t first = four->band_first; first < four->band_end; first += BAND_PIECE) {
        size_t count = WV_MIN(BAND_PIECE, four->band_end - first);
        float *const *rows = w->input_rows + first;
        cell_row cells[BAND_PIECE];
        weigh_neighbours(cells, four, first, count, scales);
        if (w->model->locks)
            for (size_t j = 0; j < count; j++)
                for (int i = 0; i < TILE_INPUTS; i++) cells[j][i] *= lock_at(w, first + j);
        add_to_band(w, rows, cells, count, last, &mask);
        for (size_t at = 0; at < last; at += VEC_WIDTH) add_to_band(w, rows, cells, count, at, NULL);
    }
}

/* Input i alone is paired with target i, if it has any neighbours. */
WV_INLINE void own_target(cell_row weights, const targets *centres, size_t i) {
    static const cell_row identity[TILE_INPUTS] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    for (size_t k = 0; k < TILE_INPUTS; k++) weights[k] = identity[i][k] * centres->mass[k];
}

static void cbow_against_tree(workspace *w, const targets *centres) {
    w->tile.output_count = 0;
    for (size_t i = 0; i < centres->count; i++) {
        cell_row weights;
        own_target(weights, centres, i);
        if (weights[i] != 0) append_path(w, centres->words[i], weights);
    }
    train_and_empty(&w->tile);
}

static void cbow_against_noise(workspace *w, targets *centres, size_t first) {
    for (size_t i = 0; i < centres->count; i++) {
        w->tile.outputs[i] = w->output_rows[first + i];
        own_target(w->tile.weights[i], centres, i);
        own_target(w->tile.positives[i], centres, i);
    }
    train_with_noise(w, centres);
}

static void train_cbow(workspace *w, size_t first) {
    static const cell_row whole = {1, 1, 1, 1};
    windows four = windows_at(w, first, true);
    targets centres = {w->job->words + first, WV_MIN(TILE_INPUTS, w->job->end - first), {0}};
    cell_row shares;
    for (int i = 0; i < TILE_INPUTS; i++) {
        float neighbours = four.left[i] + four.right[i];
        shares[i] = 1 / WV_MAX(neighbours, 1);
        centres.mass[i] = WV_MIN(neighbours, 1);
        w->predictions += centres.mass[i];
        w->tile.inputs[i] = w->hidden[i];
        w->tile.input_sinks[i] = w->hidden_steps[i];
        w->tile.input_scales[i] = 1;
    }
    form_hidden(w, &four, w->model->cbow_mean ? shares : whole);
    if (w->model->tree_links) cbow_against_tree(w, &centres);
    if (w->model->negative) cbow_against_noise(w, &centres, first);
    spread_steps(w, &four, w->model->cbow_mean ? whole : shares);
}
