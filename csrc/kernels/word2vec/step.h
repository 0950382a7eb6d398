/* Moves a tile's outputs along its gradients, and gathers its inputs' steps in the same pass. */

/* As wide as the registers allow. */
enum { SHARED_SPAN = VEC_WIDTH == 16 ? 3 : 1, OWN_SPAN = VEC_WIDTH == 16 ? 7 : 4 };

/* A span of the inputs, and of the steps that they have gathered. */
typedef struct {
    vec inputs[TILE_INPUTS][WIDEST_SPAN], steps[TILE_INPUTS][WIDEST_SPAN];
} held_inputs;

/* For inputs first .. first + count - 1:  step += g * row,  row += g * input. */
WV_INLINE void exchange(span s, held_inputs *held, int first, int count, float *row,
                        const float *gradients) {
    vec values[WIDEST_SPAN], g[TILE_INPUTS];
    load_span(values, row, s);
    WV_UNROLLED(i, count) {
        vec *steps = held->steps[first + i];
        g[i] = vec_set(gradients[first + i]);
        WV_UNROLLED(k, s.width) steps[k] = column_fma(s, k, g[i], values[k], steps[k]);
    }
    WV_UNROLLED(i, count)
        WV_UNROLLED(k, s.width)
            values[k] = column_fma(s, k, g[i], held->inputs[first + i][k], values[k]);
    store_span(row, values, s);
}

WV_INLINE void hold_input(span s, held_inputs *held, int i, const column *columns, size_t input,
                          bool has_steps) {
    WV_UNROLLED(k, s.width) {
        held->inputs[i][k] = vec_load((const float *)&columns[s.first + k].inputs[input]);
        held->steps[i][k] = has_steps ? columns[s.first + k].steps[input] : vec_zero();
    }
}

WV_INLINE void keep_steps(span s, const vec *steps, column *columns, size_t input) {
    WV_UNROLLED(k, s.width) columns[s.first + k].steps[input] = steps[k];
}

WV_INLINE void add_to_row(span s, float *row, const vec *steps, float scale) {
    vec values[WIDEST_SPAN];
    load_span(values, row, s);
    WV_UNROLLED(k, s.width)
        values[k] = column_fma(s, k, without_overlap(s, k, vec_set(scale)), steps[k], values[k]);
    store_span(row, values, s);
}

WV_INLINE void fetch_upcoming(span s, const tile *t, size_t first) {
    for (size_t k = first; k < t->upcoming_count; k++) fetch_span(t->upcoming[k], s);
}

/* For a tile of own outputs alone. */
WV_INLINE void step_own_outputs(span s, column *columns, const tile *t) {
    fetch_upcoming(s, t, 0);
    for (size_t i = 0; i < TILE_INPUTS; i++) {
        held_inputs held;
        hold_input(s, &held, 0, columns, t->first_input + i, t->has_steps);
        for (size_t j = 0, count = t->own_lengths[i]; j < count; j++)
            exchange(s, &held, 0, 1, t->own_outputs[i][j], &t->gradients[j][i]);
        keep_steps(s, held.steps[0], columns, t->first_input + i);
    }
}

WV_INLINE void exchange_corners(span s, held_inputs *held, const tile *t) {
    WV_UNROLLED(j, CORNER_ROWS) {
        size_t opposite = t->far_corner + j;
        exchange(s, held, 0, j + 1, t->outputs[j], t->gradients[j]);
        exchange(s, held, j + 1, CORNER_ROWS - j, t->outputs[opposite], t->gradients[opposite]);
    }
}

/* Upcoming rows are fetched one by one among the arithmetic, since a burst would stall it. */
WV_INLINE void exchange_shared(span s, held_inputs *held, const tile *t, size_t first, size_t end,
                               size_t *fetched) {
    size_t upcoming_count = t->upcoming_count;
    for (size_t j = first; j < end; j++) {
        if (*fetched < upcoming_count) fetch_span(t->upcoming[(*fetched)++], s);
        exchange(s, held, 0, TILE_INPUTS, t->outputs[j], t->gradients[j]);
    }
}

/* Inputs that are rows have only shared outputs. The others have one own output each as well. */
WV_INLINE void step_shared_outputs(span s, column *columns, const tile *t, bool inputs_are_rows,
                                   bool has_steps) {
    held_inputs held;
    size_t first = t->first_input, j = inputs_are_rows ? 0 : 1, count = t->output_count;
    WV_UNROLLED(i, TILE_INPUTS) {
        hold_input(s, &held, i, columns, first + i, has_steps);
        if (!inputs_are_rows) exchange(s, &held, i, 1, t->own_outputs[i][0], t->gradients[0]);
    }
    size_t fetched = 0;
    if (inputs_are_rows && t->far_corner) {
        exchange_corners(s, &held, t);
        exchange_shared(s, &held, t, CORNER_ROWS, t->far_corner, &fetched);
        j = t->far_corner + CORNER_ROWS;
    }
    exchange_shared(s, &held, t, j, count, &fetched);
    fetch_upcoming(s, t, fetched);
    WV_UNROLLED(i, TILE_INPUTS) {
        if (inputs_are_rows)
            add_to_row(s, t->input_rows[i], held.steps[i], t->input_locks[i]);
        else
            keep_steps(s, held.steps[i], columns, first + i);
    }
}

static void take_step(const batch *b, tile *t) {
    size_t dim = b->dim;
    column *columns = b->columns;
    if (b->inputs_are_rows)
        FOR_EACH_SPAN(dim, SHARED_SPAN, step_shared_outputs, columns, t, true, false);
    else if (t->own_count == t->output_count)
        FOR_EACH_SPAN(dim, OWN_SPAN, step_own_outputs, columns, t);
    else if (t->has_steps)
        FOR_EACH_SPAN(dim, SHARED_SPAN, step_shared_outputs, columns, t, false, true);
    else
        FOR_EACH_SPAN(dim, SHARED_SPAN, step_shared_outputs, columns, t, false, false);
    t->has_steps = true;
    t->upcoming_count = 0;
}

/* Scores all the tiles, and then steps each in turn. They keep their weights and positives. */
static void train_tiles(batch *b, tile *tiles, size_t count) {
    for (size_t k = 0; k < count; k++) clear_spare_cells(&tiles[k]);
    for (size_t k = 0; k < count; k++) compute_scores(b, &tiles[k]);
    for (size_t k = 0; k < count; k++) compute_odds(&tiles[k]);
    for (size_t k = 0; k < count; k++) compute_gradients(b, &tiles[k]);
    for (size_t k = 0; k < count; k++)
        if (tiles[k].output_count) take_step(b, &tiles[k]);
}
