/* Numbers byte strings 0, 1, 2 ... in order of first appearance. */
#ifndef WV_LEXICON_H
#define WV_LEXICON_H

#include "base/compiler.h"

/* Words are looked up a batch at a time, so that their cache misses overlap. */
#define WV_LEXICON_BATCH 128

typedef struct wv_lexicon wv_lexicon;

typedef struct {
    const char *bytes;
    size_t length;
} wv_word;

/* The seed only scatters the hash table, so that no fixed input can crowd it. */
wv_lexicon *wv_lexicon_new(uint64_t seed);
void wv_lexicon_free(wv_lexicon *lexicon);

size_t wv_lexicon_size(const wv_lexicon *lexicon);
size_t wv_lexicon_bytes(const wv_lexicon *lexicon); /* of memory in use */

/* Valid until the next word is added. */
wv_word wv_lexicon_word(const wv_lexicon *lexicon, size_t id);

/* The word's id, or -1. */
int32_t wv_lexicon_find(const wv_lexicon *lexicon, wv_word word);

/* Writes the ids of up to WV_LEXICON_BATCH words, adding those that are new. False if memory or
 * ids run out. */
bool wv_lexicon_encode(wv_lexicon *lexicon, const wv_word *words, size_t count, uint32_t *ids);

#endif
