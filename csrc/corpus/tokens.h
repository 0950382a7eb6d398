/* An encoded corpus is one array of tokens: a word's id, plus a flag on the first token of each
 * sentence. */
#ifndef WV_TOKENS_H
#define WV_TOKENS_H

#include <stdint.h>

#define WV_SENTENCE_START UINT32_C(0x80000000)
#define WV_ID_MASK UINT32_C(0x7fffffff)

#endif
