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
    TILE_INPUTS = 4,
    TILE_OUTPUTS = 64,
    OUTPUTS_PER_VEC = VEC_WIDTH / TILE_INPUTS,
    TILE_ROOM = TILE_OUTPUTS + OUTPUTS_PER_VEC, /* whole vectors are read and written */
};

typedef float cell_row[TILE_INPUTS];

typedef struct {
    _Alignas(WV_CACHE_LINE) cell_row weights[TILE_ROOM];
    _Alignas(WV_CACHE_LINE) cell_row positives[TILE_ROOM];
    _Alignas(WV_CACHE_LINE) cell_row gradients[TILE_ROOM];
    float *outputs[TILE_ROOM];
    size_t output_count;
    const float *inputs[TILE_INPUTS];
    float *input_sinks[TILE_INPUTS]; /* where the inputs' steps are added */
    cell_row input_scales;           /* and what they are multiplied by */
    size_t dim;
    float rate, step_limit;
    bool compute_loss;
    vec squared_scores;
    size_t score_count;
    double loss;
} tile;

WV_INLINE void add_products(vec sums[VEC_WIDTH], const float *const *inputs, float *const *outputs,
                            size_t at, const vec *mask) {
    vec t[OUTPUTS_PER_VEC];
    WV_UNROLL for (int j = 0; j < OUTPUTS_PER_VEC; j++) {
        t[j] = vec_load(outputs[j] + at);
        if (mask) t[j] = vec_mul(t[j], *mask);
    }
    WV_UNROLL for (int i = 0; i < TILE_INPUTS; i++) {
        vec u = vec_load(inputs[i] + at);
        WV_UNROLL for (int j = 0; j < OUTPUTS_PER_VEC; j++)
            sums[j * TILE_INPUTS + i] = vec_fma(u, t[j], sums[j * TILE_INPUTS + i]);
    }
}

/* The dot products of the inputs with the next OUTPUTS_PER_VEC outputs, in the order of cells. */
WV_INLINE vec dot_products(const float *const *inputs, float *const *outputs, size_t dim, vec mask) {
    vec sums[VEC_WIDTH];
    WV_UNROLL for (int k = 0; k < VEC_WIDTH; k++) sums[k] = vec_zero();
    add_products(sums, inputs, outputs, dim - VEC_WIDTH, &mask);
    for (size_t at = 0; at < dim - VEC_WIDTH; at += VEC_WIDTH)
        add_products(sums, inputs, outputs, at, NULL);
    return vec_sums(sums);
}

/* Leaves the scores in `gradients`. */
static void compute_scores(tile *t) {
    const float *inputs[TILE_INPUTS] = {t->inputs[0], t->inputs[1], t->inputs[2], t->inputs[3]};
    size_t dim = t->dim, count = t->output_count;
    vec mask = vec_tail_mask(dim);
    for (size_t j = 0; j < count; j += OUTPUTS_PER_VEC)
        vec_store(t->gradients[j], dot_products(inputs, t->outputs + j, dim, mask));
}

/* Turns scores into gradients, and returns the sum of their squares. */
WV_INLINE float compute_gradients(tile *t, bool with_loss) {
    vec rate = vec_set(t->rate), squared_scores = t->squared_scores;
    vec squares = vec_zero(), loss = vec_zero();
    for (size_t j = 0, count = t->output_count; j < count; j += OUTPUTS_PER_VEC) {
        vec weight = vec_load(t->weights[j]), positive = vec_load(t->positives[j]);
        vec score = vec_load(t->gradients[j]), chance = sigmoid(score);
        vec gradient = vec_mul(rate, vec_sub(positive, vec_mul(weight, chance)));
        vec_store(t->gradients[j], gradient);
        squares = vec_fma(gradient, gradient, squares);
        squared_scores = vec_fma(score, score, squared_scores);
        if (with_loss)
            loss = vec_fma(weight, softplus(score, chance), vec_sub(loss, vec_mul(positive, score)));
    }
    t->squared_scores = squared_scores;
    t->score_count += t->output_count * TILE_INPUTS;
    if (with_loss) t->loss += vec_sum(loss);
    return vec_sum(squares);
}

/* On one vector of each row: sums[i] += g[j][i] * rows[j], and rows[j] += g[j][i] * values[i].
 * Either half is left out when its array is NULL. */
WV_INLINE void exchange(float *const *rows, cell_row *g, size_t count, size_t at, const vec *values,
                        vec *sums) {
    for (size_t j = 0; j < count; j++) {
        float *address = rows[j] + at;
        vec before = vec_load(address), after = before;
        WV_UNROLL for (int i = 0; i < TILE_INPUTS; i++) {
            vec coefficient = vec_set(g[j][i]);
            if (sums) sums[i] = vec_fma(coefficient, before, sums[i]);
            if (values) after = vec_fma(coefficient, values[i], after);
        }
        if (values) vec_store(address, after);
    }
}

WV_INLINE void load_each(vec values[TILE_INPUTS], const float *const *rows, size_t at, const vec *mask) {
    WV_UNROLL for (int i = 0; i < TILE_INPUTS; i++) {
        values[i] = vec_load(rows[i] + at);
        if (mask) values[i] = vec_mul(values[i], *mask);
    }
}

WV_INLINE void step_one_vector(tile *t, size_t count, size_t at, const vec *mask) {
    vec inputs[TILE_INPUTS], steps[TILE_INPUTS] = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};
    load_each(inputs, t->inputs, at, mask);
    exchange(t->outputs, t->gradients, count, at, inputs, steps);
    WV_UNROLL for (int i = 0; i < TILE_INPUTS; i++) {
        float *sink = t->input_sinks[i] + at;
        vec step = mask ? vec_mul(steps[i], *mask) : steps[i];
        vec_store(sink, vec_fma(vec_set(t->input_scales[i]), step, vec_load(sink)));
    }
}

static void apply_gradients(tile *t) {
    size_t last = t->dim - VEC_WIDTH, count = t->output_count;
    vec mask = vec_tail_mask(t->dim);
    /* The tail goes first, long before the vector that it overlaps is loaded. */
    step_one_vector(t, count, last, &mask);
    for (size_t at = 0; at < last; at += VEC_WIDTH) step_one_vector(t, count, at, NULL);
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
    size_t count = t->output_count;
    for (size_t j = count; j < count + OUTPUTS_PER_VEC; j++) t->outputs[j] = t->outputs[0];
    vec_store(t->weights[count], vec_zero());
    vec_store(t->positives[count], vec_zero());
    compute_scores(t);
    limit_step(t, t->compute_loss ? compute_gradients(t, true) : compute_gradients(t, false));
    apply_gradients(t);
}
