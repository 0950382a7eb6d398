#include "phrases/counter.h"

#include "corpus/tokens.h"

static void close_sentences(wv_counter *counter, size_t count) {
    for (; counter->sentences_closed < count; counter->sentences_closed++)
        if (counter->table->size > counter->max_size)
            wv_table_prune(counter->table, counter->floor++);
}

/* A word is looked up once between prunings: its term's value keeps its entry's cell in the low
 * half, and in the high half the floor at the time. */
WV_INLINE bool count_word(wv_counter *counter, size_t position) {
    wv_table *table = counter->table;
    const wv_scanner *scanner = counter->scanner;
    wv_term *term = &scanner->terms[scanner->tokens[position] & WV_ID_MASK];
    if (term->value >> 32 != counter->floor) {
        wv_word word = {scanner->spellings + term->start, term->length};
        uint32_t hash;
        wv_table_prepare(table, &word, 1, &hash);
        const wv_entry *entry = wv_table_insert(table, word, hash);
        if (!entry) return false;
        term->value = (counter->floor & INT32_MAX) << 32 | ((const uint64_t *)entry - table->cells);
    }
    ((wv_entry *)(table->cells + (uint32_t)term->value))->value++;
    return true;
}

static bool count_batch(wv_counter *counter, const wv_candidates *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const wv_candidate *candidate = &batch->candidates[i];
        close_sentences(counter, candidate->sentence - 1);
        if (!count_word(counter, candidate->last)) return false;
        if (candidate->first == WV_NO_POSITION) continue;
        wv_entry *entry = wv_table_insert(counter->table, batch->phrases[i], batch->hashes[i]);
        if (!entry) return false;
        entry->value++;
    }
    return true;
}

bool wv_count_phrases(wv_counter *counter, size_t budget) {
    wv_scanner *scanner = counter->scanner;
    size_t stop = WV_MIN(scanner->position + budget, scanner->token_count);
    wv_candidates batch;
    while (scanner->position < stop)
        if (!wv_scanner_next(scanner, counter->table, &batch) || !count_batch(counter, &batch))
            return false;
    if (scanner->position == scanner->token_count) close_sentences(counter, scanner->sentence);
    return true;
}
