#include "search/ranking.h"

#include <math.h>

static bool is_worse(wv_hit a, wv_hit b) {
    return a.score < b.score || (a.score == b.score && (uint32_t)a.row > (uint32_t)b.row);
}

static void replace_worst(wv_hit *heap, size_t count, wv_hit hit) {
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], hit)) break;
        heap[at] = heap[child];
    }
    heap[at] = hit;
}

void wv_ranking_clear(wv_hit *ranking, size_t count) {
    for (size_t i = 0; i < count; i++) ranking[i] = (wv_hit){-INFINITY, -1};
}

void wv_ranking_offer(wv_hit *ranking, size_t count, wv_hit hit) {
    if (is_worse(ranking[0], hit)) replace_worst(ranking, count, hit);
}

void wv_ranking_sort(wv_hit *ranking, size_t count) {
    while (count-- > 1) {
        wv_hit last = ranking[count];
        ranking[count] = ranking[0];
        replace_worst(ranking, count, last);
    }
}

void wv_rank_scores(const float *scores, size_t rows, wv_hit *best, size_t count) {
    wv_ranking_clear(best, count);
    for (size_t row = 0; row < rows; row++)
        if (scores[row] > best[0].score)
            replace_worst(best, count, (wv_hit){scores[row], (int32_t)row});
    wv_ranking_sort(best, count);
}
