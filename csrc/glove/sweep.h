/* GloVe's AdaGrad steps over one diagonal of tiles. Those tiles share no row, so threads need no
 * locks and their number does not change the result. */
#ifndef WV_GLOVE_SWEEP_H
#define WV_GLOVE_SWEEP_H

#include "glove/tiles.h"
#include "targets/dispatch.h"

enum { WV_GLOVE_ALIGNMENT = 16 }; /* floats. Vectors are padded with zeros to a multiple of it */

typedef struct {
    float bias;
    float bias_squares, vector_squares; /* AdaGrad's sums, which start at 1 */
    float norm;                         /* the vector's squared length */
    float lock;                         /* scales the vector's steps */
} wv_glove_scalars;

/* One block of word vectors or of context vectors, by slot. */
typedef struct {
    float *vectors;
    wv_glove_scalars *scalars;
} wv_glove_block;

typedef struct {
    float *vectors;            /* [word or context][block][slot][padded dim] */
    wv_glove_scalars *scalars; /* [word or context][block][slot] */
    size_t blocks, slots, dim;
    float rate;
} wv_glove;

/* One band's part of a diagonal: block b's tile is from quads[starts[b] - starts[0]]. */
typedef struct {
    const wv_quad *quads;
    const int64_t *starts;
} wv_strip;

typedef struct {
    /* Returns the sum of weight * error^2, each error taken just before its step. */
    double (*sweep)(const wv_glove *model, wv_glove_block owners, wv_glove_block partners,
                    const wv_quad *quads, size_t count);
    void (*measure)(const wv_glove *model, wv_glove_block block); /* sets the norms */
} wv_glove_kernels;

WV_DECLARE_KERNELS(wv_glove_kernels, wv_glove);

/* Sweeps strips[0] with word vectors as the owners, then strips[1] with context vectors as the
 * owners. For a symmetric matrix the two are the same. Returns the sum of weight * error^2. */
double wv_glove_sweep(const wv_glove *model, const wv_strip *const strips[2],
                      const size_t strip_counts[2], size_t shift, size_t threads, wv_target target);

/* Works out the norms afresh. The sweep keeps them up to date, but for rounding. */
void wv_glove_measure(const wv_glove *model, size_t threads, wv_target target);

#endif
