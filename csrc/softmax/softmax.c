#include "softmax/softmax.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/team.h"

enum { BLOCK = WV_SOFTMAX_BLOCK, PART = WV_SOFTMAX_PART, TILE_ROWS = WV_SOFTMAX_TILE_ROWS };
enum { STRIP = 16 * TILE_ROWS }; /* words whose scores and vectors stay in L2 during a product */

/* Smaller factors are dropped, since their products would be slow subnormal numbers. */
static const double NEGLIGIBLE = 1e-18;

struct wv_softmax_part {
    float peaks[BLOCK], sums[BLOCK];
    int64_t first_cells[BLOCK], end_cells[BLOCK]; /* of each given word's counts in this part */
    double totals[BLOCK];                         /* of those counts */
    double counted_scores;                        /* the sum of count * score */
};

typedef struct {
    const wv_softmax *softmax;
    const wv_softmax_block *block;
    size_t columns; /* the given words, in whole panels */
    double totals[BLOCK];
} job;

static float *carve(float **room, size_t count) {
    *room += count;
    return *room - count;
}

bool wv_softmax_init(wv_softmax *s, const float *contexts, const float *log_base, size_t word_count,
                     size_t dim, wv_target target) {
    s->kernels = WV_KERNELS(wv_softmax, target);
    s->word_count = word_count;
    s->dim = dim;
    s->stride = wv_round_up(wv_round_up(dim, TILE_ROWS), s->kernels->panel);
    s->part_count = wv_ceil_div(word_count, PART);
    size_t words = wv_round_up(word_count, STRIP), block_size = BLOCK * s->stride;
    size_t size = words * (2 * s->stride + 1 + BLOCK) + (2 + s->part_count) * block_size;
    float *room = wv_buffer_reserve(&s->floats, size, sizeof(float));
    s->parts = calloc(s->part_count, sizeof *s->parts);
    if (!room || !s->parts) return false;
    s->contexts = carve(&room, words * s->stride);
    s->context_gradients = carve(&room, words * s->stride);
    s->log_base = carve(&room, words);
    s->scores = carve(&room, words * BLOCK);
    s->given = carve(&room, block_size);
    s->given_by_dim = carve(&room, block_size);
    s->part_gradients = room;
    for (size_t w = 0; w < word_count; w++)
        memcpy(s->contexts + w * s->stride, contexts + w * dim, dim * sizeof(float));
    for (size_t w = 0; w < words; w++) s->log_base[w] = w < word_count ? log_base[w] : -INFINITY;
    return true;
}

void wv_softmax_free(wv_softmax *softmax) {
    wv_buffer_free(&softmax->floats);
    free(softmax->parts);
}

static void load_given(const job *j) {
    const wv_softmax *s = j->softmax;
    for (size_t c = 0; c < j->columns; c++)
        for (size_t k = 0; k < s->dim; k++) {
            float value = c < j->block->counts.row_count ? j->block->given[c * s->dim + k] : 0;
            s->given[c * s->stride + k] = s->given_by_dim[k * BLOCK + c] = value;
        }
}

static size_t part_end(const wv_softmax *s, size_t part) {
    return WV_MIN((part + 1) * PART, wv_round_up(s->word_count, TILE_ROWS));
}

static int64_t first_cell_from(const wv_band *counts, size_t row, size_t column) {
    int64_t low = counts->starts[row], high = counts->starts[row + 1];
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if ((size_t)counts->columns[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Finds the part's cells, and sums their counts and their scores. */
static void read_counts(const job *j, size_t index) {
    const wv_band *counts = &j->block->counts;
    wv_softmax_part *part = &j->softmax->parts[index];
    double counted_scores = 0;
    for (size_t c = 0; c < counts->row_count; c++) {
        int64_t cell = part->first_cells[c] = first_cell_from(counts, c, index * PART);
        double total = 0;
        for (; cell < counts->starts[c + 1]; cell++) {
            size_t w = (size_t)counts->columns[cell];
            if (w / PART != index) break;
            total += counts->values[cell];
            counted_scores += (double)counts->values[cell] * j->softmax->scores[w * BLOCK + c];
        }
        part->end_cells[c] = cell;
        part->totals[c] = total;
    }
    part->counted_scores = counted_scores;
}

/* score(w, c) = log base(w) + T(w).U(c), and then its exponential. */
static void score_part(void *context, size_t index) {
    const job *j = context;
    const wv_softmax *s = j->softmax;
    size_t first = index * PART, end = part_end(s, index);
    for (size_t strip = first; strip < end; strip += STRIP) {
        size_t rows = WV_MIN(STRIP, end - strip);
        for (size_t w = strip; w < strip + rows; w++)
            for (size_t c = 0; c < j->columns; c++) s->scores[w * BLOCK + c] = s->log_base[w];
        wv_strided contexts = {s->contexts + strip * s->stride, s->stride, 1};
        s->kernels->multiply((wv_product){s->scores + strip * BLOCK, contexts, s->given_by_dim,
                                          BLOCK, rows, s->dim, j->columns});
    }
    read_counts(j, index);
    s->kernels->exponentiate(s->scores + first * BLOCK, end - first, j->columns,
                             s->parts[index].peaks, s->parts[index].sums);
}

/* Returns the loss: the sum of total(c) * log Z(c), less that of count * score. */
static double normalise(job *j) {
    const wv_softmax_part *parts = j->softmax->parts;
    size_t part_count = j->softmax->part_count;
    double loss = 0;
    for (size_t c = 0; c < j->block->counts.row_count; c++) {
        double peak = -INFINITY, sum = 0;
        for (size_t i = 0; i < part_count; i++) peak = WV_MAX(peak, parts[i].peaks[c]);
        for (size_t i = 0; i < part_count; i++) {
            sum += parts[i].sums[c] * exp(parts[i].peaks[c] - peak);
            j->totals[c] += parts[i].totals[c];
        }
        j->block->log_normalisers[c] = peak + log(sum);
        loss += j->totals[c] * j->block->log_normalisers[c];
    }
    for (size_t i = 0; i < part_count; i++) loss -= parts[i].counted_scores;
    return loss;
}

/* error(w, c) = total(c) * p(w | c) - count(w, c), in place of the exponentials. */
static void find_errors(const job *j, size_t index) {
    const wv_softmax *s = j->softmax;
    const wv_softmax_part *part = &s->parts[index];
    const wv_band *counts = &j->block->counts;
    float factors[BLOCK] = {0};
    for (size_t c = 0; c < counts->row_count; c++) {
        double share = exp(part->peaks[c] - j->block->log_normalisers[c]);
        factors[c] = share < NEGLIGIBLE ? 0 : (float)(j->totals[c] * share);
    }
    size_t first = index * PART;
    s->kernels->scale(s->scores + first * BLOCK, part_end(s, index) - first, j->columns, factors);
    for (size_t c = 0; c < counts->row_count; c++)
        for (int64_t cell = part->first_cells[c]; cell < part->end_cells[c]; cell++)
            s->scores[(size_t)counts->columns[cell] * BLOCK + c] -= counts->values[cell];
}

/* T(w)'s gradient is the sum over c of error * U(c), and U(c)'s that over w of error * T(w). */
static void differentiate_part(void *context, size_t index) {
    const job *j = context;
    const wv_softmax *s = j->softmax;
    float *given_gradients = s->part_gradients + index * s->stride * BLOCK;
    memset(given_gradients, 0, s->stride * BLOCK * sizeof(float));
    find_errors(j, index);
    for (size_t strip = index * PART, end = part_end(s, index); strip < end; strip += STRIP) {
        size_t rows = WV_MIN(STRIP, end - strip);
        const float *errors = s->scores + strip * BLOCK;
        wv_strided errors_by_word = {errors, BLOCK, 1};
        wv_strided contexts_by_dim = {s->contexts + strip * s->stride, 1, s->stride};
        s->kernels->multiply((wv_product){s->context_gradients + strip * s->stride, errors_by_word,
                                          s->given, s->stride, rows, j->columns,
                                          wv_round_up(s->dim, s->kernels->panel)});
        s->kernels->multiply((wv_product){given_gradients, contexts_by_dim, errors, BLOCK,
                                          wv_round_up(s->dim, TILE_ROWS), rows, j->columns});
    }
}

static void add_parts_gradients(const job *j, size_t k) {
    const wv_softmax *s = j->softmax;
    float sums[BLOCK] = {0};
    for (size_t i = 0; i < s->part_count; i++)
        for (size_t c = 0; c < BLOCK; c++)
            sums[c] += s->part_gradients[(i * s->stride + k) * BLOCK + c];
    for (size_t c = 0; c < j->block->counts.row_count; c++)
        j->block->gradients[c * s->dim + k] = sums[c];
}

double wv_softmax_run(wv_softmax *softmax, const wv_softmax_block *block, size_t threads) {
    job j = {softmax, block, wv_round_up(block->counts.row_count, softmax->kernels->panel), {0}};
    wv_team *team = wv_team_start(WV_MIN(threads, softmax->part_count));
    load_given(&j);
    wv_team_run(team, softmax->part_count, score_part, &j);
    double loss = normalise(&j);
    if (block->gradients) {
        wv_team_run(team, softmax->part_count, differentiate_part, &j);
        for (size_t k = 0; k < softmax->dim; k++) add_parts_gradients(&j, k);
    }
    wv_team_stop(team);
    return loss;
}
