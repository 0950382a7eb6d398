/* Hierarchical softmax: a word is predicted by the branches on its path to the root. At each node
 * branch 0 is the true pair. */

WV_INLINE uint32_t link_above(const workspace *w, uint32_t link) {
    return w->model->tree_links[w->model->word_count + link / 2];
}

/* The nodes just above a leaf are the ones that few other words keep in cache. */
WV_INLINE void fetch_lowest_nodes(workspace *w, uint32_t word) {
    uint32_t link = w->model->tree_links[word];
    for (int k = 0; k < 3 && link != WV_TREE_ROOT; k++, link = link_above(w, link))
        fetch_soon(&w->tile, wv_row(w->tree_nodes, link / 2), word >= CACHED_WORDS);
}

/* Makes the path from `link` upward the tile's shared outputs, as far as they fit. */
WV_INLINE void climb_shared_path(workspace *w, uint32_t *link, float is_true[WV_TILE_OUTPUTS]) {
    size_t j = 0;
    for (; j < WV_TILE_OUTPUTS && *link != WV_TREE_ROOT; j++, *link = link_above(w, *link)) {
        w->tile.outputs[j] = wv_row(w->tree_nodes, *link / 2);
        is_true[j] = (float)(~*link & 1);
    }
    w->tile.output_count = j;
}

/* Trains the first `input_count` inputs on that path. */
WV_INLINE void train_shared_path(tile *t, size_t input_count,
                                 const float is_true[WV_TILE_OUTPUTS]) {
    static const float ones_then_zeros[2 * TILE_INPUTS] = {1, 1, 1, 1};
    vec weight = vec_repeat_four(ones_then_zeros + TILE_INPUTS - input_count);
    for (size_t j = 0; j < t->output_count; j++) {
        vec_store(t->weights[j], weight);
        vec_store(t->positives[j], vec_mul(weight, vec_set(is_true[j])));
    }
    train_tile(t);
}

/* Fills input i's column of cells from its link upward, and returns how many it filled. */
WV_INLINE size_t climb_own_path(workspace *w, size_t i, uint32_t *link) {
    tile *t = &w->tile;
    size_t j = 0;
    for (; j < WV_TILE_OUTPUTS && *link != WV_TREE_ROOT; j++, *link = link_above(w, *link)) {
        t->own_outputs[i][j] = wv_row(w->tree_nodes, *link / 2);
        t->weights[j][i] = 1;
        t->positives[j][i] = (float)(~*link & 1);
    }
    return j;
}

/* Trains each input along its own path. An input with no word to predict starts at the root. */
WV_INLINE void train_own_paths(workspace *w, uint32_t links[TILE_INPUTS]) {
    tile *t = &w->tile;
    while ((links[0] & links[1] & links[2] & links[3]) != WV_TREE_ROOT) {
        size_t *lengths = t->own_lengths, longest = 0;
        for (size_t i = 0; i < TILE_INPUTS; i++) {
            lengths[i] = climb_own_path(w, i, &links[i]);
            longest = WV_MAX(longest, lengths[i]);
        }
        for (size_t i = 0; i < TILE_INPUTS; i++)
            for (size_t j = lengths[i]; j < longest; j++) {
                t->own_outputs[i][j] = w->spare_row;
                t->weights[j][i] = t->positives[j][i] = 0;
            }
        t->own_count = t->output_count = longest;
        train_tile(t);
    }
}
