#include "phrases/scanner.h"

#include <stdlib.h>
#include <string.h>

#include "corpus/tokens.h"

static bool grow_text(wv_scanner *scanner, size_t size) {
    char *text = realloc(scanner->text, 2 * size + 512);
    if (!text) return false;
    scanner->text = text;
    scanner->text_capacity = 2 * size + 512;
    return true;
}

/* Puts the term and a delimiter at `*end` of the text, and moves `*end` past them. */
WV_INLINE bool spell(wv_scanner *scanner, const wv_term *term, size_t *end) {
    size_t length = term->length + scanner->delimiter_length;
    size_t room = *end + length + WV_SPELLING_SLACK;
    if (room > scanner->text_capacity && !grow_text(scanner, room)) return false;
    char *to = scanner->text + *end;
    const char *from = scanner->spellings + term->start;
    memcpy(to, from, WV_SPELLING_SLACK); /* one instruction, and enough for most words */
    if (length > WV_SPELLING_SLACK) memcpy(to, from, length);
    *end += length;
    return true;
}

/* Words are spelled once, end to end, and the phrases are overlapping slices of that text. */
bool wv_scanner_next(wv_scanner *scanner, const wv_table *table, wv_candidates *batch) {
    const uint32_t *tokens = scanner->tokens;
    size_t starts[WV_TABLE_BATCH], count = 0, end = 0, first_start = 0;
    size_t at = scanner->position, sentence = scanner->sentence, first = WV_NO_POSITION;
    if (at && at < scanner->token_count) { /* the last batch ended on a candidate's last word */
        first = at - 1;
        if (!spell(scanner, &scanner->terms[tokens[first] & WV_ID_MASK], &end)) return false;
    }
    for (; at < scanner->token_count && count < WV_TABLE_BATCH; at++) {
        const wv_term *term = &scanner->terms[tokens[at] & WV_ID_MASK];
        if (tokens[at] & WV_SENTENCE_START) {
            sentence++;
            first = WV_NO_POSITION;
        }
        if (first == WV_NO_POSITION) {
            if (term->is_connector) continue;
            first_start = end;
        }
        size_t start = end;
        if (!spell(scanner, term, &end)) return false;
        if (term->is_connector) continue;
        starts[count] = first_start;
        batch->phrases[count].length = start + term->length - first_start;
        batch->candidates[count++] = (wv_candidate){first, at, sentence};
        first = at;
        first_start = start;
    }
    for (size_t i = 0; i < count; i++) batch->phrases[i].bytes = scanner->text + starts[i];
    wv_table_prepare(table, batch->phrases, count, batch->hashes);
    batch->count = count;
    scanner->position = at;
    scanner->sentence = sentence;
    return true;
}

void wv_scanner_free(wv_scanner *scanner) { free(scanner->text); }
