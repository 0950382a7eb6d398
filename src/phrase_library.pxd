from libc.stdint cimport int64_t, uint32_t, uint64_t

from corpus cimport wv_word


cdef extern from "phrases/counter.h" nogil:
    enum:
        WV_TABLE_BATCH
        WV_SPELLING_SLACK
    const int64_t WV_REMOVED

    ctypedef struct wv_entry:
        int64_t value
        uint32_t length
        char *bytes

    ctypedef struct wv_table:
        size_t size

    bint wv_table_start(wv_table *table, uint64_t seed)
    void wv_table_free(wv_table *table)
    void wv_table_prepare(
        const wv_table *table, const wv_word *keys, size_t count, uint32_t *hashes
    )
    wv_entry *wv_table_find(const wv_table *table, wv_word key, uint32_t hash)
    wv_entry *wv_table_insert(wv_table *table, wv_word key, uint32_t hash)
    void wv_table_prune(wv_table *table, int64_t floor)
    wv_entry *wv_table_next(const wv_table *table, size_t *cell)

    ctypedef struct wv_term:
        size_t start
        uint32_t length
        bint is_connector
        int64_t value

    ctypedef struct wv_candidate:
        size_t first, last

    ctypedef struct wv_scanner:
        const uint32_t *tokens
        size_t token_count
        wv_term *terms
        size_t term_count
        const char *spellings
        size_t delimiter_length
        size_t position

    ctypedef struct wv_candidates:
        size_t count
        wv_candidate candidates[WV_TABLE_BATCH]
        wv_word phrases[WV_TABLE_BATCH]
        uint32_t hashes[WV_TABLE_BATCH]

    bint wv_scanner_next(wv_scanner *scanner, const wv_table *table, wv_candidates *batch)
    void wv_scanner_free(wv_scanner *scanner)

    ctypedef struct wv_counter:
        wv_table *table
        wv_scanner *scanner
        size_t max_size
        int64_t floor
        size_t sentences_closed

    bint wv_count_phrases(wv_counter *counter, size_t budget)
