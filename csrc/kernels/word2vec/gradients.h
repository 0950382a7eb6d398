/* From a tile's scores to its gradients. This goes in stages because a processor overlaps the
 * iterations of short loops far better than those of one long one. */

/* Cells past the last output get no weight, so that no loop needs an odd end. */
WV_INLINE void clear_spare_cells(tile *t) {
    vec_store(t->weights[t->output_count], vec_zero());
    vec_store(t->positives[t->output_count], vec_zero());
}

WV_INLINE void compute_odds(tile *t) {
    for (size_t j = 0, count = t->output_count; j < count; j += OUTPUTS_PER_VEC)
        vec_store(t->odds[j], odds_against(vec_load(t->scores[j])));
}

/* Returns the sum of the gradients' squares. */
WV_INLINE float full_gradients(batch *b, tile *t, bool with_loss) {
    vec rate = vec_set(b->rate), one = vec_set(1.0f);
    vec squares = vec_zero(), squared_scores = b->squared_scores, loss = vec_zero();
    for (size_t j = 0, count = t->output_count; j < count; j += OUTPUTS_PER_VEC) {
        vec weight = vec_load(t->weights[j]), positive = vec_load(t->positives[j]);
        vec score = vec_load(t->scores[j]),
            chance = vec_div(one, vec_add(one, vec_load(t->odds[j])));
        vec gradient = vec_mul(rate, vec_sub(positive, vec_mul(weight, chance)));
        vec_store(t->gradients[j], gradient);
        squares = vec_fma(gradient, gradient, squares);
        squared_scores = vec_fma(score, score, squared_scores);
        if (with_loss)
            loss = vec_add(
                loss, vec_sub(vec_mul(weight, softplus(score, chance)), vec_mul(positive, score)));
    }
    b->squared_scores = squared_scores;
    b->score_count += t->output_count * TILE_INPUTS;
    if (with_loss) b->loss += vec_sum(loss);
    return vec_sum(squares);
}

/* All cells step from the same stale scores, and a step can overshoot by more than it mends once
 * the gradients' norm nears 1. Ordinary steps are far below the limit. */
WV_INLINE void compute_gradients(batch *b, tile *t) {
    float squared_norm = b->compute_loss ? full_gradients(b, t, true) : full_gradients(b, t, false);
    if (squared_norm <= t->step_limit * t->step_limit) return;
    vec scale = vec_set(t->step_limit / sqrtf(squared_norm));
    for (size_t j = 0; j < t->output_count; j += OUTPUTS_PER_VEC)
        vec_store(t->gradients[j], vec_mul(scale, vec_load(t->gradients[j])));
}
