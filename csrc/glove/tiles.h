/* The cells of a matrix's lower triangle, laid out for the GloVe sweep.
 *
 * Words are dealt into 2^block_bits blocks, by the low bits of their rows. A cell's *owner* is its
 * row, the rarer of its two words, and its *partner* is its column. A tile holds the cells with
 * owners in one block and partners in one block, owner by owner. Frequent partners thus stay in
 * the cache while the owners stream past. */
#ifndef WV_GLOVE_TILES_H
#define WV_GLOVE_TILES_H

#include "corpus/cooccurrence.h"

enum { WV_QUAD = 4, WV_MAX_BLOCK_BITS = 6, WV_MAX_BLOCKS = 1 << WV_MAX_BLOCK_BITS };

/* Four cells of one owner. Words are slots of their blocks: 1 + (row >> block_bits).
 * An unused cell is all zeros; slot 0 is no word's. */
typedef struct {
    uint32_t owner;
    uint32_t partners[WV_QUAD];
    float logs[WV_QUAD];
    float weights[WV_QUAD];
} wv_quad;

typedef struct {
    unsigned block_bits;
    float x_max, exponent; /* a cell weighs min(1, (count / x_max)^exponent) */
    float diagonal_share;  /* a half, where the diagonal's cells are in both triangles */
} wv_tiling;

/* Tile `shift * blocks + b` has owners in block b and partners in block (b + shift) % blocks.
 * Sets starts[0 .. blocks^2] to where each tile's quads begin. */
void wv_measure_tiles(const wv_band *band, unsigned block_bits, int64_t *starts);

typedef struct {
    double cells;
    double cost_scale; /* the sum of weight * (1 + log^2): over an untrained model's cost */
} wv_tile_totals;

/* Fills zeroed quads. */
wv_tile_totals wv_fill_tiles(const wv_band *band, const wv_tiling *tiling, const int64_t *starts,
                             wv_quad *quads);

#endif
