/* Changes to rows, as they travel between machines. It follows word2vec.h, whose merge it uses. */
#include "word2vec/changes.h"

WV_INLINE int32_t bits_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Writes after - before, and returns whether that is anything. */
WV_INLINE bool write_change(int8_t *restrict change, const float *after, const float *before,
                            size_t dim) {
    int32_t largest_bits = 0; /* which sort as sizes do, and with NaN last */
    for (size_t k = 0; k < dim; k++)
        largest_bits = WV_MAX(largest_bits, bits_of(after[k] - before[k]) & INT32_MAX);
    if (largest_bits < bits_of(1e-30f)) return false;
    float scale;
    memcpy(&scale, &largest_bits, sizeof scale);
    scale /= INT8_MAX;
    /* Adding 1.5 * 2^23 leaves the nearest integer in a float's low bits. */
    for (size_t k = 0; k < dim; k++)
        change[k] = (int8_t)bits_of((after[k] - before[k]) * (1 / scale) + 0x1.8p23f);
    memcpy(change + dim, &scale, sizeof scale);
    return true;
}

WV_INLINE void add_change(float *restrict row, const int8_t *change, size_t dim) {
    float scale;
    memcpy(&scale, change + dim, sizeof scale);
    for (size_t k = 0; k < dim; k++) row[k] += scale * (float)change[k];
}

static size_t pack_changes(const float *own, const float *agreed, size_t dim, wv_changes out) {
    size_t count = 0;
    for (size_t i = 0; i < out.count; i++) {
        size_t start = (size_t)out.rows[i] * dim;
        out.rows[count] = out.rows[i];
        count += write_change(out.values + count * (dim + WV_SCALE_BYTES), own + start,
                              agreed + start, dim);
    }
    return count;
}

static void apply_changes(wv_changes changes, size_t dim, float *agreed, float *own) {
    for (size_t i = 0; i < changes.count; i++) {
        size_t start = (size_t)changes.rows[i] * dim;
        add_change(agreed + start, changes.values + i * (dim + WV_SCALE_BYTES), dim);
        if (own) memcpy(own + start, agreed + start, dim * sizeof(float));
    }
}

WV_INLINE int32_t lowest_row(const wv_changes *lanes, size_t lane_count) {
    int32_t row = INT32_MAX;
    for (size_t lane = 0; lane < lane_count; lane++)
        if (lanes[lane].count) row = WV_MIN(row, lanes[lane].rows[0]);
    return row;
}

/* Takes the first change off a lane's list. */
WV_INLINE void pop_change(wv_changes *lane, size_t dim, float *values) {
    memset(values, 0, dim * sizeof(float));
    add_change(values, lane->values, dim);
    *lane = (wv_changes){lane->rows + 1, lane->values + dim + WV_SCALE_BYTES, lane->count - 1};
}

/* A change is a lane's copy of a row that was all zeros. */
static size_t merge_changes(wv_changes *lanes, size_t lane_count, size_t dim, float *scratch,
                            wv_changes out) {
    size_t count = 0, stride = wv_round_up(dim, WV_CHANGE_ALIGNMENT);
    float *zeros = scratch, *sum = zeros + stride, *copy_rows = sum + stride;
    for (int32_t row; count < out.count && (row = lowest_row(lanes, lane_count)) != INT32_MAX;) {
        const float *copies[WV_MAX_LANES];
        size_t found = 0;
        for (size_t lane = 0; lane < lane_count; lane++) {
            if (!lanes[lane].count || lanes[lane].rows[0] != row) continue;
            pop_change(&lanes[lane], dim, copy_rows + found * stride);
            copies[found] = copy_rows + found * stride;
            found++;
        }
        memset(sum, 0, stride * sizeof(float));
        merge_any_row(sum, copies, found, stride);
        out.rows[count] = row;
        count += write_change(out.values + count * (dim + WV_SCALE_BYTES), sum, zeros, dim);
    }
    return count;
}

const wv_change_kernels WV_FOR_TARGET(wv_change_kernel) = {pack_changes, merge_changes,
                                                           apply_changes};
