/* Counts words and candidate phrases into one table. */
#ifndef WV_PHRASES_COUNTER_H
#define WV_PHRASES_COUNTER_H

#include "phrases/scanner.h"

/* After each sentence that leaves the table over `max_size`, keys counted under `floor` times are
 * dropped, and `floor` goes up by one. */
typedef struct {
    wv_table *table;
    wv_scanner *scanner; /* its terms' values start at 0 */
    size_t max_size;
    int64_t floor; /* starts at 1 */
    size_t sentences_closed;
} wv_counter;

/* Counts about `budget` more tokens. False if memory runs out. */
bool wv_count_phrases(wv_counter *counter, size_t budget);

#endif
