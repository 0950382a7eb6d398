/* Byte strings with an integer each, in order of insertion. Built for tens of millions of keys
 * that are mostly rare: a look-up reads one slot and one entry, and both can be prefetched. */
#ifndef WV_PHRASES_TABLE_H
#define WV_PHRASES_TABLE_H

#include "corpus/lexicon.h"

#define WV_TABLE_BATCH 64
#define WV_REMOVED INT64_MIN

typedef struct {
    int64_t value; /* or WV_REMOVED */
    uint32_t length;
    char bytes[];
} wv_entry;

typedef struct {
    uint64_t seed;   /* only scatters the slots, so that no fixed input can crowd them */
    uint64_t *slots; /* a hash in the high half, its entry's cell in the low half; 0 if empty */
    unsigned slot_bits;
    size_t slots_used, size; /* a removed key keeps its slot until the next pruning */
    uint64_t *cells;         /* the entries, end to end, from cell 1 */
    size_t cell_count, cell_capacity;
} wv_table;

/* Call wv_table_free whether or not this succeeds. */
bool wv_table_start(wv_table *table, uint64_t seed);
void wv_table_free(wv_table *table);

/* Hashes up to WV_TABLE_BATCH keys, and starts fetching what their look-ups will read. */
void wv_table_prepare(const wv_table *table, const wv_word *keys, size_t count, uint32_t *hashes);

/* NULL if absent. An entry's address holds until the next insertion, and its cell until the next
 * pruning. */
wv_entry *wv_table_find(const wv_table *table, wv_word key, uint32_t hash);

/* Finds the key, or adds it with the value 0. NULL if memory runs out, or 32 GB of entries. */
wv_entry *wv_table_insert(wv_table *table, wv_word key, uint32_t hash);

/* Drops the keys whose values are under `floor`. */
void wv_table_prune(wv_table *table, int64_t floor);

/* The first entry at or after `*cell`, which starts at 1 and is moved past it; or NULL. */
wv_entry *wv_table_next(const wv_table *table, size_t *cell);

#endif
