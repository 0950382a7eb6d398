from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef extern from "corpus/tokens.h" nogil:
    const uint32_t WV_SENTENCE_START
    const uint32_t WV_ID_MASK


cdef extern from "corpus/tokenizer.h" nogil:
    enum: WV_LEXICON_BATCH

    ctypedef struct wv_lexicon:
        pass

    ctypedef struct wv_word:
        const char *bytes
        size_t length

    wv_lexicon *wv_lexicon_new(uint64_t seed)
    void wv_lexicon_free(wv_lexicon *lexicon)
    size_t wv_lexicon_size(const wv_lexicon *lexicon)
    size_t wv_lexicon_bytes(const wv_lexicon *lexicon)
    int32_t wv_lexicon_find(const wv_lexicon *lexicon, wv_word word)
    wv_word wv_lexicon_word(const wv_lexicon *lexicon, size_t id)
    bint wv_lexicon_encode(wv_lexicon *lexicon, const wv_word *words, size_t count, uint32_t *ids)
    ptrdiff_t wv_tokenize(wv_lexicon *lexicon, const char *text, size_t length, uint32_t *tokens)
