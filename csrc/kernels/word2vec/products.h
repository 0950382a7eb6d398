/* Small matrix products between four rows and a list of others, all anywhere in memory.
 *
 * A row's last vector may overlap the one before it; see vec_tail_mask. */

enum {
    TILE_INPUTS = 4,
    DOT_ROWS = VEC_WIDTH == 16 ? 4 : 3, /* at least 12 sums in flight keep the multipliers busy */
    MAX_SPAN = 4,
};

typedef float cell_row[TILE_INPUTS]; /* one value for each of the four */
typedef vec vec_row[TILE_INPUTS];

WV_INLINE void add_products(vec_row sums[DOT_ROWS], float *const *four, float *const *rows,
                            size_t at, const vec *mask) {
    vec values[DOT_ROWS];
    WV_UNROLLED(j, DOT_ROWS) {
        values[j] = vec_load(rows[j] + at);
        if (mask) values[j] = vec_mul(values[j], *mask);
    }
    WV_UNROLLED(i, TILE_INPUTS) {
        vec input = vec_load(four[i] + at);
        WV_UNROLLED(j, DOT_ROWS) sums[j][i] = vec_fma(input, values[j], sums[j][i]);
    }
}

/* The lanes of partial[j][i] add up to rows[j] . four[i]. Adding them here would stall the
 * multipliers, so that is left to the caller. Rows are taken DOT_ROWS at a time. */
WV_INLINE void partial_dot_products(vec_row *partial, float *const *four, float *const *rows,
                                    size_t count, size_t dim) {
    float *inputs[TILE_INPUTS] = {four[0], four[1], four[2], four[3]};
    for (size_t first = 0; first < count; first += DOT_ROWS) {
        vec_row sums[DOT_ROWS];
        WV_UNROLLED(j, DOT_ROWS)
            WV_UNROLLED(i, TILE_INPUTS) sums[j][i] = vec_zero();
        for (size_t at = 0; at < dim - VEC_WIDTH; at += VEC_WIDTH)
            add_products(sums, inputs, rows + first, at, NULL);
        vec mask = vec_tail_mask(dim);
        add_products(sums, inputs, rows + first, dim - VEC_WIDTH, &mask);
        WV_UNROLLED(j, DOT_ROWS)
            WV_UNROLLED(i, TILE_INPUTS) partial[first + j][i] = sums[j][i];
    }
}

/* The same for rows that each meet just one of the four: partial[i] is for own[i] . four[i]. */
WV_INLINE void partial_own_products(vec_row partial, float *const *four, float *const *own,
                                    size_t dim) {
    size_t last = dim - VEC_WIDTH;
    vec_row sums = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};
    for (size_t at = 0; at < last; at += VEC_WIDTH)
        WV_UNROLLED(i, TILE_INPUTS)
            sums[i] = vec_fma(vec_load(four[i] + at), vec_load(own[i] + at), sums[i]);
    vec mask = vec_tail_mask(dim);
    WV_UNROLLED(i, TILE_INPUTS)
        partial[i] =
            vec_fma(vec_mul(vec_load(four[i] + last), mask), vec_load(own[i] + last), sums[i]);
}

/* One pass over the rows that does, for each i < width, with g = cells[4 j + i]:
 *
 *     sinks[i] += scales[i] * sum_j g * rows[j]      if `pull`
 *     rows[j]  += g * sources[i]                     if `push`
 *
 * The first three fields are constants at each call, which gets its own unrolled loops. */
typedef struct {
    int width;
    bool pull, push;
    const float *cells;
    float *const *rows;
    size_t count;
    float *const *sources, *const *sinks;
    const float *scales;
    bool sinks_are_empty; /* they are then set, not added to */
} exchange;

WV_INLINE void exchange_row(exchange e, size_t j, size_t at, int span, vec_row *values,
                            vec_row *sums) {
    float *row = e.rows[j] + at;
    vec before[MAX_SPAN], after[MAX_SPAN];
    WV_UNROLLED(s, span) before[s] = after[s] = vec_load(row + s * VEC_WIDTH);
    WV_UNROLLED(i, e.width) {
        vec g = vec_set(e.cells[j * TILE_INPUTS + i]);
        WV_UNROLLED(s, span) {
            if (e.pull) sums[s][i] = vec_fma(g, before[s], sums[s][i]);
            if (e.push) after[s] = vec_fma(g, values[s][i], after[s]);
        }
    }
    if (e.push)
        WV_UNROLLED(s, span) vec_store(row + s * VEC_WIDTH, after[s]);
}

WV_INLINE void add_to_sinks(exchange e, vec_row *sums, size_t at, int span, const vec *mask) {
    WV_UNROLLED(i, e.width) {
        vec scale = vec_set(e.scales[i]), masked = mask ? vec_mul(scale, *mask) : scale;
        float *start = e.sinks[i] + at;
        WV_UNROLLED(s, span) {
            float *sink = start + s * VEC_WIDTH;
            vec_store(sink, e.sinks_are_empty ? vec_mul(scale, sums[s][i])
                                              : vec_fma(masked, sums[s][i], vec_load(sink)));
        }
    }
}

/* The exchange, on `span` vectors of each row. */
WV_INLINE void exchange_span(exchange e, size_t at, int span, const vec *mask) {
    vec_row values[MAX_SPAN], sums[MAX_SPAN];
    WV_UNROLLED(s, span)
        WV_UNROLLED(i, e.width) {
            values[s][i] = e.push ? vec_load(e.sources[i] + at + s * VEC_WIDTH) : vec_zero();
            if (mask) values[s][i] = vec_mul(values[s][i], *mask);
            sums[s][i] = vec_zero();
        }
    WV_UNROLL_BY_4
    for (size_t j = 0; j < e.count; j++) exchange_row(e, j, at, span, values, sums);
    if (e.pull) add_to_sinks(e, sums, at, span, mask);
}

WV_INLINE void run_exchange(exchange e, size_t dim) {
    /* As wide as 16 vector registers allow. */
    const int span = e.width == 1 ? MAX_SPAN : e.pull ? 1 : 3;
    float *sources[TILE_INPUTS],
        *sinks[TILE_INPUTS]; /* copies, which no store can be feared to change */
    WV_UNROLLED(i, e.width) {
        sources[i] = e.push ? e.sources[i] : NULL;
        sinks[i] = e.pull ? e.sinks[i] : NULL;
    }
    e.sources = sources;
    e.sinks = sinks;
    size_t at = 0, last = dim - VEC_WIDTH;
    vec mask = vec_tail_mask(dim);
    /* The tail goes first, long before the vector that it overlaps is loaded. */
    exchange_span(e, last, 1, &mask);
    if (span > 1)
        for (; at + (span - 1) * VEC_WIDTH < last; at += span * VEC_WIDTH)
            exchange_span(e, at, span, NULL);
    for (; at < last; at += VEC_WIDTH) exchange_span(e, at, 1, NULL);
}
