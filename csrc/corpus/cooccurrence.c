#include "corpus/cooccurrence.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "corpus/tokens.h"

enum {
    PLACES_AHEAD = 16, /* windows are fetched this long before they are read */
    SPARE_SUMS = 16,   /* take columns past the diagonal; several, so that additions overlap */
    BITS = 64,
};

typedef struct {
    double *sums;     /* all 0 between rows */
    uint32_t width;   /* of this row. The spare sums follow it */
    uint32_t *filled; /* the columns whose sums are not 0, if the row is sparse */
    size_t filled_count;
    uint64_t *marks, *marked_words; /* a bit for each column, and one for each word of those bits */
} row_sums;

void wv_cancel_counting(wv_shard *shard) { atomic_store((atomic_int *)&shard->cancelled, 1); }

WV_INLINE bool is_cancelled(const wv_shard *shard) {
    return atomic_load_explicit((atomic_int *)&shard->cancelled, memory_order_relaxed);
}

WV_INLINE void add(row_sums *row, uint32_t column, double weight, bool sparse) {
    if (sparse) {
        row->filled[row->filled_count] = column;
        row->filled_count += !(row->sums[column] > 0);
    }
    row->sums[column] += weight;
}

WV_INLINE void add_neighbour(row_sums *row, uint32_t token, size_t distance, const double *weights,
                             bool sparse) {
    uint32_t column = token & WV_ID_MASK, spare = row->width + (uint32_t)(distance % SPARE_SUMS);
    add(row, WV_MIN(column, spare), weights[distance - 1], sparse);
}

WV_INLINE void add_window(row_sums *row, const wv_shard *shard, size_t place, bool sparse) {
    const uint32_t *centre = shard->tokens + place;
    const double *weights = shard->weights;
    size_t left = place < shard->carried ? 0 : WV_MIN(shard->left, place);
    size_t right = WV_MIN(shard->right, shard->token_count - 1 - place);
    for (size_t k = 1; k <= left && *(centre - k + 1) < WV_SENTENCE_START; k++)
        add_neighbour(row, *(centre - k), k, weights, sparse);
    size_t first = place < shard->carried ? shard->carried - place : 1;
    for (size_t k = first; k <= right && centre[k] < WV_SENTENCE_START; k++)
        add_neighbour(row, centre[k], k, weights, sparse);
}

WV_INLINE void prefetch_window(const wv_shard *shard, size_t index) {
    size_t last = shard->token_count - 1, place = shard->places[WV_MIN(index, last)];
    wv_prefetch(shard->tokens + place - WV_MIN(shard->left, place));
    wv_prefetch(shard->tokens + place);
    wv_prefetch(shard->tokens + WV_MIN(place + shard->right, last));
}

WV_INLINE void add_windows(row_sums *shared, const wv_shard *shard, size_t word, bool sparse) {
    row_sums row = *shared; /* a copy can live in registers */
    size_t end = shard->place_starts[word + 1];
    for (size_t i = shard->place_starts[word]; i < end && !is_cancelled(shard); i++) {
        prefetch_window(shard, i + PLACES_AHEAD);
        add_window(&row, shard, shard->places[i], sparse);
    }
    *shared = row;
}

static void add_band_row(row_sums *row, const wv_band *band, size_t r) {
    for (int64_t i = band->starts[r]; i < band->starts[r + 1]; i++)
        if ((uint32_t)band->columns[i] < row->width && band->values[i] > 0)
            add(row, (uint32_t)band->columns[i], band->values[i], true);
}

static void list_by_scanning(row_sums *row) {
    size_t count = 0;
    for (uint32_t column = 0; column < row->width; column++) {
        row->filled[count] = column;
        count += row->sums[column] > 0;
    }
    row->filled_count = count;
}

static void sort_filled(row_sums *row) {
    uint32_t *filled = row->filled;
    for (size_t i = 0, count = row->filled_count; i < count; i++) {
        row->marks[filled[i] / BITS] |= UINT64_C(1) << filled[i] % BITS;
        row->marked_words[filled[i] / BITS / BITS] |= UINT64_C(1) << filled[i] / BITS % BITS;
    }
    for (size_t group = 0; filled < row->filled + row->filled_count; group++) {
        for (uint64_t words = row->marked_words[group]; words; words &= words - 1) {
            size_t word = group * BITS + wv_lowest_bit(words);
            for (uint64_t bits = row->marks[word]; bits; bits &= bits - 1)
                *filled++ = (uint32_t)(word * BITS + wv_lowest_bit(bits));
            row->marks[word] = 0;
        }
        row->marked_words[group] = 0;
    }
}

static void set_spare_sums(row_sums *row, double value) {
    for (size_t i = 0; i < SPARE_SUMS; i++) row->sums[row->width + i] = value;
}

/* Leaves the row's columns in `filled`, in order. */
static void sum_row(row_sums *row, const wv_shard *shard, size_t word) {
    size_t places = shard->place_starts[word + 1] - shard->place_starts[word];
    set_spare_sums(row, 1); /* so that they are never listed */
    if (places * (shard->left + shard->right) > row->width / 4) {
        add_windows(row, shard, word, false);
        list_by_scanning(row);
    } else {
        add_windows(row, shard, word, true);
        sort_filled(row);
    }
    set_spare_sums(row, 0);
}

static bool move_row(row_sums *row, wv_band *band, size_t r, size_t capacity) {
    size_t start = (size_t)band->starts[r];
    if (row->filled_count > capacity - start) return false;
    for (size_t i = 0; i < row->filled_count; i++) {
        uint32_t column = row->filled[i];
        band->columns[start + i] = (int32_t)column;
        band->values[start + i] = (float)row->sums[column];
        row->sums[column] = 0;
    }
    band->starts[r + 1] = (int64_t)(start + row->filled_count);
    row->filled_count = 0;
    return true;
}

bool wv_count_band(const wv_shard *shard, const wv_band *earlier, size_t earlier_count,
                   wv_band *band, size_t capacity) {
    size_t widest = shard->lower_only ? band->first_row + band->row_count : shard->word_count;
    row_sums row = {
        .sums = calloc(widest + SPARE_SUMS, sizeof(double)),
        .filled = calloc(widest + 1, sizeof(uint32_t)),
        .marks = calloc(widest / BITS + 1, sizeof(uint64_t)),
        .marked_words = calloc(widest / BITS / BITS + 1, sizeof(uint64_t)),
    };
    bool ok = row.sums && row.filled && row.marks && row.marked_words;
    band->starts[0] = 0;
    for (size_t r = 0; ok && r < band->row_count; r++) {
        size_t word = band->first_row + r;
        row.width = (uint32_t)(shard->lower_only ? word + 1 : widest);
        for (size_t i = 0; i < earlier_count; i++) add_band_row(&row, &earlier[i], r);
        sum_row(&row, shard, word);
        ok = move_row(&row, band, r, capacity);
    }
    free(row.sums);
    free(row.filled);
    free(row.marks);
    free(row.marked_words);
    return ok;
}
