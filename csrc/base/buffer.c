#define _DEFAULT_SOURCE /* for madvise */
#include "base/buffer.h"

#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

void *wv_zeros(size_t size) {
    char *zeros = calloc(size, 1);
#ifdef MADV_HUGEPAGE
    size_t huge = (size_t)1 << 21, skipped = -(uintptr_t)zeros % huge;
    if (zeros && size >= skipped + huge)
        madvise(zeros + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
#endif
    return zeros;
}

void *wv_buffer_reserve(wv_buffer *buffer, size_t count, size_t item_size) {
    if (item_size && count > SIZE_MAX / 2 / item_size) return NULL;
    size_t size = count * item_size;
    if (!buffer->allocation || size > buffer->capacity) {
        wv_buffer_free(buffer);
        size += size / 4;
        /* A line of slack at each end: for alignment, and so that no other thread shares one. */
        buffer->allocation = wv_zeros(size + 2 * WV_CACHE_LINE);
        if (!buffer->allocation) return NULL;
        buffer->capacity = size;
    }
    char *start = buffer->allocation;
    return start + (WV_CACHE_LINE - (uintptr_t)start % WV_CACHE_LINE);
}

void wv_buffer_free(wv_buffer *buffer) {
    free(buffer->allocation);
    *buffer = (wv_buffer){0};
}
