/* The windows of four neighbouring positions, and the band of positions that they cover. */

typedef struct {
    size_t first;              /* the first of the four */
    size_t band_first, band_end;
    cell_row left, right;      /* how far each window reaches; 0 past the job's end */
} windows;

/* gensim's window: a radius that is uniform on 1 .. window, for each position. */
WV_INLINE uint32_t random_radius(const workspace *w, size_t position) {
    uint32_t window = w->model->window;
    if (!w->model->shrink_windows) return window;
    return 1 + wv_below(wv_random(w->job->seed, position), window);
}

WV_INLINE windows windows_at(const workspace *w, size_t first, bool random_radii) {
    windows result = {first, first, first, {0}, {0}};
    for (size_t i = 0, at = first; i < TILE_INPUTS && at < w->job->end; i++, at++) {
        uint32_t radius = random_radii ? random_radius(w, at) : w->model->window;
        uint32_t left = WV_MIN(w->job->left[at], radius), right = WV_MIN(w->job->right[at], radius);
        result.left[i] = (float)left;
        result.right[i] = (float)right;
        result.band_first = WV_MIN(result.band_first, at - left);
        result.band_end = WV_MAX(result.band_end, at + right + 1);
    }
    return result;
}

/* For the cells of the band rows from `position` on: band position minus window's position. */
WV_INLINE vec cell_offsets(const windows *four, size_t position) {
    static const float offsets[16] = {0, -1, -2, -3, 1, 0, -1, -2, 2, 1, 0, -1, 3, 2, 1, 0};
    return vec_add(vec_load(offsets), vec_set((float)((ptrdiff_t)position - (ptrdiff_t)four->first)));
}

/* 1 where the offset is in the window and is not 0; elsewhere 0. */
WV_INLINE vec in_window(const windows *four, vec offsets) {
    vec margin = vec_min(vec_add(vec_repeat_four(four->left), offsets),
                         vec_sub(vec_repeat_four(four->right), offsets));
    return vec_clamp(vec_min(vec_add(margin, vec_set(1.0f)), vec_abs(offsets)), 0.0f, 1.0f);
}
