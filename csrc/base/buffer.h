/* Scratch memory that is aligned to a cache line and grows on demand. */
#ifndef WV_BUFFER_H
#define WV_BUFFER_H

#include "base/compiler.h"

/* calloc, asking for huge pages where the system has them: scattered reads then miss less. */
void *wv_zeros(size_t size);

typedef struct {
    void *allocation;
    size_t capacity;
} wv_buffer; /* starts zeroed */

/* Room for `count` items, or NULL. Growing discards the contents and gives zeros. */
void *wv_buffer_reserve(wv_buffer *buffer, size_t count, size_t item_size);

void wv_buffer_free(wv_buffer *buffer);

#endif
