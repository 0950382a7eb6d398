/* Splits UTF-8 text exactly where Python's str.split() does. */
#ifndef WV_TOKENIZER_H
#define WV_TOKENIZER_H

#include "corpus/lexicon.h"

/* Writes a token for each word, at most (length + 1) / 2 of them. A word starts a sentence if
 * there is a "\n" between it and the word before. Returns the count, or -1 if the lexicon is full.
 */
ptrdiff_t wv_tokenize(wv_lexicon *lexicon, const char *text, size_t length, uint32_t *tokens);

#endif
