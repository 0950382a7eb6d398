/* Changes to rows, as they travel between machines. It follows word2vec.h, whose merge it uses. */
#include "word2vec/changes.h"

/* To the nearest, with ties to even. */
WV_INLINE wv_bfloat to_bfloat(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (wv_bfloat)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

WV_INLINE float from_bfloat(wv_bfloat half) {
    uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static size_t pack_changes(const float *own, const float *agreed, size_t dim, wv_changes out) {
    size_t count = 0;
    for (size_t i = 0; i < out.count; i++) {
        size_t start = (size_t)out.rows[i] * dim;
        wv_bfloat *values = out.values + count * dim, any = 0;
        for (size_t k = 0; k < dim; k++)
            any |= values[k] = to_bfloat(own[start + k] - agreed[start + k]);
        out.rows[count] = out.rows[i];
        count += any != 0;
    }
    return count;
}

static void apply_changes(wv_changes changes, size_t dim, float *agreed, float *own) {
    for (size_t i = 0; i < changes.count; i++) {
        size_t start = (size_t)changes.rows[i] * dim;
        for (size_t k = 0; k < dim; k++)
            agreed[start + k] += from_bfloat(changes.values[i * dim + k]);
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
    for (size_t k = 0; k < dim; k++) values[k] = from_bfloat(lane->values[k]);
    *lane = (wv_changes){lane->rows + 1, lane->values + dim, lane->count - 1};
}

/* A change is a lane's copy of a row that was all zeros. */
static size_t merge_changes(wv_changes *lanes, size_t lane_count, size_t dim, float *scratch,
                            wv_changes out) {
    size_t count = 0, stride = wv_round_up(dim, WV_CHANGE_ALIGNMENT);
    for (int32_t row; count < out.count && (row = lowest_row(lanes, lane_count)) != INT32_MAX;) {
        const float *copies[WV_MAX_LANES];
        size_t found = 0;
        for (size_t lane = 0; lane < lane_count; lane++) {
            if (!lanes[lane].count || lanes[lane].rows[0] != row) continue;
            pop_change(&lanes[lane], dim, scratch + (1 + found) * stride);
            copies[found] = scratch + (1 + found) * stride;
            found++;
        }
        memset(scratch, 0, stride * sizeof(float));
        merge_any_row(scratch, copies, found, stride);
        for (size_t k = 0; k < dim; k++) out.values[count * dim + k] = to_bfloat(scratch[k]);
        out.rows[count++] = row;
    }
    return count;
}

const wv_change_kernels WV_FOR_TARGET(wv_change_kernel) = {pack_changes, merge_changes,
                                                           apply_changes};
