/* One gradient step for four input rows u against a few dozen output rows t.
 *
 * Cell (j, i) counts as `weight` logistic examples, of which `positive` are true pairs:
 *
 *     loss = weight * log(1 + e^s) - positive * s      where s = t_j . u_i
 *     g    = rate * (positive - weight * sigmoid(s))
 *     t_j += g * u_i,   u_i += g * t_j
 *
 * Every objective is a way of filling in the cells. */

enum {
    OUTPUTS_PER_VEC = VEC_WIDTH / TILE_INPUTS,
    TILE_ROOM = WV_TILE_OUTPUTS + 8, /* rows are read and written in groups */
};

typedef struct {
    _Alignas(WV_CACHE_LINE) cell_row weights[TILE_ROOM];
    cell_row positives[TILE_ROOM], gradients[TILE_ROOM];
    vec partial_scores[TILE_ROOM * TILE_INPUTS];
    /* In the first own_count rows of cells, each input has its own list of outputs, which may be
     * shorter; its sink must then be apart from it. The other rows' outputs are shared. */
    float *own_outputs[TILE_INPUTS][TILE_ROOM], *outputs[TILE_ROOM];
    size_t own_lengths[TILE_INPUTS], own_count, output_count;
    float *inputs[TILE_INPUTS];
    float *input_sinks[TILE_INPUTS]; /* where the inputs' steps are added */
    float input_scales[VEC_WIDTH];   /* and what they are multiplied by */
    bool sinks_are_empty;            /* until own outputs have been trained */
    float *upcoming[TILE_ROOM];      /* rows that later tiles need */
    size_t upcoming_count;
    size_t dim;
    float rate, step_limit;
    bool compute_loss;
    vec squared_scores;
    size_t score_count;
    double loss;
} tile;

/* The first rows are those of frequent words, which are in cache already. */
enum { CACHED_WORDS = 256 };

WV_INLINE void fetch_soon(tile *t, float *row, bool needed) {
    t->upcoming[t->upcoming_count] = row;
    t->upcoming_count += needed & (t->upcoming_count < TILE_ROOM - 1);
}

/* Done while the scores are turned into gradients, which leaves the memory system idle. */
WV_INLINE void fetch_upcoming(tile *t) {
    for (size_t k = 0; k < t->upcoming_count; k++) wv_prefetch_row_to_write(t->upcoming[k], t->dim);
    t->upcoming_count = 0;
}

/* Cells past the last output get some row and no weight, so that no loop needs an odd end. */
static void compute_scores(tile *t) {
    size_t own = t->own_count, count = t->output_count;
    for (size_t j = 0; j < DOT_ROWS; j++) t->outputs[count + j] = t->inputs[0];
    vec_store(t->weights[count], vec_zero());
    vec_store(t->positives[count], vec_zero());
    vec_row *partial = (vec_row *)t->partial_scores;
    WV_UNROLLED(k, VEC_WIDTH - TILE_INPUTS) t->partial_scores[count * TILE_INPUTS + k] = vec_zero();
    for (size_t j = 0; j < own; j++) {
        float *rows[TILE_INPUTS];
        for (int i = 0; i < TILE_INPUTS; i++) rows[i] = t->own_outputs[i][j];
        partial_own_products(partial[j], t->inputs, rows, t->dim);
    }
    partial_dot_products(partial + own, t->inputs, t->outputs + own, count - own, t->dim);
}

/* Turns scores into gradients, and returns the sum of their squares. It goes in stages because a
 * processor overlaps the iterations of short loops far better than those of one long one. */
WV_INLINE float compute_gradients(tile *t, bool with_loss) {
    size_t count = wv_ceil_div(t->output_count, OUTPUTS_PER_VEC);
    vec scores[TILE_ROOM / OUTPUTS_PER_VEC], odds[TILE_ROOM / OUTPUTS_PER_VEC];
    for (size_t k = 0; k < count; k++) scores[k] = vec_sums(t->partial_scores + k * VEC_WIDTH);
    for (size_t k = 0; k < count; k++) odds[k] = odds_against(scores[k]);
    vec rate = vec_set(t->rate), one = vec_set(1.0f);
    vec squares = vec_zero(), squared_scores = t->squared_scores, loss = vec_zero();
    for (size_t k = 0, j = 0; k < count; k++, j += OUTPUTS_PER_VEC) {
        vec weight = vec_load(t->weights[j]), positive = vec_load(t->positives[j]);
        vec score = scores[k], chance = vec_div(one, vec_add(one, odds[k]));
        vec gradient = vec_mul(rate, vec_sub(positive, vec_mul(weight, chance)));
        vec_store(t->gradients[j], gradient);
        squares = vec_fma(gradient, gradient, squares);
        squared_scores = vec_fma(score, score, squared_scores);
        if (with_loss)
            loss = vec_add(
                loss, vec_sub(vec_mul(weight, softplus(score, chance)), vec_mul(positive, score)));
    }
    t->squared_scores = squared_scores;
    t->score_count += t->output_count * TILE_INPUTS;
    if (with_loss) t->loss += vec_sum(loss);
    return vec_sum(squares);
}

static void step_own_outputs(tile *t) {
    for (size_t i = 0; i < TILE_INPUTS; i++) {
        exchange one = {.width = 1,
                        .pull = true,
                        .push = true,
                        .cells = &t->gradients[0][i],
                        .rows = t->own_outputs[i],
                        .count = t->own_lengths[i],
                        .sources = &t->inputs[i],
                        .sinks = &t->input_sinks[i],
                        .scales = &t->input_scales[i],
                        .sinks_are_empty = t->sinks_are_empty};
        run_exchange(one, t->dim);
    }
    t->sinks_are_empty = false;
}

static void step_shared_outputs(tile *t) {
    size_t own = t->own_count;
    exchange all = {.width = TILE_INPUTS,
                    .pull = true,
                    .push = true,
                    .cells = t->gradients[own],
                    .rows = t->outputs + own,
                    .count = t->output_count - own,
                    .sources = t->inputs,
                    .sinks = t->input_sinks,
                    .scales = t->input_scales};
    run_exchange(all, t->dim);
}

/* All cells step from the same stale scores, and a step can overshoot by more than it mends once
 * the gradients' norm nears 1. Ordinary steps are far below the limit. */
static void limit_step(tile *t, float squared_norm) {
    if (squared_norm <= t->step_limit * t->step_limit) return;
    vec scale = vec_set(t->step_limit / sqrtf(squared_norm));
    for (size_t j = 0; j < t->output_count; j += OUTPUTS_PER_VEC)
        vec_store(t->gradients[j], vec_mul(scale, vec_load(t->gradients[j])));
}

/* Takes the step. The cells keep their values. */
static void train_tile(tile *t) {
    compute_scores(t);
    fetch_upcoming(t);
    limit_step(t, t->compute_loss ? compute_gradients(t, true) : compute_gradients(t, false));
    if (t->own_count) step_own_outputs(t);
    if (t->output_count > t->own_count) step_shared_outputs(t);
}
