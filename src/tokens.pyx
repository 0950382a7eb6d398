"""Single passes over arrays of tokens."""

from libc.stdint cimport int64_t, uint32_t

from corpus cimport WV_ID_MASK, WV_SENTENCE_START

SENTENCE_START = WV_SENTENCE_START
ID_MASK = WV_ID_MASK


cdef int bad_id() except -1 nogil:
    with gil:
        raise ValueError("A token's id is not in the corpus's lexicon.")


cdef inline Py_ssize_t checked_id(uint32_t token, size_t id_count) except -1 nogil:
    return <Py_ssize_t>(token & WV_ID_MASK) if token & WV_ID_MASK < id_count else bad_id()


def renumber(uint32_t[::1] tokens, const uint32_t[::1] new_ids):
    cdef size_t id_count = new_ids.shape[0]
    cdef uint32_t *token = &tokens[0]
    cdef const uint32_t *new_id = &new_ids[0]
    cdef Py_ssize_t i
    with nogil:
        for i in range(tokens.shape[0]):
            token[i] = new_id[checked_id(token[i], id_count)] | token[i] & WV_SENTENCE_START


def count_ids(const uint32_t[::1] tokens, int64_t[::1] counts):
    cdef size_t id_count = counts.shape[0]
    cdef const uint32_t *token = &tokens[0]
    cdef int64_t *count = &counts[0]
    cdef Py_ssize_t i
    with nogil:
        for i in range(tokens.shape[0]):
            count[checked_id(token[i], id_count)] += 1


def mark_sentences(uint32_t[::1] tokens, int64_t max_length, int64_t open_length):
    """Starts a new sentence wherever one reaches `max_length`.

    `open_length` tokens of the last sentence came before. Returns the number of sentences
    started, and the new `open_length`.
    """
    cdef uint32_t *token = &tokens[0]
    cdef Py_ssize_t i, started = 0
    with nogil:
        for i in range(tokens.shape[0]):
            if token[i] & WV_SENTENCE_START or open_length >= max_length:
                token[i] |= WV_SENTENCE_START
                started += 1
                open_length = 0
            open_length += 1
    return started, open_length


def count_until_crowded(
    const uint32_t[::1] tokens, int64_t[::1] counts, int64_t[::1] arrivals, Py_ssize_t size,
    Py_ssize_t max_size,
):
    """Counts to the end of the first sentence after which more than `max_size` words have counts.

    arrivals[:size] lists those words, oldest first. Returns the tokens read and the new size.
    """
    cdef Py_ssize_t word, read = 0
    if not 0 <= size <= arrivals.shape[0]:
        raise ValueError("size is outside arrivals")
    with nogil:
        while read < tokens.shape[0]:
            if size > max_size and read and tokens[read] & WV_SENTENCE_START:
                break
            word = checked_id(tokens[read], counts.shape[0])
            if counts[word] == 0 and size < arrivals.shape[0]:
                arrivals[size] = word
                size += 1
            counts[word] += 1
            read += 1
    return read, size


def has_neighbours(const uint32_t[::1] tokens, const int[::1] rows):
    """Whether any sentence holds two words whose rows are not -1."""
    cdef Py_ssize_t i, known = 0
    with nogil:
        for i in range(tokens.shape[0]):
            if tokens[i] & WV_SENTENCE_START:
                known = 0
            known += rows[checked_id(tokens[i], rows.shape[0])] >= 0
            if known == 2:
                break
    return known == 2
