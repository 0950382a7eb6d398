#define _DEFAULT_SOURCE /* for madvise */
#include "phrases/table.h"

#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "base/random.h"

enum { FIRST_SLOT_BITS = 8, HASH_BITS = 32 };

WV_INLINE uint64_t load(const char *from, size_t count) {
    uint64_t value = 0;
    memcpy(&value, from, count);
    return value;
}

/* Keys of 4 to 16 bytes, which are most, take one path: four loads that may overlap. */
WV_INLINE uint32_t hash_of(const wv_table *table, wv_word key) {
    uint64_t hash = table->seed + key.length, head = 0, tail = 0;
    const char *at = key.bytes, *end = at + key.length;
    for (; end - at > 16; at += 8) hash = wv_random(hash, load(at, 8));
    if (end - at >= 4) {
        size_t inset = (size_t)(end - at) / 8 * 4;
        head = load(at, 4) << 32 | load(at + inset, 4);
        tail = load(end - 4, 4) << 32 | load(end - 4 - inset, 4);
    } else if (at < end) {
        head = load(at, 1) << 16 | load(at + (end - at) / 2, 1) << 8 | load(end - 1, 1);
    }
    return (uint32_t)(wv_random(wv_random(hash, head), tail) >> HASH_BITS);
}

/* Random reads of a large block mostly wait for its page tables, unless its pages are huge. */
static void ask_for_huge_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t lead = (uintptr_t)block % 4096;
    if (size >= 1 << 22) madvise((void *)((uintptr_t)block - lead), lead + size, MADV_HUGEPAGE);
#else
    (void)block, (void)size;
#endif
}

WV_INLINE size_t cells_for(size_t length) {
    return wv_ceil_div(offsetof(wv_entry, bytes) + length, sizeof(uint64_t));
}

WV_INLINE size_t slot_count(const wv_table *table) { return (size_t)1 << table->slot_bits; }

WV_INLINE size_t home_of(const wv_table *table, uint32_t hash) {
    return hash >> (HASH_BITS - table->slot_bits);
}

WV_INLINE wv_entry *entry_of(const wv_table *table, uint64_t slot) {
    return (wv_entry *)(table->cells + (uint32_t)slot);
}

/* The slot that holds the key, or the empty one where it belongs. */
WV_INLINE uint64_t *find_slot(const wv_table *table, wv_word key, uint32_t hash) {
    size_t mask = slot_count(table) - 1;
    for (size_t at = home_of(table, hash);; at = (at + 1) & mask) {
        uint64_t *slot = &table->slots[at];
        if (!*slot) return slot;
        if (*slot >> HASH_BITS != hash) continue;
        const wv_entry *entry = entry_of(table, *slot);
        if (entry->length == key.length && entry->value != WV_REMOVED &&
            !memcmp(entry->bytes, key.bytes, key.length))
            return slot;
    }
}

static void place(wv_table *table, uint64_t slot) {
    size_t at = home_of(table, (uint32_t)(slot >> HASH_BITS));
    while (table->slots[at]) at = (at + 1) & (slot_count(table) - 1);
    table->slots[at] = slot;
}

/* Slots are nearly in order of hash, so this reads and writes in order, and reads no entry. */
static bool double_slots(wv_table *table) {
    uint64_t *old = table->slots;
    size_t old_count = slot_count(table);
    uint64_t *slots = table->slot_bits < HASH_BITS ? calloc(2 * old_count, sizeof *slots) : NULL;
    if (!slots) return false;
    ask_for_huge_pages(slots, 2 * old_count * sizeof *slots);
    table->slots = slots;
    table->slot_bits++;
    for (size_t at = 0; at < old_count; at++)
        if (old[at]) place(table, old[at]);
    free(old);
    return true;
}

static bool reserve_cells(wv_table *table, size_t count) {
    if (count <= table->cell_capacity) return true;
    if (count > UINT32_MAX) return false;
    size_t capacity = WV_MIN(2 * count, UINT32_MAX);
    uint64_t *cells = realloc(table->cells, capacity * sizeof *cells);
    if (!cells) return false;
    ask_for_huge_pages(cells, capacity * sizeof *cells);
    table->cells = cells;
    table->cell_capacity = capacity;
    return true;
}

bool wv_table_start(wv_table *table, uint64_t seed) {
    *table = (wv_table){.seed = seed, .slot_bits = FIRST_SLOT_BITS, .cell_count = 1};
    table->slots = calloc(slot_count(table), sizeof *table->slots);
    return table->slots && reserve_cells(table, table->cell_count);
}

void wv_table_free(wv_table *table) {
    free(table->slots);
    free(table->cells);
}

void wv_table_prepare(const wv_table *table, const wv_word *keys, size_t count, uint32_t *hashes) {
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(table, keys[i]);
        wv_prefetch(&table->slots[home_of(table, hashes[i])]);
    }
    size_t mask = slot_count(table) - 1;
    for (size_t i = 0; i < count; i++) {
        size_t home = home_of(table, hashes[i]);
        uint64_t first = table->slots[home], second = table->slots[(home + 1) & mask];
        uint64_t slot = first >> HASH_BITS == hashes[i] ? first : second;
        slot &= 0 - (uint64_t)(slot >> HASH_BITS == hashes[i]); /* no branch to mispredict */
        uintptr_t likely = (uintptr_t)entry_of(table, slot);
        wv_prefetch((const void *)likely);
        wv_prefetch((const void *)(likely + offsetof(wv_entry, bytes) + keys[i].length));
    }
}

wv_entry *wv_table_find(const wv_table *table, wv_word key, uint32_t hash) {
    uint64_t slot = *find_slot(table, key, hash);
    return slot ? entry_of(table, slot) : NULL;
}

wv_entry *wv_table_insert(wv_table *table, wv_word key, uint32_t hash) {
    if (table->slots_used > slot_count(table) / 8 * 5 && !double_slots(table)) return NULL;
    uint64_t *slot = find_slot(table, key, hash);
    if (*slot) return entry_of(table, *slot);
    size_t end = table->cell_count + cells_for(key.length);
    if (key.length > UINT32_MAX || !reserve_cells(table, end)) return NULL;
    *slot = (uint64_t)hash << HASH_BITS | table->cell_count;
    table->cell_count = end;
    table->slots_used++;
    table->size++;
    wv_entry *entry = entry_of(table, *slot);
    entry->value = 0;
    entry->length = (uint32_t)key.length;
    memcpy(entry->bytes, key.bytes, key.length);
    return entry;
}

void wv_table_prune(wv_table *table, int64_t floor) {
    size_t cell = 1, end = 1;
    memset(table->slots, 0, slot_count(table) * sizeof *table->slots);
    table->size = 0;
    for (const wv_entry *entry; (entry = wv_table_next(table, &cell)) != NULL;) {
        if (entry->value < floor) continue;
        size_t cells = cells_for(entry->length);
        uint64_t hash = hash_of(table, (wv_word){entry->bytes, entry->length});
        place(table, hash << HASH_BITS | end);
        memmove(table->cells + end, entry, cells * sizeof *table->cells);
        end += cells;
        table->size++;
    }
    table->cell_count = end;
    table->slots_used = table->size;
}

wv_entry *wv_table_next(const wv_table *table, size_t *cell) {
    while (*cell < table->cell_count) {
        wv_entry *entry = entry_of(table, *cell);
        *cell += cells_for(entry->length);
        if (entry->value != WV_REMOVED) return entry;
    }
    return NULL;
}
