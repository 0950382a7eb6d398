/* The dot products of a tile. */

enum { DOT_ROWS = VEC_WIDTH == 16 ? 4 : 3 }; /* 12 sums in flight keep the multipliers busy */

WV_INLINE void copy_inputs(span s, column *columns, const tile *t) {
    size_t first = t->first_input;
    WV_UNROLLED(i, TILE_INPUTS) {
        const float *row = t->input_rows[i];
        WV_UNROLLED(k, s.width)
            columns[s.first + k].inputs[first + i] = without_overlap(s, k, column_load(s, k, row));
    }
}

/* Adds up the lanes of each cell's sum. A part-filled vector repeats cells, which is less work. */
WV_INLINE void store_scores(cell_row *scores, const vec *sums, int cells) {
    WV_UNROLLED(part, (cells + VEC_WIDTH - 1) / VEC_WIDTH) {
        int first = part * VEC_WIDTH;
        vec group[VEC_WIDTH];
        WV_UNROLLED(k, VEC_WIDTH) group[k] = sums[first + k % (cells - first)];
        vec_store(scores[part * OUTPUTS_PER_VEC], vec_sums(group));
    }
}

/* Which output meets each input, in a few rows of cells. */
typedef enum { SHARED, OWN, CORNERS } cell_pattern;

typedef struct {
    cell_pattern pattern; /* this and */
    int count;            /* this are constants */
    size_t first;
} cell_rows;

WV_INLINE const float *output_at(const tile *t, cell_rows rows, int j, int i) {
    if (rows.pattern == OWN) return t->own_outputs[i][rows.first + j];
    return t->outputs[rows.first + j + (rows.pattern == CORNERS && i > j ? t->far_corner : 0)];
}

/* The tail starts the sums. */
WV_INLINE void add_products(span s, vec *sums, const column *columns, const tile *t,
                            cell_rows rows) {
    vec values[DOT_ROWS];
    const vec *inputs = columns[s.first].inputs + t->first_input;
    WV_UNROLLED(i, TILE_INPUTS) {
        vec input = vec_load((const float *)(inputs + i));
        WV_UNROLLED(j, rows.count) {
            if (i == 0 || rows.pattern == OWN || (rows.pattern == CORNERS && i == j + 1))
                values[j] = column_load(s, 0, output_at(t, rows, j, i));
            vec *sum = &sums[j * TILE_INPUTS + i];
            *sum = is_tail(s, 0) ? column_mul(s, 0, input, values[j])
                                 : vec_fma(input, values[j], *sum);
        }
    }
}

WV_INLINE void score_rows(const batch *b, tile *t, cell_rows rows) {
    size_t dim = b->dim;
    vec sums[DOT_ROWS * TILE_INPUTS];
    FOR_EACH_SPAN(dim, 1, add_products, sums, b->columns, t, rows);
    store_scores(t->scores + rows.first, sums, rows.count * TILE_INPUTS);
}

static void score_shared_rows(const batch *b, tile *t, size_t j, size_t end) {
    for (; j + DOT_ROWS <= end; j += DOT_ROWS) score_rows(b, t, (cell_rows){SHARED, DOT_ROWS, j});
    for (; j + 2 <= end; j += 2) score_rows(b, t, (cell_rows){SHARED, 2, j});
    if (j < end) score_rows(b, t, (cell_rows){SHARED, 1, j});
}

static void compute_scores(const batch *b, tile *t) {
    size_t j = 0, dim = b->dim;
    if (b->inputs_are_rows) FOR_EACH_SPAN(dim, WIDEST_SPAN, copy_inputs, b->columns, t);
    for (; j + 2 <= t->own_count; j += 2) score_rows(b, t, (cell_rows){OWN, 2, j});
    for (; j < t->own_count; j++) score_rows(b, t, (cell_rows){OWN, 1, j});
    if (t->far_corner) {
        score_rows(b, t, (cell_rows){CORNERS, CORNER_ROWS, 0});
        score_shared_rows(b, t, CORNER_ROWS, t->far_corner);
        memcpy(t->scores + t->far_corner, t->scores, CORNER_ROWS * sizeof(cell_row));
        j = t->far_corner + CORNER_ROWS;
    }
    score_shared_rows(b, t, j, t->output_count);
}
