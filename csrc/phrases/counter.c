#include "phrases/counter.h"

#include "corpus/tokens.h"

static void close_sentences(wv_counter *counter, size_t count) {
    for (; counter->sentences_closed < count; counter->sentences_closed++) {
        if (counter->table->size <= counter->max_size) continue;
        wv_table_prune(counter->table, counter->floor++);
        wv_scanner *scanner = counter->scanner;
        for (size_t id = 0; id < scanner->term_count; id++) scanner->terms[id].value = 0;
    }
}

/* A term's value is the cell of its entry, so that a word is looked up only once. */
WV_INLINE bool count_word(wv_table *table, const wv_scanner *scanner, size_t position) {
    wv_term *term = &scanner->terms[scanner->tokens[position] & WV_ID_MASK];
    if (!term->value) {
        wv_word word = {scanner->spellings + term->start, term->length};
        uint32_t hash;
        wv_table_prepare(table, &word, 1, &hash);
        const wv_entry *entry = wv_table_insert(table, word, hash);
        if (!entry) return false;
        term->value = (const uint64_t *)entry - table->cells;
    }
    ((wv_entry *)(table->cells + term->value))->value++;
    return true;
}

static bool count_batch(wv_counter *counter, const wv_candidates *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const wv_candidate *candidate = &batch->candidates[i];
        close_sentences(counter, candidate->sentence - 1);
        if (!count_word(counter->table, counter->scanner, candidate->last)) return false;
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
