/* The Word2Vec kernels. Each part uses those above it. */
#include <math.h>
#include <string.h>

#include "word2vec/lane.h"

#include "kernels/word2vec/logistic.h"
#include "kernels/word2vec/products.h"
#include "kernels/word2vec/tile.h"
#include "kernels/word2vec/workspace.h"
#include "kernels/word2vec/window.h"
#include "kernels/word2vec/noise.h"
#include "kernels/word2vec/tree.h"
#include "kernels/word2vec/skipgram.h"
#include "kernels/word2vec/cbow.h"
#include "kernels/word2vec/merge.h"

WV_INLINE void fetch_next_positions(workspace *w, size_t first) {
    size_t next = first + 2 * TILE_INPUTS, band_edge = next + WV_MIN(w->model->window, 64);
    w->tile.upcoming_count = 0;
    if (band_edge + TILE_INPUTS > w->job->length) return;
    for (size_t i = band_edge; i < band_edge + TILE_INPUTS; i++) {
        bool is_rare = w->job->words[i] >= CACHED_WORDS;
        fetch_soon(&w->tile, w->input_rows[i], is_rare);
        if (w->output_rows) fetch_soon(&w->tile, w->output_rows[i], is_rare);
    }
    if (w->model->tree_links)
        for (size_t i = next; i < next + TILE_INPUTS; i++) fetch_lowest_nodes(w, w->job->words[i]);
}

static bool train_job(wv_lane *lane, const wv_word2vec *model, atomic_bool *cancelled) {
    const wv_job *job = &lane->job;
    workspace w;
    if (!open_workspace(&w, lane, model)) return false;
    for (size_t first = job->first; first < job->end; first += TILE_INPUTS) {
        if (atomic_load_explicit(cancelled, memory_order_relaxed)) break;
        fetch_next_positions(&w, first);
        (model->skip_gram ? train_skipgram : train_cbow)(&w, first);
    }
    lane->totals = (wv_totals){.loss = w.tile.loss,
                               .predictions = w.predictions,
                               .squared_scores = vec_sum(w.tile.squared_scores),
                               .score_count = (double)w.tile.score_count,
                               .trained_words = job->end - job->first};
    return true;
}

const wv_word2vec_kernels WV_FOR_TARGET(wv_word2vec_kernel) = {train_job, merge_blocks};
