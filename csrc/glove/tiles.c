#include "glove/tiles.h"

#include <math.h>

/* Where the next cell of each tile goes, counted in cells, by owner block and partner block. */
typedef size_t tile_cursors[WV_MAX_BLOCKS][WV_MAX_BLOCKS];

static size_t *cursor_of(tile_cursors cursors, size_t tile, size_t blocks) {
    size_t shift = tile / blocks, block = tile % blocks;
    return &cursors[block][(block + shift) % blocks];
}

static void finish_quads(size_t *cursors, size_t blocks) {
    for (size_t b = 0; b < blocks; b++) cursors[b] = wv_round_up(cursors[b], WV_QUAD);
}

WV_INLINE bool is_cell(const wv_band *band, size_t row, int64_t i) {
    return (size_t)band->columns[i] <= row && band->values[i] > 0;
}

void wv_measure_tiles(const wv_band *band, unsigned block_bits, int64_t *starts) {
    size_t blocks = (size_t)1 << block_bits, mask = blocks - 1;
    tile_cursors cursors = {{0}};
    for (size_t r = 0; r < band->row_count; r++) {
        size_t row = band->first_row + r, *own = cursors[row & mask];
        for (int64_t i = band->starts[r], end = band->starts[r + 1]; i < end; i++)
            own[(size_t)band->columns[i] & mask] += is_cell(band, row, i);
        finish_quads(own, blocks);
    }
    starts[0] = 0;
    for (size_t tile = 0; tile < blocks * blocks; tile++)
        starts[tile + 1] = starts[tile] + (int64_t)(*cursor_of(cursors, tile, blocks) / WV_QUAD);
}

wv_tile_totals wv_fill_tiles(const wv_band *band, const wv_tiling *tiling, const int64_t *starts,
                             wv_quad *quads) {
    unsigned bits = tiling->block_bits;
    size_t blocks = (size_t)1 << bits, mask = blocks - 1;
    float log_x_max = logf(tiling->x_max), exponent = tiling->exponent;
    wv_tile_totals totals = {0};
    tile_cursors cursors;
    for (size_t tile = 0; tile < blocks * blocks; tile++)
        *cursor_of(cursors, tile, blocks) = (size_t)starts[tile] * WV_QUAD;
    for (size_t r = 0; r < band->row_count; r++) {
        size_t row = band->first_row + r, *own = cursors[row & mask];
        for (int64_t i = band->starts[r], end = band->starts[r + 1]; i < end; i++) {
            if (!is_cell(band, row, i)) continue;
            size_t column = (size_t)band->columns[i], at = own[column & mask]++;
            float log = logf(band->values[i]);
            float share = column == row ? tiling->diagonal_share : 1;
            float weight = log < log_x_max ? share * expf(exponent * (log - log_x_max)) : share;
            wv_quad *quad = &quads[at / WV_QUAD];
            quad->owner = (uint32_t)(row >> bits) + 1;
            quad->partners[at % WV_QUAD] = (uint32_t)(column >> bits) + 1;
            quad->logs[at % WV_QUAD] = log;
            quad->weights[at % WV_QUAD] = weight;
            totals.cells += share;
            totals.cost_scale += weight * (1 + log * log);
        }
        finish_quads(own, blocks);
    }
    return totals;
}
