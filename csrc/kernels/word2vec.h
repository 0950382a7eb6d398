/* The Word2Vec kernels. Each part uses those above it. */
#include <math.h>
#include <string.h>

#include "word2vec/lane.h"

#include "kernels/word2vec/logistic.h"
#include "kernels/word2vec/columns.h"
#include "kernels/word2vec/tile.h"
#include "kernels/word2vec/scores.h"
#include "kernels/word2vec/gradients.h"
#include "kernels/word2vec/step.h"
#include "kernels/word2vec/workspace.h"
#include "kernels/word2vec/window.h"
#include "kernels/word2vec/noise.h"
#include "kernels/word2vec/tree.h"
#include "kernels/word2vec/skipgram.h"
#include "kernels/word2vec/cbow.h"
#include "kernels/word2vec/merge.h"

/* A job's lists are read too slowly for the processor to see them as streams. */
WV_INLINE void fetch_lists(const workspace *w, size_t first) {
    if (first + BATCH_INPUTS > w->job->length) return;
    wv_prefetch(w->job->words + first);
    wv_prefetch(w->job->left + first);
    wv_prefetch(w->job->right + first);
    for (size_t i = first; i < first + BATCH_INPUTS; i += WV_CACHE_LINE / sizeof(float *)) {
        wv_prefetch(w->input_rows + i);
        if (w->output_rows) wv_prefetch(w->output_rows + i);
    }
}

/* Each tile fetches the rows that its place in the next batch adds to the band. */
static void fetch_next_batch(workspace *w, size_t first) {
    size_t next = first + BATCH_INPUTS, reach = WV_MIN(w->model->window, 64);
    size_t output_reach = w->model->skip_gram ? reach : 0, input_reach = reach - output_reach;
    if (next + reach + BATCH_INPUTS > w->job->length) return;
    for (tile *t = w->batch.tiles; t < w->batch.tiles + BATCH_TILES; t++, next += TILE_INPUTS) {
        size_t four_rows = TILE_INPUTS * sizeof(float *);
        memcpy(t->upcoming, w->input_rows + next + input_reach, four_rows);
        if (w->output_rows)
            memcpy(t->upcoming + TILE_INPUTS, w->output_rows + next + output_reach, four_rows);
        t->upcoming_count = w->output_rows ? 2 * TILE_INPUTS : TILE_INPUTS;
        if (w->model->tree_links)
            for (size_t i = next; i < next + TILE_INPUTS; i++)
                fetch_lowest_nodes(w, t, w->job->words[i]);
    }
}

static bool train_job(wv_lane *lane, const wv_word2vec *model, atomic_bool *cancelled) {
    const wv_job *job = &lane->job;
    workspace w;
    if (!open_workspace(&w, lane, model)) return false;
    for (size_t first = job->first; first < job->end; first += BATCH_INPUTS) {
        if (atomic_load_explicit(cancelled, memory_order_relaxed)) break;
        fetch_lists(&w, first + 4 * BATCH_INPUTS);
        fetch_next_batch(&w, first);
        (model->skip_gram ? train_skipgram : train_cbow)(&w, first);
    }
    lane->totals = (wv_totals){.loss = w.batch.loss,
                               .predictions = w.predictions,
                               .squared_scores = vec_sum(w.batch.squared_scores),
                               .score_count = (double)w.batch.score_count,
                               .trained_words = job->end - job->first};
    return true;
}

const wv_word2vec_kernels WV_FOR_TARGET(wv_word2vec_kernel) = {train_job, merge_blocks};
