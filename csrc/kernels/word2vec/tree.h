/* Hierarchical softmax: a word is predicted by the branches on its path from the root. */

WV_INLINE void train_and_empty(tile *t) {
    if (t->output_count) train_tile(t);
    t->output_count = 0;
}

/* Adds the word's path to the tile, for the inputs whose weight is 1. Branch 0 is the true pair. */
WV_INLINE void append_path(workspace *w, uint32_t word, const cell_row weights) {
    tile *t = &w->tile;
    const uint32_t *links = w->model->tree_links, *node_links = links + w->model->word_count;
    for (uint32_t link = links[word]; link != WV_TREE_ROOT; link = node_links[link / 2]) {
        if (t->output_count == TILE_OUTPUTS) train_and_empty(t);
        size_t j = t->output_count++;
        t->outputs[j] = wv_row(w->tree_nodes, link / 2);
        vec_store(t->weights[j], vec_repeat_four(weights));
        vec_store(t->positives[j], vec_mul(vec_repeat_four(weights), vec_set((float)(~link & 1))));
    }
}
