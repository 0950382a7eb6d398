/* Folds several lanes' copies of a row back into it. With d_t the change that lane t made:
 *
 *     row += s * sum(d_t),   s = min(1, 1.5 * sum(|d_t|^2) / |sum(d_t)|^2)
 *
 * Independent changes add up, and changes that all say the same are not counted many times. */

#define MERGE_AGREEMENT_LIMIT 1.5f

WV_INLINE vec summed_change(const float *row, const float *const *copies, size_t count, size_t at,
                            vec *squares) {
    vec original = vec_load(row + at), sum = vec_zero();
    for (size_t lane = 0; lane < count; lane++) {
        vec change = vec_sub(vec_load(copies[lane] + at), original);
        sum = vec_add(sum, change);
        if (squares) *squares = vec_fma(change, change, *squares);
    }
    return sum;
}

WV_INLINE float merge_scale(const float *row, const float *const *copies, size_t count,
                            size_t dim) {
    size_t last = dim - VEC_WIDTH;
    vec mask = vec_tail_mask(dim), apart = vec_zero();
    vec sum = summed_change(row, copies, count, last, &apart);
    vec together = vec_mul(vec_mul(sum, sum), mask);
    apart = vec_mul(apart, mask);
    for (size_t at = 0; at < last; at += VEC_WIDTH) {
        vec squares = vec_zero();
        sum = summed_change(row, copies, count, at, &squares);
        apart = vec_add(apart, squares);
        together = vec_fma(sum, sum, together);
    }
    float allowed = MERGE_AGREEMENT_LIMIT * vec_sum(apart), actual = vec_sum(together);
    return actual > allowed ? allowed / actual : 1.0f;
}

WV_INLINE void merge_row(float *row, const float *const *copies, size_t count, size_t dim) {
    size_t last = dim - VEC_WIDTH;
    vec scale = vec_set(merge_scale(row, copies, count, dim));
    vec tail = vec_fma(scale, summed_change(row, copies, count, last, NULL), vec_load(row + last));
    for (size_t at = 0; at < last; at += VEC_WIDTH)
        vec_store(row + at,
                  vec_fma(scale, summed_change(row, copies, count, at, NULL), vec_load(row + at)));
    vec_store(row + last, tail);
}

static void merge_any_row(float *row, const float *const *copies, size_t count, size_t dim) {
    if (dim < WV_MIN_DIM_IN_PLACE) {
        float padded[WV_MIN_DIM_IN_PLACE] = {0};
        memcpy(padded, row, dim * sizeof(float));
        merge_row(padded, copies, count, WV_MIN_DIM_IN_PLACE);
        memcpy(row, padded, dim * sizeof(float));
    } else if (count == 2) { /* by far the commonest, and worth its own unrolled copy */
        merge_row(row, copies, 2, dim);
    } else {
        merge_row(row, copies, count, dim);
    }
}

static void merge_blocks(const wv_shared_matrix *matrix, wv_claims *const *lanes, size_t lane_count,
                         size_t first, size_t end) {
    size_t dim = matrix->dim;
    wv_row_walk rows = wv_walk_rows(matrix->contested, first, end), ahead = rows;
    size_t row, later;
    for (int k = 0; k < WV_ROWS_AHEAD; k++) wv_next_row(&ahead, &later);
    while (wv_next_row(&rows, &row)) {
        if (wv_next_row(&ahead, &later)) wv_prefetch_row_to_write(matrix->rows + later * dim, dim);
        const float *copies[WV_MAX_LANES];
        size_t count = 0;
        for (size_t lane = 0; lane < lane_count; lane++) {
            copies[count] = wv_copy_of(lanes[lane], row);
            count += wv_is_copied(lanes[lane], row);
        }
        for (size_t k = 0; k < count; k++)
            wv_prefetch_row(copies[k] + WV_ROWS_AHEAD * matrix->copy_stride, dim);
        merge_any_row(matrix->rows + row * dim, copies, count, dim);
    }
}
