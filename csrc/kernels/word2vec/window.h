/* The windows of neighbouring positions, and the band of positions that they cover. */

typedef struct {
    vec left, right; /* how far each window reaches, in the order of cells */
    size_t first;    /* the first of the four */
    size_t band_first, band_end;
} windows;

/* gensim's window has a radius that is uniform on 1 .. window. Taking the radii in turn, from a
 * random start, is as fair as drawing each, and lets the processor predict the loops. */
WV_INLINE uint32_t next_radius(workspace *w) {
    if (!w->model->shrink_windows) return w->model->window;
    return w->radius = w->radius == w->model->window ? 1 : w->radius + 1;
}

/* For a batch of neighbouring positions, the turns go 1, 2 .. window, window .. 2, 1. */
WV_INLINE void next_sliding_radii(workspace *w, int32_t *restrict radii) {
    int32_t window = (int32_t)w->model->window, period = 2 * window, step = w->phase_step;
    int32_t least = w->model->shrink_windows ? 1 : window;
    for (int i = 0; i < BATCH_INPUTS; i++) {
        int32_t phase = w->phases[i];
        radii[i] = WV_MAX(WV_MIN(phase + 1, period - phase), least);
        w->phases[i] = phase + step - (phase + step >= period ? period : 0);
    }
}

WV_INLINE size_t window_first(const workspace *w, size_t centre, uint32_t radius) {
    return centre - WV_MIN((uint32_t)w->job->left[centre], radius);
}

WV_INLINE size_t window_end(const workspace *w, size_t centre, uint32_t radius) {
    return centre + 1 + WV_MIN((uint32_t)w->job->right[centre], radius);
}

WV_INLINE windows windows_at(const workspace *w, size_t first, uint32_t radius) {
    const wv_job *job = w->job;
    size_t last = WV_MIN(first + TILE_INPUTS, job->end) - 1;
    vec limit = vec_set((float)radius);
    cell_row left, right;
    for (int i = 0; i < TILE_INPUTS; i++) {
        left[i] = (float)job->left[first + i];
        right[i] = (float)job->right[first + i];
    }
    return (windows){.left = vec_min(vec_repeat_four(left), limit),
                     .right = vec_min(vec_repeat_four(right), limit),
                     .first = first,
                     .band_first = window_first(w, first, radius),
                     .band_end = window_end(w, last, radius)};
}

/* For the cells of the band rows from `position` on: band position minus window's position. */
WV_INLINE vec cell_offsets(const windows *four, size_t position) {
    static const float offsets[16] = {0, -1, -2, -3, 1, 0, -1, -2, 2, 1, 0, -1, 3, 2, 1, 0};
    return vec_add(vec_load(offsets),
                   vec_set((float)((ptrdiff_t)position - (ptrdiff_t)four->first)));
}

/* 1 where the offset is in the window and is not 0; elsewhere 0. */
WV_INLINE vec in_window(const windows *four, vec offsets) {
    vec margin = vec_min(vec_add(four->left, offsets), vec_sub(four->right, offsets));
    return vec_clamp(vec_min(vec_add(margin, vec_set(1.0f)), vec_abs(offsets)), 0.0f, 1.0f);
}
