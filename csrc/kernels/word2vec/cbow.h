/* CBOW: the mean or the sum of a word's neighbours predicts the word.
 *
 * As in gensim, with the mean each neighbour takes the hidden vector's whole step, and with the
 * sum it takes its share. */

enum { BAND_PIECE = 64, HIDDEN_SPAN = VEC_WIDTH == 16 ? 4 : 7 };

typedef struct {
    size_t first[TILE_INPUTS], centre[TILE_INPUTS], end[TILE_INPUTS];
} window_bounds;

/* The piece of the band that starts at `first`, with a cell of 1 for each neighbour. */
WV_INLINE exchange band_piece(const workspace *w, const windows *four, size_t first,
                              cell_row *cells) {
    size_t count = WV_MIN(BAND_PIECE, four->band_end - first);
    for (size_t j = 0; j < count; j += OUTPUTS_PER_VEC)
        vec_store(cells[j], in_window(four, cell_offsets(four, first + j)));
    return (exchange){
        .width = TILE_INPUTS, .cells = cells[0], .rows = w->input_rows + first, .count = count};
}

WV_INLINE void accumulate(vec *sum, const float *row, float sign, int span) {
    WV_UNROLLED(s, span) sum[s] = vec_fma(vec_set(sign), vec_load(row + s * VEC_WIDTH), sum[s]);
}

/* Slides one running sum from each window to the next, on `span` vectors of the rows. */
WV_INLINE void form_hidden_span(workspace *w, const window_bounds *bounds, const float *scales,
                                size_t at, int span) {
    float *const *rows = w->input_rows;
    vec sum[HIDDEN_SPAN];
    WV_UNROLLED(s, span) sum[s] = vec_zero();
    size_t first = bounds->first[0], end = first;
    WV_UNROLLED(i, TILE_INPUTS) {
        while (end < bounds->end[i]) accumulate(sum, rows[end++] + at, 1, span);
        while (first < bounds->first[i]) accumulate(sum, rows[first++] + at, -1, span);
        const float *centre = rows[bounds->centre[i]] + at;
        float *hidden = w->hidden[i] + at;
        vec scale = vec_set(scales[i]);
        WV_UNROLLED(s, span)
            vec_store(hidden + s * VEC_WIDTH,
                      vec_mul(scale, vec_sub(sum[s], vec_load(centre + s * VEC_WIDTH))));
    }
}

static void form_hidden(workspace *w, size_t first, uint32_t radius, const float *scales) {
    window_bounds bounds;
    for (size_t i = 0; i < TILE_INPUTS; i++) {
        size_t centre = bounds.centre[i] = WV_MIN(first + i, w->job->end - 1);
        bounds.first[i] = window_first(w, centre, radius);
        bounds.end[i] = window_end(w, centre, radius);
    }
    /* Spans may overlap, since they only store. */
    size_t dim = w->tile.dim, wide = HIDDEN_SPAN * VEC_WIDTH;
    if (dim >= wide)
        for (size_t at = 0; at < dim; at += wide)
            form_hidden_span(w, &bounds, scales, WV_MIN(at, dim - wide), HIDDEN_SPAN);
    else
        for (size_t at = 0; at < dim; at += VEC_WIDTH)
            form_hidden_span(w, &bounds, scales, WV_MIN(at, dim - VEC_WIDTH), 1);
}

static void spread_steps(workspace *w, const windows *four) {
    for (size_t first = four->band_first; first < four->band_end; first += BAND_PIECE) {
        cell_row cells[BAND_PIECE];
        exchange piece = band_piece(w, four, first, cells);
        piece.push = true;
        piece.sources = w->hidden_steps;
        if (w->model->locks)
            for (size_t j = 0; j < piece.count; j++)
                for (int i = 0; i < TILE_INPUTS; i++) cells[j][i] *= lock_at(w, first + j);
        run_exchange(piece, w->tile.dim);
    }
}

static void cbow_against_tree(workspace *w, const targets *centres) {
    uint32_t links[TILE_INPUTS];
    for (size_t i = 0; i < TILE_INPUTS; i++)
        links[i] = centres->mass[i] != 0 ? w->model->tree_links[centres->words[i]] : WV_TREE_ROOT;
    w->tile.step_limit = w->model->tree_step_limit * w->variety;
    train_own_paths(w, links);
}

/* Where words repeat, the four hidden vectors are nearly one, and so is what shared noise tells
 * them. More noise rows make up for it. */
static void cbow_against_noise(workspace *w, targets *centres, size_t first) {
    tile *t = &w->tile;
    for (size_t i = 0; i < TILE_INPUTS; i++) {
        t->own_lengths[i] = 1;
        t->own_outputs[i][0] = i < centres->count ? w->output_rows[first + i] : w->spare_row;
        t->weights[0][i] = t->positives[0][i] = centres->mass[i];
    }
    t->own_count = t->output_count = 1;
    train_with_noise(w, centres, is_repetitive(w) ? 1.5f : 1);
}

/* The four positions share a radius, which keeps their band narrow. */
static void train_cbow(workspace *w, size_t first) {
    const wv_word2vec *model = w->model;
    tile *t = &w->tile;
    uint32_t radius = next_radius(w);
    windows four = windows_at(w, first, radius);
    targets centres = {.words = w->job->words + first,
                       .count = WV_MIN(TILE_INPUTS, w->job->end - first)};
    vec one = vec_set(1.0f), neighbours = vec_add(four.left, four.right);
    vec share = vec_div(one, vec_max(neighbours, one));
    float hidden_scales[VEC_WIDTH];
    vec_store(hidden_scales, model->cbow_mean ? share : one);
    vec_store(t->input_scales, model->cbow_mean ? one : share);
    vec_store(centres.mass, vec_min(neighbours, one));
    if (total_mass(&centres) == 0) return;
    w->predictions += total_mass(&centres);
    memcpy(t->inputs, w->hidden, sizeof w->hidden);
    memcpy(t->input_sinks, w->hidden_steps, sizeof w->hidden_steps);
    t->sinks_are_empty = true;
    form_hidden(w, first, radius, hidden_scales);
    survey_words(w, four.band_first, four.band_end);
    if (model->tree_links) cbow_against_tree(w, &centres);
    if (model->negative) cbow_against_noise(w, &centres, first);
    if (!t->sinks_are_empty) spread_steps(w, &four);
}
