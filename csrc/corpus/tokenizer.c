#include "corpus/tokenizer.h"

#include <string.h>

#include "corpus/tokens.h"

typedef const unsigned char *cursor;

static bool is_wide_space(unsigned code) {
    return code == 0x1680 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 ||
           code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

/* The bytes in the white-space character at `at`, or 0 for any other. */
WV_INLINE size_t space_length(cursor at, cursor end) {
    if (at[0] < 0x80) return (at[0] >= 0x1c && at[0] <= ' ') || (at[0] >= '\t' && at[0] <= '\r');
    if (at[0] == 0xc2 && end - at >= 2) return at[1] == 0x85 || at[1] == 0xa0 ? 2 : 0;
    if ((at[0] & 0xf0) != 0xe0 || end - at < 3) return 0;
    return is_wide_space((at[0] & 0x0fu) << 12 | (at[1] & 0x3fu) << 6 | (at[2] & 0x3fu)) ? 3 : 0;
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* The lowest bit set is in the first byte under `limit`. */
WV_INLINE uint64_t bytes_under(uint64_t bytes, unsigned limit) {
    return (bytes - EACH_BYTE(limit)) & ~bytes & EACH_BYTE(0x80);
}

/* Passes, eight at a time, over bytes that cannot begin a space: all but 00-20, c0-c3, e0-e3. */
WV_INLINE cursor skip_letters(cursor at, cursor end) {
    for (uint64_t bytes; end - at >= 8; at += 8) {
        memcpy(&bytes, at, 8);
        uint64_t suspects = bytes_under(bytes, ' ' + 1) |
                            bytes_under((bytes & EACH_BYTE(0xdc)) ^ EACH_BYTE(0xc0), 1);
        if (suspects) return at + wv_lowest_bit(suspects) / 8;
    }
    return at;
}

WV_INLINE cursor skip_word(cursor at, cursor end) {
    while ((at = skip_letters(at, end)) < end && *at != ' ' && !space_length(at, end)) at++;
    return at;
}

WV_INLINE cursor skip_spaces(cursor at, cursor end, uint32_t *flag) {
    *flag = 0;
    if (end - at >= 2 && at[0] == ' ' && at[1] > ' ' && at[1] < 0xc2) return at + 1;
    for (size_t length; at < end && (length = space_length(at, end)) != 0; at += length)
        if (*at == '\n') *flag = WV_SENTENCE_START;
    return at;
}

ptrdiff_t wv_tokenize(wv_lexicon *lexicon, const char *text, size_t length, uint32_t *tokens) {
    cursor at = (cursor)text, end = at + length;
    ptrdiff_t total = 0;
    while (at < end) {
        wv_word words[WV_LEXICON_BATCH];
        uint32_t flags[WV_LEXICON_BATCH];
        size_t count = 0;
        for (; count < WV_LEXICON_BATCH && (at = skip_spaces(at, end, &flags[count])) < end;
             count++) {
            cursor start = at;
            at = skip_word(at, end);
            words[count] = (wv_word){(const char *)start, (size_t)(at - start)};
        }
        if (count && !wv_lexicon_encode(lexicon, words, count, tokens + total)) return -1;
        for (size_t i = 0; i < count; i++) tokens[total++] |= flags[i];
    }
    return total;
}
