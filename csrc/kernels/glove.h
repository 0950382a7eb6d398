/* The GloVe sweep: AdaGrad steps for one owner u against up to eight partners v_j at a time.
 *
 *     error_j = u . v_j + b_u + b_j - log X_j        f_j = weight_j * error_j
 *
 *     v_j -= rate * f_j * u / sqrt(G_j)              G_j += (rate * f_j)^2 * |u|^2 / dim
 *     b_j -= f_j / sqrt(H_j)                         H_j += f_j^2
 *
 * That is Stanford's rule, with one G for a vector: the mean of its elements' sums. The owner takes
 * the same steps for all its partners at once, so it is loaded once and the scalar work fills a
 * vector. Steps taken together could overshoot, so its rates are capped by the curvature: at
 * 2 / sum(weight_j * |v_j|^2) for the vector, and at 1 / sum(weight_j) for the bias. */
#include <string.h>

#include "glove/sweep.h"

enum {
    GLOVE_BATCH = 2 * WV_QUAD,
    GLOVE_ROWS_AHEAD = 4,   /* in quads: how early vectors are fetched */
    GLOVE_QUADS_AHEAD = 16, /* and the quads themselves */
    GLOVE_FETCHES_PER_VEC = GLOVE_BATCH * VEC_WIDTH / WV_GLOVE_ALIGNMENT,
};

_Static_assert(VEC_WIDTH >= GLOVE_BATCH, "a batch's scalars must fit in one vector");

typedef struct {
    wv_glove_block owners, partners;
    size_t dim, stride;
    float rate, square_scale; /* rate^2 / dim */
} glove_tile;

typedef float glove_lanes[VEC_WIDTH];

/* The partners' scalars. Lanes past the batch's end have weight 0, and hold finite values. */
typedef struct {
    _Alignas(WV_CACHE_LINE) glove_lanes logs;
    glove_lanes weights, biases, bias_squares, vector_squares, norms, locks;
    glove_lanes owner_steps, partner_steps; /* multiples of v_j to add to u, and of u to v_j */
    const float *upcoming[GLOVE_BATCH];     /* partners to fetch while this batch moves */
} glove_batch;

WV_INLINE size_t glove_partner(const wv_quad *quads, int j) {
    return quads[j / WV_QUAD].partners[j % WV_QUAD];
}

WV_INLINE void glove_gather(glove_batch *batch, const wv_quad *quads, int count,
                            const wv_glove_scalars *partners) {
    memset(batch->weights, 0, GLOVE_BATCH * sizeof(float));
    WV_UNROLLED(q, count / WV_QUAD) {
        memcpy(batch->logs + q * WV_QUAD, quads[q].logs, sizeof quads->logs);
        memcpy(batch->weights + q * WV_QUAD, quads[q].weights, sizeof quads->weights);
    }
    WV_UNROLLED(j, count) {
        const wv_glove_scalars *partner = &partners[glove_partner(quads, j)];
        batch->biases[j] = partner->bias;
        batch->bias_squares[j] = partner->bias_squares;
        batch->vector_squares[j] = partner->vector_squares;
        batch->norms[j] = partner->norm;
        batch->locks[j] = partner->lock;
    }
}

WV_INLINE void glove_scatter(const glove_batch *batch, const wv_quad *quads, int count,
                             wv_glove_scalars *partners) {
    WV_UNROLLED(j, count) {
        wv_glove_scalars *partner = &partners[glove_partner(quads, j)];
        partner->bias = batch->biases[j];
        partner->bias_squares = batch->bias_squares[j];
        partner->vector_squares = batch->vector_squares[j];
        partner->norm = batch->norms[j];
    }
}

WV_INLINE vec glove_dots(const float *owner, float *const *partners, int count, size_t dim) {
    vec sums[VEC_WIDTH];
    WV_UNROLLED(j, VEC_WIDTH) sums[j] = vec_zero();
    for (size_t at = 0; at < dim; at += VEC_WIDTH) {
        vec u = vec_load(owner + at);
        WV_UNROLLED(j, count) sums[j] = vec_fma(u, vec_load(partners[j] + at), sums[j]);
    }
    return vec_sums(sums);
}

WV_INLINE void glove_step_owner(const glove_tile *t, glove_batch *batch, wv_glove_scalars *owner,
                                vec f) {
    vec weights = vec_load(batch->weights), norms = vec_load(batch->norms), squares = vec_mul(f, f);
    float vector_divisor = sqrtf(owner->vector_squares), bias_divisor = sqrtf(owner->bias_squares);
    float vector_floor = t->rate / 2 * vec_sum(vec_mul(weights, norms));
    float bias_floor = vec_sum(weights);
    float rate = t->rate * owner->lock / WV_MAX(vector_divisor, vector_floor);
    vec_store(batch->owner_steps, vec_mul(f, vec_set(-rate)));
    owner->bias -= vec_sum(f) / WV_MAX(bias_divisor, bias_floor);
    owner->bias_squares += vec_sum(squares);
    owner->vector_squares += t->square_scale * vec_sum(vec_mul(squares, norms));
}

WV_INLINE void glove_add(float *lanes, vec a, vec b) {
    vec_store(lanes, vec_fma(a, b, vec_load(lanes)));
}

WV_INLINE void glove_step_partners(const glove_tile *t, glove_batch *batch, float owner_norm,
                                   vec dots, vec f) {
    vec rates = vec_mul(vec_set(-t->rate), vec_load(batch->locks));
    vec steps = vec_mul(f, vec_div(rates, vec_sqrt(vec_load(batch->vector_squares))));
    vec_store(batch->partner_steps, steps);
    glove_add(batch->biases, f, vec_div(vec_set(-1), vec_sqrt(vec_load(batch->bias_squares))));
    glove_add(batch->bias_squares, f, f);
    glove_add(batch->vector_squares, vec_mul(f, f), vec_set(t->square_scale * owner_norm));
    /* |v + s u|^2 = |v|^2 + s (2 u.v + s |u|^2), which saves a pass over v. */
    glove_add(batch->norms, steps, vec_fma(steps, vec_set(owner_norm), vec_add(dots, dots)));
}

/* Returns the owner's new norm. */
WV_INLINE float glove_move_vectors(const glove_batch *batch, float *owner, float *const *partners,
                                   int count, size_t dim) {
    vec to_owner[GLOVE_BATCH], to_partner[GLOVE_BATCH], norm = vec_zero();
    WV_UNROLLED(j, count) {
        to_owner[j] = vec_set(batch->owner_steps[j]);
        to_partner[j] = vec_set(batch->partner_steps[j]);
    }
    for (size_t at = 0; at < dim; at += VEC_WIDTH) {
        vec u = vec_load(owner + at), moved = u;
        WV_UNROLLED(j, count) {
            vec v = vec_load(partners[j] + at);
            vec_store(partners[j] + at, vec_fma(to_partner[j], u, v));
            moved = vec_fma(to_owner[j], v, moved);
        }
        /* A line of each upcoming partner for each line moved. */
        size_t within = at % WV_GLOVE_ALIGNMENT, first = within / VEC_WIDTH * GLOVE_FETCHES_PER_VEC;
        WV_UNROLLED(j, GLOVE_FETCHES_PER_VEC)
            wv_prefetch(batch->upcoming[first + j] + (at - within));
        vec_store(owner + at, moved);
        norm = vec_fma(moved, moved, norm);
    }
    return vec_sum(norm);
}

/* Returns weight * error^2 for each of the `count` cells. */
WV_INLINE vec glove_step(const glove_tile *t, glove_batch *batch, const wv_quad *quads, int count) {
    wv_glove_scalars *owner = &t->owners.scalars[quads->owner];
    float *u = t->owners.vectors + quads->owner * t->stride, *v[GLOVE_BATCH];
    WV_UNROLLED(j, count) v[j] = t->partners.vectors + glove_partner(quads, j) * t->stride;
    glove_gather(batch, quads, count, t->partners.scalars);
    vec dots = glove_dots(u, v, count, t->dim);
    vec biases = vec_add(vec_set(owner->bias), vec_load(batch->biases));
    vec errors = vec_add(dots, vec_sub(biases, vec_load(batch->logs)));
    vec f = vec_mul(vec_load(batch->weights), errors);
    glove_step_owner(t, batch, owner, f);
    glove_step_partners(t, batch, owner->norm, dots, f);
    glove_scatter(batch, quads, count, t->partners.scalars);
    owner->norm = glove_move_vectors(batch, u, v, count, t->dim);
    return vec_mul(f, errors);
}

WV_INLINE void glove_look_ahead(const glove_tile *t, glove_batch *batch, const wv_quad *quads,
                                size_t left) {
    const wv_quad *soon[2] = {quads + WV_MIN(GLOVE_ROWS_AHEAD, left - 1),
                              quads + WV_MIN(GLOVE_ROWS_AHEAD + 1, left - 1)};
    WV_UNROLLED(j, GLOVE_BATCH) {
        size_t slot = soon[j / WV_QUAD]->partners[j % WV_QUAD];
        batch->upcoming[j] = t->partners.vectors + slot * t->stride;
        wv_prefetch(t->partners.scalars + slot);
    }
    if (soon[0]->owner != quads->owner)
        wv_prefetch_row(t->owners.vectors + soon[0]->owner * t->stride, t->dim);
    const wv_quad *later = quads + WV_MIN(GLOVE_QUADS_AHEAD, left - 1);
    wv_prefetch(later);
    wv_prefetch(later + 1);
}

static double glove_sweep(const wv_glove *model, wv_glove_block owners, wv_glove_block partners,
                          const wv_quad *quads, size_t count) {
    glove_tile t = {owners,      partners,
                    model->dim,  wv_round_up(model->dim, WV_GLOVE_ALIGNMENT),
                    model->rate, model->rate * model->rate / (float)model->dim};
    glove_batch batch = {0};
    for (int j = 0; j < VEC_WIDTH; j++) batch.bias_squares[j] = batch.vector_squares[j] = 1;
    vec costs = vec_zero();
    for (size_t i = 0; i < count; i++) {
        glove_look_ahead(&t, &batch, quads + i, count - i);
        if (i + 1 < count && quads[i + 1].owner == quads[i].owner)
            costs = vec_add(costs, glove_step(&t, &batch, quads + i++, GLOVE_BATCH));
        else
            costs = vec_add(costs, glove_step(&t, &batch, quads + i, WV_QUAD));
    }
    return vec_sum(costs);
}

static void glove_measure(const wv_glove *model, wv_glove_block block) {
    size_t stride = wv_round_up(model->dim, WV_GLOVE_ALIGNMENT);
    for (size_t slot = 0; slot < model->slots; slot++) {
        float *row = block.vectors + slot * stride;
        block.scalars[slot].norm = vec_sum(glove_dots(row, &row, 1, model->dim));
    }
}

const wv_glove_kernels WV_FOR_TARGET(wv_glove) = {glove_sweep, glove_measure};
