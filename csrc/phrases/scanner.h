/* Walks tokens and spells out the candidate phrases: each word that is not a connector, joined to
 * the one before it in its sentence, with any connectors between.
 *
 * Phrases are known by their text, not by ids, because "a_b" + "c", "a" + "b_c" and the single
 * word "a_b_c" are one key. */
#ifndef WV_PHRASES_SCANNER_H
#define WV_PHRASES_SCANNER_H

#include "phrases/table.h"

#define WV_NO_POSITION SIZE_MAX
#define WV_SPELLING_SLACK 16

typedef struct {
    size_t start; /* in `spellings`, where the delimiter follows the word */
    uint32_t length;
    bool is_connector;
    int64_t value; /* for the scanner's user */
} wv_term;

typedef struct {
    size_t first, last; /* positions in the tokens; `first` may be WV_NO_POSITION */
    size_t sentence;    /* counting from 1 */
} wv_candidate;

typedef struct {
    /* Set by the caller, with the rest zeroed. Every token's id must have a term. */
    const uint32_t *tokens;
    size_t token_count;
    wv_term *terms;
    size_t term_count;
    const char *spellings; /* readable for WV_SPELLING_SLACK bytes past its end */
    size_t delimiter_length;

    size_t position, sentence;
    char *text;
    size_t text_capacity;
} wv_scanner;

typedef struct {
    size_t count;
    wv_candidate candidates[WV_TABLE_BATCH];
    wv_word phrases[WV_TABLE_BATCH]; /* the word alone, where there is no first */
    uint32_t hashes[WV_TABLE_BATCH];
} wv_candidates;

/* Fills the batch, prepared for look-ups in `table`. It is empty only at the end of the tokens.
 * False if memory runs out. */
bool wv_scanner_next(wv_scanner *scanner, const wv_table *table, wv_candidates *batch);

void wv_scanner_free(wv_scanner *scanner);

#endif
