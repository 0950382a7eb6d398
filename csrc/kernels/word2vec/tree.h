/* Hierarchical softmax: a word is predicted by the branches on its path to the root. At each node
 * branch 0 is the true pair. */

WV_INLINE uint32_t link_above(const workspace *w, uint32_t link) {
    return w->model->tree_links[w->model->word_count + link / 2];
}

/* The nodes just above a leaf are the ones that few other words keep in cache. */
WV_INLINE void fetch_lowest_nodes(workspace *w, tile *t, uint32_t word) {
    uint32_t link = w->model->tree_links[word];
    for (int k = 0; k < 3 && link != WV_TREE_ROOT; k++, link = link_above(w, link))
        fetch_soon(t, wv_row(w->tree_nodes, link / 2));
}

/* Makes the path from `link` upward the tile's shared outputs, as far as they fit. */
WV_INLINE void climb_shared_path(workspace *w, tile *t, uint32_t *link,
                                 float is_true[WV_TILE_OUTPUTS]) {
    size_t j = 0;
    for (; j < WV_TILE_OUTPUTS && *link != WV_TREE_ROOT; j++, *link = link_above(w, *link)) {
        t->outputs[j] = wv_row(w->tree_nodes, *link / 2);
        is_true[j] = (float)(~*link & 1);
    }
    t->output_count = j;
}

/* Trains the first `input_count` inputs on that path. */
WV_INLINE void train_shared_path(workspace *w, tile *t, size_t input_count,
                                 const float is_true[WV_TILE_OUTPUTS]) {
    static const float ones_then_zeros[2 * TILE_INPUTS] = {1, 1, 1, 1};
    vec weight = vec_repeat_four(ones_then_zeros + TILE_INPUTS - input_count);
    for (size_t j = 0; j < t->output_count; j++) {
        vec_store(t->weights[j], weight);
        vec_store(t->positives[j], vec_mul(weight, vec_set(is_true[j])));
    }
    train_tiles(&w->batch, t, 1);
}

/* Fills in a row of cells from the four links, and moves them up. The paths go in step, since the
 * processor can then follow them at once, and has only one end to guess. */
WV_INLINE void climb_own_paths(workspace *w, tile *t, size_t j, uint32_t links[TILE_INPUTS]) {
    WV_UNROLLED(i, TILE_INPUTS) {
        uint32_t on_path = links[i] != WV_TREE_ROOT, link = links[i] & (0 - on_path);
        float *rows[2] = {w->spare_row, wv_row(w->tree_nodes, link / 2)};
        t->own_outputs[i][j] = rows[on_path];
        t->own_lengths[i] += on_path;
        t->weights[j][i] = (float)(int32_t)on_path;
        t->positives[j][i] = (float)(int32_t)(~links[i] & 1);
        links[i] = link_above(w, link) | (on_path - 1);
    }
}

WV_INLINE bool are_all_at_root(const uint32_t links[TILE_INPUTS]) {
    return (links[0] & links[1] & links[2] & links[3]) == WV_TREE_ROOT;
}

/* Trains each input along its own path. An input with no word to predict starts at the root. */
WV_INLINE void train_own_paths(workspace *w, tile *t, uint32_t links[TILE_INPUTS]) {
    while (!are_all_at_root(links)) {
        size_t j = 0;
        memset(t->own_lengths, 0, sizeof t->own_lengths);
        while (j < WV_TILE_OUTPUTS && !are_all_at_root(links)) climb_own_paths(w, t, j++, links);
        t->own_count = t->output_count = j;
        train_tiles(&w->batch, t, 1);
    }
}
