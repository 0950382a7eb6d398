"""Numbers the keys of a corpus, and turns text, sentences and integer arrays into tokens.

C knows every key as bytes. A string is its UTF-8. Any other key starts with a tag that UTF-8
never uses, followed by an integer: its value, or its place in a list of Python objects.
"""

cimport cython
from cpython.exc cimport PyErr_Clear
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from corpus cimport (
    WV_LEXICON_BATCH, WV_SENTENCE_START, wv_lexicon, wv_lexicon_bytes, wv_lexicon_encode,
    wv_lexicon_find, wv_lexicon_free, wv_lexicon_new, wv_lexicon_size, wv_lexicon_word,
    wv_tokenize, wv_word,
)

import os

import numpy as np

from wordvane.keys import check_sentence, plain_key
from wordvane.limits import MAX_WORD_LENGTH, MAX_WORDS


cdef extern from "Python.h":
    const char *PyUnicode_AsUTF8AndSize(PyObject *text, Py_ssize_t *size)
    PyObject *PyList_GetItem(object items, Py_ssize_t index)
    bint PyUnicode_CheckExact(PyObject *item)
    bint PyLong_CheckExact(PyObject *item)

cdef enum:
    INTEGER_TAG = 0xFF
    OBJECT_TAG = 0xFE

cdef Py_ssize_t LONGEST_WORD = MAX_WORD_LENGTH

ctypedef struct Batch:
    wv_word words[WV_LEXICON_BATCH]
    unsigned char tagged[WV_LEXICON_BATCH][16]


cdef inline void put_tagged(Batch *batch, size_t at, int tag, int64_t value) noexcept nogil:
    batch.tagged[at][0] = tag
    memcpy(&batch.tagged[at][1], &value, 8)
    batch.words[at] = wv_word(<const char *>batch.tagged[at], 9)


cdef inline bint put_if_common(Batch *batch, size_t at, PyObject *key) noexcept:
    """Handles strings and 64-bit integers, without running any Python code."""
    cdef Py_ssize_t size = 0
    cdef int overflow = 0
    cdef const char *text
    if PyUnicode_CheckExact(key):
        text = PyUnicode_AsUTF8AndSize(key, &size)
        if text == NULL:
            PyErr_Clear()
        batch.words[at] = wv_word(text, size)
        return text != NULL and size <= LONGEST_WORD
    if PyLong_CheckExact(key):
        put_tagged(batch, at, INTEGER_TAG, PyLong_AsLongLongAndOverflow(<object>key, &overflow))
        return not overflow
    return False


def portable_hashes(list keys not None):
    """Numbers that are the same in every process: FNV-1a for strings and integers, and else 0."""
    hashes = np.zeros(len(keys), np.uint32)
    cdef uint32_t[::1] view = hashes
    cdef Batch batch
    cdef Py_ssize_t i
    cdef size_t at
    cdef uint32_t value
    for i in range(view.shape[0]):
        if put_if_common(&batch, 0, PyList_GetItem(keys, i)):
            value = 2166136261u
            for at in range(batch.words[0].length):
                value = (value ^ <unsigned char>batch.words[0].bytes[at]) * 16777619u
            view[i] = value ^ value >> 16
    return hashes


cdef int out_of_room() except -1 nogil:
    with gil:
        raise MemoryError(
            f"The corpus has more distinct words than fit in memory, or more than {MAX_WORDS:,}."
        )


@cython.final
cdef class Lexicon:
    """Keys numbered in order of first appearance. For one thread at a time."""

    cdef wv_lexicon *table
    cdef list objects
    cdef dict object_places

    def __cinit__(self):
        self.objects = []
        self.object_places = {}
        self.table = wv_lexicon_new(int.from_bytes(os.urandom(8)))
        if self.table == NULL:
            raise MemoryError()

    def __dealloc__(self):
        wv_lexicon_free(self.table)

    def __len__(self):
        return wv_lexicon_size(self.table)

    @property
    def nbytes(self):
        return wv_lexicon_bytes(self.table)

    cdef int encode(self, Batch *batch, size_t count, uint32_t *ids) except -1 nogil:
        return 0 if wv_lexicon_encode(self.table, batch.words, count, ids) else out_of_room()

    cdef object key(self, size_t word_id):
        if word_id >= wv_lexicon_size(self.table):
            raise IndexError(f"no word has the id {word_id}")
        cdef wv_word word = wv_lexicon_word(self.table, word_id)
        cdef unsigned char tag = word.bytes[0] if word.length else 0
        if tag < OBJECT_TAG:
            return PyUnicode_DecodeUTF8(word.bytes, word.length, NULL)
        cdef int64_t value = 0
        memcpy(&value, word.bytes + 1, 8)
        return value if tag == INTEGER_TAG else self.objects[value]

    def keys_at(self, const int64_t[:] ids):
        return [self.key(ids[i]) for i in range(ids.shape[0])]

    def find(self, list keys not None):
        """Each key's id, or -1. None unless they are all strings or 64-bit integers."""
        ids = np.empty(len(keys), np.int32)
        cdef int32_t[::1] view = ids
        cdef Batch batch
        cdef Py_ssize_t i
        if self.objects:  # one of which might equal a string
            return None
        for i in range(view.shape[0]):
            if not put_if_common(&batch, 0, PyList_GetItem(keys, i)):
                return None
            view[i] = wv_lexicon_find(self.table, batch.words[0])
        return ids

    def adopt(self, Lexicon other, size_t first):
        """The ids, here, of another lexicon's strings and integers from its id `first` on."""
        ids = np.empty(max(len(other) - <object>first, 0), np.uint32)
        cdef uint32_t[::1] view = ids
        cdef Batch batch
        cdef size_t i, count, done = 0, total = view.shape[0]
        with nogil:
            while done < total:
                count = min(total - done, <size_t>WV_LEXICON_BATCH)
                for i in range(count):
                    batch.words[i] = wv_lexicon_word(other.table, first + done + i)
                self.encode(&batch, count, &view[done])
                done += count
        return ids

    def encode_text(self, bytes text not None):
        """Tokens for the words of UTF-8 text. A word after a "\\n" starts a sentence."""
        cdef const char *start = text
        cdef size_t length = len(text)
        tokens = np.empty(length // 2 + 1, np.uint32)
        cdef uint32_t[::1] view = tokens
        cdef ptrdiff_t count
        with nogil:
            count = wv_tokenize(self.table, start, length, &view[0])
        if count < 0:
            out_of_room()
        return tokens[:count]

    def encode_integers(self, const int64_t[:, ::1] sentences):
        """Tokens for a matrix of integer keys, a sentence a row."""
        tokens = np.empty(sentences.shape[0] * sentences.shape[1], np.uint32)
        cdef uint32_t[::1] view = tokens
        if view.shape[0]:
            with nogil:
                self.encode_values(&sentences[0, 0], view.shape[0], &view[0])
            tokens[::sentences.shape[1]] |= WV_SENTENCE_START
        return tokens

    cdef int encode_values(
        self, const int64_t *values, size_t total, uint32_t *ids
    ) except -1 nogil:
        cdef Batch batch
        cdef size_t i, count, done = 0
        while done < total:
            count = min(total - done, <size_t>WV_LEXICON_BATCH)
            for i in range(count):
                put_tagged(&batch, i, INTEGER_TAG, values[done + i])
            self.encode(&batch, count, ids + done)
            done += count
        return 0

    def encode_keys(self, list keys not None):
        """The id of each key."""
        ids = np.empty(len(keys), np.uint32)
        cdef uint32_t[::1] view = ids
        if keys:
            self.encode_list(keys, view.shape[0], &view[0], 1)
        return ids

    cdef int encode_list(
        self, list keys, Py_ssize_t total, uint32_t *ids, Py_ssize_t number
    ) except -1:
        cdef Batch batch
        cdef Py_ssize_t count, done = 0
        while done < total:
            if len(keys) != total:
                raise RuntimeError(f"Sentence {number:,} changed while it was being read.")
            count = 0
            while count < min(total - done, WV_LEXICON_BATCH) and put_if_common(
                &batch, count, PyList_GetItem(keys, done + count)
            ):
                count += 1
            if count:
                self.encode(&batch, count, ids + done)
                done += count
            else:
                self.encode_uncommon(keys[done], ids + done, number)
                done += 1
        return 0

    cdef int encode_uncommon(self, token, uint32_t *word_id, Py_ssize_t number) except -1:
        cdef Batch batch
        key = plain_key(token, number)
        if not put_if_common(&batch, 0, <PyObject *>key):
            place = self.object_places.setdefault(key, len(self.objects))
            if place == len(self.objects):
                self.objects.append(key)
            put_tagged(&batch, 0, OBJECT_TAG, place)
        return self.encode(&batch, 1, word_id)


@cython.final
cdef class SentenceEncoder:
    """Iterates over arrays of tokens, of about `chunk_size` each, for an iterable of sentences."""

    cdef public Lexicon lexicon  # may be replaced between chunks
    cdef object sentences
    cdef uint32_t[::1] tokens
    cdef Py_ssize_t chunk_size, size, sentence_count
    cdef readonly Py_ssize_t empty_count

    def __init__(self, Lexicon lexicon not None, sentences, Py_ssize_t chunk_size):
        self.lexicon = lexicon
        self.sentences = iter(sentences)
        self.chunk_size = chunk_size

    def __iter__(self):
        return self

    def __next__(self):
        if self.sentences is None:
            raise StopIteration
        self.tokens = np.empty(2 * self.chunk_size, np.uint32)
        self.size = 0
        cdef Py_ssize_t last = self.sentence_count + self.chunk_size
        for sentence in self.sentences:
            self.sentence_count += 1
            self.append(sentence)
            # Even empty sentences end a chunk, so that Python gets to hear Ctrl-C.
            if self.size >= self.chunk_size or self.sentence_count == last:
                break
        else:
            self.sentences = None
        return self.tokens.base[:self.size]

    cdef int append(self, sentence) except -1:
        if type(sentence) is not list:
            sentence = check_sentence(sentence, self.sentence_count)
        cdef Py_ssize_t length = len(sentence)
        if not length:
            self.empty_count += 1
            return 0
        if self.size + length > self.tokens.shape[0]:
            self.tokens = np.resize(self.tokens.base, self.size + length)
        cdef uint32_t *ids = &self.tokens[self.size]
        cdef const int64_t[::1] values
        if type(sentence) is list:
            self.lexicon.encode_list(sentence, length, ids, self.sentence_count)
        else:
            values = sentence
            self.lexicon.encode_values(&values[0], length, ids)
        ids[0] |= WV_SENTENCE_START
        self.size += length
        return 0
