#include "glove/sweep.h"

#include "base/team.h"

typedef struct {
    const wv_glove *model;
    const wv_glove_kernels *kernels;
    const wv_strip *strips;
    size_t strip_count, shift, owner_side;
    double costs[WV_MAX_BLOCKS];
} diagonal;

static wv_glove_block block_at(const wv_glove *model, size_t index) {
    size_t first = index * model->slots, stride = wv_round_up(model->dim, WV_GLOVE_ALIGNMENT);
    return (wv_glove_block){model->vectors + first * stride, model->scalars + first};
}

static void sweep_tile(void *context, size_t block) {
    diagonal *d = context;
    size_t blocks = d->model->blocks, partner_block = (block + d->shift) % blocks;
    wv_glove_block owners = block_at(d->model, d->owner_side * blocks + block);
    wv_glove_block partners = block_at(d->model, (1 - d->owner_side) * blocks + partner_block);
    double cost = 0;
    for (size_t i = 0; i < d->strip_count; i++) {
        const int64_t *starts = d->strips[i].starts;
        const wv_quad *quads = d->strips[i].quads + (starts[block] - starts[0]);
        size_t count = (size_t)(starts[block + 1] - starts[block]);
        cost += d->kernels->sweep(d->model, owners, partners, quads, count);
    }
    d->costs[block] = cost;
}

double wv_glove_sweep(const wv_glove *model, const wv_strip *const strips[2],
                      const size_t strip_counts[2], size_t shift, size_t threads,
                      wv_target target) {
    wv_team *team = wv_team_start(WV_MIN(threads, model->blocks));
    double cost = 0;
    for (size_t side = 0; side < 2; side++) {
        diagonal d = {.model = model,
                      .kernels = WV_KERNELS(wv_glove, target),
                      .shift = shift,
                      .strips = strips[side],
                      .strip_count = strip_counts[side],
                      .owner_side = side};
        wv_team_run(team, model->blocks, sweep_tile, &d);
        for (size_t block = 0; block < model->blocks; block++) cost += d.costs[block];
    }
    wv_team_stop(team);
    return cost;
}

static void measure_block(void *context, size_t index) {
    diagonal *d = context;
    d->kernels->measure(d->model, block_at(d->model, index));
}

void wv_glove_measure(const wv_glove *model, size_t threads, wv_target target) {
    diagonal d = {.model = model, .kernels = WV_KERNELS(wv_glove, target)};
    wv_team *team = wv_team_start(WV_MIN(threads, model->blocks));
    wv_team_run(team, 2 * model->blocks, measure_block, &d);
    wv_team_stop(team);
}
