"""Counts candidate phrases, scores them, and merges them in a sentence or in a whole corpus."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals, PyErr_Clear
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport INFINITY, log
from libc.stdint cimport INT64_MAX, int64_t, uint32_t
from libc.string cimport memcpy

from corpus cimport WV_ID_MASK, WV_SENTENCE_START, wv_word
from phrase_library cimport (
    WV_REMOVED, WV_SPELLING_SLACK, WV_TABLE_BATCH, wv_candidates, wv_count_phrases, wv_counter,
    wv_entry, wv_scanner, wv_scanner_free, wv_scanner_next, wv_table, wv_table_find, wv_table_free,
    wv_table_insert, wv_table_next, wv_table_prepare, wv_table_prune, wv_table_start, wv_term,
)

import os

import numpy as np

include "phrase_table.pxi"

cdef enum:
    STEP = 1 << 20  # tokens between chances for Ctrl-C


cpdef double original_score(
    double a, double b, double both, double min_count, double key_count
) noexcept:
    return (both - min_count) / (a * b) * key_count if a * b else -INFINITY


cpdef double npmi_score(
    double a, double b, double both, double min_count, double word_count
) noexcept:
    if both < min_count or min(a, b, both, word_count) <= 0:
        return -INFINITY
    cdef double joint = both / word_count
    return log(joint / ((a / word_count) * (b / word_count))) / -log(joint)


cdef void *resized(void *block, size_t size) except NULL:
    block = PyMem_Realloc(block, size + 1)
    if block == NULL:
        raise MemoryError()
    return block


@cython.final
cdef class Scan:
    """One walk over tokens whose ids are places in `words`. Without tokens, over `words` itself."""

    cdef wv_scanner scanner
    cdef tuple words
    cdef char *spellings
    cdef uint32_t *own_tokens
    cdef object tokens

    def __cinit__(self, words, tokens, delimiter, frozenset connectors not None):
        self.words = tuple(words)
        self.spell(delimiter, connectors)
        if tokens is None:
            self.walk_words()
        else:
            self.walk_tokens(tokens)

    def __dealloc__(self):
        wv_scanner_free(&self.scanner)
        PyMem_Free(self.scanner.terms)
        PyMem_Free(self.spellings)
        PyMem_Free(self.own_tokens)

    cdef int spell(self, delimiter, frozenset connectors) except -1:
        cdef wv_word joint, word
        cdef size_t i, k, end = 0, capacity = 0, count = len(self.words)
        cdef bint any_connectors = len(connectors)
        _joint_owner = view_utf8(delimiter, &joint)
        self.scanner.terms = <wv_term *>resized(NULL, count * sizeof(wv_term))
        for i in range(count):
            _owner = view_utf8(self.words[i], &word)
            if word.length > WV_ID_MASK or i > WV_ID_MASK:
                raise ValueError("A word has over 2**31 bytes, or a sentence as many words.")
            if end + word.length + joint.length + WV_SPELLING_SLACK > capacity:
                capacity = 2 * (end + word.length + joint.length + WV_SPELLING_SLACK) + 8 * count
                self.spellings = <char *>resized(self.spellings, capacity)
            memcpy(self.spellings + end, word.bytes, word.length)
            for k in range(joint.length):
                self.spellings[end + word.length + k] = joint.bytes[k]
            self.scanner.terms[i] = wv_term(
                end, word.length, any_connectors and self.words[i] in connectors, 0
            )
            end += word.length + joint.length
        self.scanner.term_count = count
        self.scanner.spellings = self.spellings
        self.scanner.delimiter_length = joint.length
        return 0

    cdef int walk_words(self) except -1:
        cdef size_t i, count = self.scanner.term_count
        self.own_tokens = <uint32_t *>resized(NULL, count * sizeof(uint32_t))
        for i in range(count):
            self.own_tokens[i] = i
        self.scanner.tokens, self.scanner.token_count = self.own_tokens, count
        return 0

    cdef int walk_tokens(self, const uint32_t[::1] tokens) except -1:
        cdef size_t i, count = tokens.shape[0]
        cdef uint32_t highest = 0
        for i in range(count):
            highest = max(highest, tokens[i] & WV_ID_MASK)
        if count and highest >= self.scanner.term_count:
            raise ValueError("A token's id is not in the corpus's lexicon.")
        self.tokens = tokens
        self.scanner.tokens, self.scanner.token_count = &tokens[0], count
        return 0

    cdef inline wv_term *term_at(self, size_t position) noexcept:
        return &self.scanner.terms[self.scanner.tokens[position] & WV_ID_MASK]

    cdef void look_up_words(self, const wv_table *counts) noexcept:
        """Sets each term's value to its count."""
        cdef wv_word keys[WV_TABLE_BATCH]
        cdef uint32_t hashes[WV_TABLE_BATCH]
        cdef wv_term *terms = self.scanner.terms
        cdef size_t i, count, left = self.scanner.term_count
        while left:
            count = min(left, <size_t>WV_TABLE_BATCH)
            for i in range(count):
                keys[i] = wv_word(self.spellings + terms[i].start, terms[i].length)
            wv_table_prepare(counts, keys, count, hashes)
            for i in range(count):
                entry = wv_table_find(counts, keys[i], hashes[i])
                terms[i].value = entry.value if entry else 0
            terms, left = terms + count, left - count


def count_phrases(words, tokens, delimiter, connectors, size_t max_size, after_step):
    """A table of the counts of words and candidate phrases, and the next floor for pruning."""
    cdef Scan scan = Scan(words, tokens, delimiter, connectors)
    cdef Table counts = Table()
    cdef wv_counter counter = wv_counter(&counts.table, &scan.scanner, max_size, 1, 0)
    cdef bint counted
    while scan.scanner.position < scan.scanner.token_count:
        with nogil:
            counted = wv_count_phrases(&counter, STEP)
        if not counted:
            out_of_room()
        PyErr_CheckSignals()
        after_step()
    return counts, counter.floor


@cython.final
cdef class Matcher:
    """Takes as phrases the candidates whose counts in `table` score above the threshold.

    `scorer` is "default", "npmi", or a function with gensim's six keywords.
    """

    cdef Table table
    cdef object delimiter, connectors, scorer, threshold, min_count, word_count
    cdef list known_scores  # for fixed phrases, whose values in the table are places here
    cdef bint is_built_in, is_npmi
    cdef double plain_threshold, plain_min_count, plain_word_count

    def __cinit__(
        self, Table table not None, delimiter, connectors, scorer=None, threshold=0, min_count=0,
        word_count=0,
    ):
        self.table, self.delimiter, self.connectors = table, delimiter, connectors
        self.scorer, self.threshold = scorer, threshold
        self.min_count, self.word_count = min_count, word_count
        self.plain_threshold, self.plain_min_count = threshold, min_count
        self.plain_word_count = word_count
        self.is_built_in = isinstance(scorer, str)
        self.is_npmi = self.is_built_in and scorer == "npmi"

    @staticmethod
    def of_phrases(dict scores not None, delimiter, connectors):
        """A matcher of these phrases and no others."""
        cdef Matcher matcher = Matcher(Table(), delimiter, connectors)
        matcher.known_scores = [None, *scores.values()]
        for place, phrase in enumerate(scores, 1):
            matcher.table.put(phrase, place)
        return matcher

    cdef object judge(self, int64_t a, int64_t b, int64_t both):
        """The score for these counts, or None if they make no phrase."""
        cdef double plain
        if self.known_scores is not None:
            return self.known_scores[both]
        if min(a, b, both) <= 0:
            return None
        if self.is_built_in:
            if self.is_npmi:
                plain = npmi_score(a, b, both, self.plain_min_count, self.plain_word_count)
            else:
                plain = original_score(a, b, both, self.plain_min_count, self.table.table.size)
            return None if plain <= self.plain_threshold else plain
        score = self.scorer(
            worda_count=a, wordb_count=b, bigram_count=both, len_vocab=self.table.table.size,
            min_count=self.min_count, corpus_word_count=self.word_count,
        )
        return None if score <= self.threshold else score

    def score(self, word_a, word_b, phrase):
        """The phrase's score, or None if it is no phrase."""
        cdef Table counts = self.table
        return self.judge(counts.count(word_a), counts.count(word_b), counts.count(phrase))

    def export(self, lowest_count):
        """The keys that are phrases when judged by their first and last parts, with the scores."""
        cdef Table counts = self.table
        cdef list parts
        phrases = {}
        for key, both in counts.items(lowest_count):
            parts = key.split(self.delimiter)
            if len(parts) > 1:
                score = self.judge(counts.count(parts[0]), counts.count(parts.pop()), both)
                if score is not None:
                    phrases[key] = score
        return phrases

    def merge_sentence(self, words, dict scores=None):
        """The words with phrases merged. `scores` gets each phrase's score, by its place there."""
        cdef Walk walk = Walk.__new__(Walk, self, words, None)
        cdef list merged = []
        while walk.advance():
            if scores is not None and walk.score is not None:
                scores[len(merged)] = walk.score
            merged.append(walk.text())
        return merged

    def merge_corpus(self, words, tokens):
        """Yields arrays of merged tokens, each with the keys that are new in it.

        Ids are places in the list of all those keys, where a phrase may repeat a word.
        """
        cdef Walk walk = Walk(self, words, tokens)
        cdef int64_t[::1] word_ids = np.zeros(len(walk.scan.words), np.int64)
        cdef Table phrase_ids = Table()
        cdef uint32_t[::1] merged
        cdef int64_t *id_plus_one
        cdef uint32_t phrase_hash
        cdef size_t size = STEP, key_count = 0
        while size == STEP:
            merged, size, new_keys = np.empty(STEP, np.uint32), 0, []
            while size < STEP and walk.advance():
                if walk.score is None:
                    id_plus_one = &word_ids[walk.word_id]
                else:
                    wv_table_prepare(&phrase_ids.table, &walk.phrase, 1, &phrase_hash)
                    id_plus_one = &phrase_ids.insert(walk.phrase, phrase_hash).value
                if not id_plus_one[0]:
                    new_keys.append(walk.text())
                    key_count += 1
                    id_plus_one[0] = key_count
                merged[size] = (id_plus_one[0] - 1) | walk.start_flag
                size += 1
            yield merged.base[:size], new_keys


@cython.final
cdef class Walk:
    """Steps through the merged tokens. Phrases are taken greedily from the left."""

    cdef Matcher matcher
    cdef Scan scan
    cdef wv_candidates batch
    cdef size_t position, next_candidate
    # The latest token: a word if `score` is None, and otherwise a phrase.
    cdef object score
    cdef uint32_t word_id, start_flag
    cdef wv_word phrase

    def __cinit__(self, Matcher matcher not None, words, tokens):
        self.matcher = matcher
        self.scan = Scan.__new__(Scan, words, tokens, matcher.delimiter, matcher.connectors)
        if matcher.known_scores is None:
            self.scan.look_up_words(&matcher.table.table)

    cdef inline object text(self):
        if self.score is None:
            return self.scan.words[self.word_id]
        return decode(self.phrase.bytes, self.phrase.length)

    cdef inline bint advance(self) except -1:
        """Moves to the next token, or returns False at the end."""
        cdef wv_term *term
        self.score, self.start_flag = None, 0
        while self.position < self.scan.scanner.token_count:
            self.start_flag |= self.scan.scanner.tokens[self.position] & WV_SENTENCE_START
            self.word_id = self.scan.scanner.tokens[self.position] & WV_ID_MASK
            term = self.scan.term_at(self.position)
            self.position += 1
            if term.is_connector:
                return True
            if term.length:  # as in gensim, an empty word starts no phrase and is left out
                self.try_phrase(self.position - 1)
                return True
        return False

    cdef inline int try_phrase(self, size_t first) except -1:
        cdef const wv_table *table = &self.matcher.table.table
        cdef size_t i = self.next_candidate
        while i == self.batch.count or self.batch.candidates[i].last <= first:
            i += 1
            if i > self.batch.count:
                if not wv_scanner_next(&self.scan.scanner, table, &self.batch):
                    raise MemoryError()
                i = self.next_candidate = 0
                if not self.batch.count:
                    return 0
        self.next_candidate = i
        if self.batch.candidates[i].first != first:
            return 0
        entry = wv_table_find(table, self.batch.phrases[i], self.batch.hashes[i])
        cdef size_t last = self.batch.candidates[i].last
        if entry:
            self.score = self.matcher.judge(
                self.scan.term_at(first).value, self.scan.term_at(last).value, entry.value
            )
        if self.score is not None:
            self.phrase, self.position = self.batch.phrases[i], last + 1
        return 0
