/* One gradient step for four input vectors u against a few dozen output rows t.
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
    CORNER_ROWS = TILE_INPUTS - 1,
    TILE_ROOM = WV_TILE_OUTPUTS + 4, /* rows of cells are read and written in groups */
};

typedef float cell_row[TILE_INPUTS]; /* one value for each input */

typedef struct {
    _Alignas(WV_CACHE_LINE) cell_row weights[TILE_ROOM];
    cell_row positives[TILE_ROOM], scores[TILE_ROOM], odds[TILE_ROOM], gradients[TILE_ROOM];
    /* In the first own_count rows of cells, each input has its own list of outputs, which may be
     * shorter. The other rows' outputs are shared. */
    float *own_outputs[TILE_INPUTS][TILE_ROOM], *outputs[TILE_ROOM];
    size_t own_lengths[TILE_INPUTS], own_count, output_count;
    /* If this is not 0, the cells are a band with two empty corners. For j < CORNER_ROWS, inputs up
     * to j meet only output j, and later inputs meet only output far_corner + j. */
    size_t far_corner;
    size_t first_input; /* in the batch's columns */
    /* Skip-gram's inputs are rows, which take their steps at once. CBOW's stay in the columns. */
    float *input_rows[TILE_INPUTS], input_locks[TILE_INPUTS];
    bool has_steps; /* in the columns */
    float step_limit;
    float *upcoming[TILE_ROOM]; /* rows that later tiles need */
    size_t upcoming_count;
} tile;

/* Tiles that go through each stage of a step together. A stage of one tile is mostly a chain of
 * results that wait for each other, and those of several tiles overlap. */
typedef struct {
    tile tiles[BATCH_TILES];
    column *columns;
    size_t dim;
    float rate;
    bool inputs_are_rows, compute_loss;
    vec squared_scores;
    size_t score_count;
    double loss;
} batch;

WV_INLINE void fetch_soon(tile *t, float *row) {
    t->upcoming[t->upcoming_count] = row;
    t->upcoming_count += t->upcoming_count < TILE_ROOM - 1;
}
