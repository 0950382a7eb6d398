/* CBOW: the mean or the sum of a word's neighbours predicts the word.
 *
 * As in gensim, with the mean each neighbour takes the hidden vector's whole step, and with the
 * sum it takes its share. */

/* The windows of a batch, in positions from its first. Neither of their ends ever moves back, so
 * one running sum can slide from each to the next. */
typedef struct {
    size_t origin;
    int32_t count;
    int32_t first[BATCH_INPUTS + 1], end[BATCH_INPUTS + 1]; /* the one past the last is a stop */
    float mass[BATCH_INPUTS];                               /* 1 if there is any neighbour */
    float hidden_scales[BATCH_INPUTS], step_scales[BATCH_INPUTS];
} sliding_windows;

/* Compilers make vectors of this loop. */
static void place_windows(workspace *w, sliding_windows *restrict all, size_t origin) {
    const int32_t *left = w->job->left + origin, *right = w->job->right + origin;
    int32_t radii[BATCH_INPUTS];
    next_sliding_radii(w, radii);
    for (int32_t i = 0; i < BATCH_INPUTS; i++) {
        int32_t before = WV_MIN(left[i], radii[i]), after = WV_MIN(right[i], radii[i]);
        all->first[i] = i - before;
        all->end[i] = i + after + 1;
        all->mass[i] = (float)WV_MIN(before + after, 1);
        all->hidden_scales[i] = all->mass[i] / (float)WV_MAX(before + after, 1);
    }
    memcpy(all->step_scales, w->model->cbow_mean ? all->mass : all->hidden_scales,
           sizeof all->mass);
    if (!w->model->cbow_mean) memcpy(all->hidden_scales, all->mass, sizeof all->mass);
    all->origin = origin;
    all->count = (int32_t)WV_MIN(BATCH_INPUTS, w->job->end - origin);
    all->first[all->count] = all->end[all->count] = INT32_MAX;
}

WV_INLINE void form_hidden_span(span s, const workspace *w, const sliding_windows *all) {
    float *const *rows = w->input_rows + all->origin;
    column *columns = w->batch.columns + s.first;
    vec sum[WIDEST_SPAN];
    WV_UNROLLED(k, s.width) sum[k] = vec_zero();
    ptrdiff_t first = all->first[0], end = first;
    for (ptrdiff_t i = 0, count = all->count; i < count; i++) {
        for (; end < all->end[i]; end++)
            WV_UNROLLED(k, s.width) sum[k] = vec_add(sum[k], column_load(s, k, rows[end]));
        for (; first < all->first[i]; first++)
            WV_UNROLLED(k, s.width) sum[k] = vec_sub(sum[k], column_load(s, k, rows[first]));
        const float *centre = rows[i];
        vec scale = vec_set(all->hidden_scales[i]);
        WV_UNROLLED(k, s.width)
            columns[k].inputs[i] = column_mul(s, k, without_overlap(s, k, scale),
                                              vec_sub(sum[k], column_load(s, k, centre)));
    }
}

static void form_hidden(const workspace *w, const sliding_windows *all) {
    size_t dim = w->batch.dim;
    FOR_EACH_SPAN(dim, WIDEST_SPAN, form_hidden_span, w, all);
}

WV_INLINE void add_step(span s, vec *to, const vec *from, const column *columns, size_t i,
                        float scale) {
    WV_UNROLLED(k, s.width) to[k] = column_fma(s, k, vec_set(scale), columns[k].steps[i], from[k]);
}

/* Each word of the band takes the steps of the windows that it is in. */
WV_INLINE void spread_span(span s, const workspace *w, const sliding_windows *all) {
    const column *columns = w->batch.columns + s.first;
    const float *scales = all->step_scales;
    vec sum[WIDEST_SPAN], others[WIDEST_SPAN];
    WV_UNROLLED(k, s.width) sum[k] = vec_zero();
    size_t opened = 0, closed = 0;
    ptrdiff_t count = all->count, band_end = all->end[count - 1];
    for (ptrdiff_t at = all->first[0]; at < band_end; at++) {
        for (; all->first[opened] <= at; opened++)
            add_step(s, sum, sum, columns, opened, scales[opened]);
        for (; all->end[closed] <= at; closed++)
            add_step(s, sum, sum, columns, closed, -scales[closed]);
        size_t position = all->origin + at;
        if (at >= 0 && at < count) {
            add_step(s, others, sum, columns, at, -scales[at]);
            add_to_row(s, w->input_rows[position], others, lock_at(w, position));
        } else {
            add_to_row(s, w->input_rows[position], sum, lock_at(w, position));
        }
    }
}

static void spread_steps(const workspace *w, const sliding_windows *all) {
    size_t dim = w->batch.dim;
    FOR_EACH_SPAN(dim, WIDEST_SPAN, spread_span, w, all);
}

static void cbow_against_tree(workspace *w, tile *t, const targets *centres) {
    uint32_t links[TILE_INPUTS];
    for (size_t i = 0; i < TILE_INPUTS; i++)
        links[i] = centres->mass[i] != 0 ? w->model->tree_links[centres->words[i]] : WV_TREE_ROOT;
    t->step_limit = w->model->tree_step_limit * w->variety;
    train_own_paths(w, t, links);
}

/* Where words repeat, the four hidden vectors are nearly one, and so is what shared noise tells
 * them. More noise rows make up for it: three times as many, unless there are plenty already. */
WV_INLINE void cbow_against_noise(workspace *w, tile *t, targets *centres, size_t first) {
    for (size_t i = 0; i < TILE_INPUTS; i++)
        t->own_outputs[i][0] = i < centres->count ? w->output_rows[first + i] : w->spare_row;
    memcpy(t->weights[0], centres->mass, sizeof(cell_row));
    memcpy(t->positives[0], centres->mass, sizeof(cell_row));
    t->own_count = t->output_count = 1;
    float crowding = 1 + 10 / (float)WV_MAX(w->model->negative, 5);
    add_noise(w, t, centres, is_repetitive(w) ? crowding : 1);
}

static void train_cbow(workspace *w, size_t first) {
    sliding_windows all;
    place_windows(w, &all, first);
    form_hidden(w, &all);
    survey_words(w, first + all.first[0], first + all.end[all.count - 1]);
    for (size_t i = 0, count = all.count; i < count; i += TILE_INPUTS) {
        tile *t = &w->batch.tiles[i / TILE_INPUTS];
        targets centres = {.words = w->job->words + first + i,
                           .count = WV_MIN(TILE_INPUTS, count - i)};
        memcpy(centres.mass, all.mass + i, sizeof(cell_row));
        w->predictions += total_mass(&centres);
        t->has_steps = false;
        if (w->model->tree_links) cbow_against_tree(w, t, &centres);
        if (w->model->negative) cbow_against_noise(w, t, &centres, first + i);
    }
    if (w->model->negative)
        train_tiles(&w->batch, w->batch.tiles, wv_ceil_div(all.count, TILE_INPUTS));
    spread_steps(w, &all);
}
