#include "corpus/lexicon.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/random.h"
#include "corpus/tokens.h"

enum { SHORT_WORD = 11, FIRST_SLOT_BITS = 9 };

/* The first 8 bytes, the last 3 and the length. That identifies a short word, so most look-ups
 * never read the word's text. */
typedef struct {
    uint64_t head;
    uint32_t tail;
} summary;

typedef struct {
    uint64_t head;
    uint32_t tail;
    uint32_t id_plus_one; /* 0 in an empty slot */
} slot;

struct wv_lexicon {
    uint64_t seed;
    slot *slots; /* open addressing, at most half full */
    unsigned slot_bits;
    size_t size;
    size_t *starts; /* word i is text[starts[i] .. starts[i + 1]] */
    char *text;
    size_t text_capacity;
};

WV_INLINE uint64_t read_bytes(const char *from, size_t count) {
    uint64_t value = 0;
    memcpy(&value, from, count);
    return value;
}

WV_INLINE summary summarise(wv_word word) {
    const char *bytes = word.bytes;
    size_t n = word.length;
    uint32_t length = (uint32_t)WV_MIN(n, 255);
    if (n >= 4)
        return (summary){read_bytes(bytes, 4) | read_bytes(bytes + WV_MIN(n, 8) - 4, 4) << 32,
                         ((uint32_t)read_bytes(bytes + n - 4, 4) & 0xffffff00) | length};
    if (n == 0) return (summary){0, 0};
    return (summary){read_bytes(bytes, 1) | read_bytes(bytes + n / 2, 1) << 8 |
                         read_bytes(bytes + n - 1, 1) << 16,
                     length};
}

WV_INLINE size_t home_slot(const wv_lexicon *lexicon, wv_word word, summary brief) {
    uint64_t hash = wv_random(lexicon->seed ^ brief.head, brief.tail);
    if (word.length > SHORT_WORD)
        for (size_t at = 8; at < word.length; at += 8)
            hash = wv_random(hash ^ read_bytes(word.bytes + WV_MIN(at, word.length - 8), 8), 0);
    return (size_t)(hash >> (64 - lexicon->slot_bits));
}

WV_INLINE bool holds(const wv_lexicon *lexicon, const slot *s, wv_word word, summary brief) {
    if (s->head != brief.head || s->tail != brief.tail) return false;
    if (word.length <= SHORT_WORD) return true;
    wv_word held = wv_lexicon_word(lexicon, s->id_plus_one - 1);
    return held.length == word.length && !memcmp(held.bytes, word.bytes, word.length);
}

/* The slot that holds the word, or the empty one where it belongs. */
WV_INLINE slot *find_slot(const wv_lexicon *lexicon, wv_word word, summary brief, size_t home) {
    size_t mask = ((size_t)1 << lexicon->slot_bits) - 1;
    for (size_t i = home;; i = (i + 1) & mask) {
        slot *s = &lexicon->slots[i];
        if (!s->id_plus_one || holds(lexicon, s, word, brief)) return s;
    }
}

static bool resize_table(wv_lexicon *lexicon, unsigned slot_bits) {
    size_t slot_count = (size_t)1 << slot_bits;
    size_t *starts = realloc(lexicon->starts, (slot_count / 2 + 1) * sizeof *starts);
    if (!starts) return false;
    lexicon->starts = starts;
    slot *slots = wv_zeros(slot_count * sizeof *slots);
    if (!slots) return false;
    free(lexicon->slots);
    lexicon->slots = slots;
    lexicon->slot_bits = slot_bits;
    /* In order of id, so that early words, which are the frequent ones, get their home slots. */
    for (size_t id = 0; id < lexicon->size; id++) {
        wv_word word = wv_lexicon_word(lexicon, id);
        summary brief = summarise(word);
        *find_slot(lexicon, word, brief, home_slot(lexicon, word, brief)) =
            (slot){brief.head, brief.tail, (uint32_t)id + 1};
    }
    return true;
}

static bool reserve_text(wv_lexicon *lexicon, size_t size) {
    if (size <= lexicon->text_capacity) return true;
    char *text = realloc(lexicon->text, 2 * size);
    if (!text) return false;
    lexicon->text = text;
    lexicon->text_capacity = 2 * size;
    return true;
}

static bool add_word(wv_lexicon *lexicon, slot *empty, wv_word word, summary brief) {
    size_t start = lexicon->starts[lexicon->size];
    if (lexicon->size == WV_ID_MASK - 1) return false;
    if (!reserve_text(lexicon, start + word.length)) return false;
    memcpy(lexicon->text + start, word.bytes, word.length);
    lexicon->starts[++lexicon->size] = start + word.length;
    *empty = (slot){brief.head, brief.tail, (uint32_t)lexicon->size};
    return true;
}

bool wv_lexicon_encode(wv_lexicon *lexicon, const wv_word *words, size_t count, uint32_t *ids) {
    bool crowded = 2 * (lexicon->size + count) > (size_t)1 << lexicon->slot_bits;
    if (crowded && !resize_table(lexicon, lexicon->slot_bits + 1)) return false;
    summary briefs[WV_LEXICON_BATCH];
    size_t homes[WV_LEXICON_BATCH];
    for (size_t i = 0; i < count; i++) {
        briefs[i] = summarise(words[i]);
        homes[i] = home_slot(lexicon, words[i], briefs[i]);
        wv_prefetch(&lexicon->slots[homes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        slot *s = find_slot(lexicon, words[i], briefs[i], homes[i]);
        if (!s->id_plus_one && !add_word(lexicon, s, words[i], briefs[i])) return false;
        ids[i] = s->id_plus_one - 1;
    }
    return true;
}

int32_t wv_lexicon_find(const wv_lexicon *lexicon, wv_word word) {
    summary brief = summarise(word);
    return (int32_t)find_slot(lexicon, word, brief, home_slot(lexicon, word, brief))->id_plus_one -
           1;
}

wv_lexicon *wv_lexicon_new(uint64_t seed) {
    wv_lexicon *lexicon = calloc(1, sizeof *lexicon);
    if (!lexicon) return NULL;
    lexicon->seed = seed;
    if (!resize_table(lexicon, FIRST_SLOT_BITS) || !reserve_text(lexicon, 1024)) {
        wv_lexicon_free(lexicon);
        return NULL;
    }
    lexicon->starts[0] = 0;
    return lexicon;
}

void wv_lexicon_free(wv_lexicon *lexicon) {
    if (!lexicon) return;
    free(lexicon->slots);
    free(lexicon->starts);
    free(lexicon->text);
    free(lexicon);
}

size_t wv_lexicon_size(const wv_lexicon *lexicon) { return lexicon->size; }

size_t wv_lexicon_bytes(const wv_lexicon *lexicon) {
    size_t text = lexicon->starts[lexicon->size];
    return (sizeof(slot) << lexicon->slot_bits) + lexicon->size * sizeof(size_t) + text;
}

wv_word wv_lexicon_word(const wv_lexicon *lexicon, size_t id) {
    const size_t *start = &lexicon->starts[id];
    return (wv_word){lexicon->text + start[0], start[1] - start[0]};
}
