"""Finds the words of raw text and lower-cases them, in one pass over its UTF-8."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

import re
import unicodedata

WORD = re.compile(r"[^\W\d]+")

cdef enum:
    UNSEEN = 0
    SEPARATOR = 0xFF

ctypedef struct Folded:
    char bytes[4]  # the character in lower case
    uint8_t length  # or one of the two above
    uint8_t is_mark  # a combining mark, such as an accent or an Indic vowel

# Filled from Python's own Unicode tables as characters are met. Unused pages cost no memory.
cdef Folded folded[0x110000]


cdef int learn_character(uint32_t code) except -1:
    cdef bytes lower
    character = chr(code).lower()
    folded[code].is_mark = unicodedata.category(chr(code)).startswith("M")
    if folded[code].is_mark or WORD.fullmatch(character):
        lower = character.encode()
        memcpy(folded[code].bytes, <const char *>lower, min(len(lower), 4))
        folded[code].length = min(len(lower), 4)
    else:
        folded[code].length = SEPARATOR
    return 0


cdef inline const Folded *read_character(const uint8_t **cursor) except NULL:
    """The text is Python's own encoding of a string, so every sequence is whole."""
    cdef const uint8_t *at = cursor[0]
    cdef uint32_t code = at[0]
    if code < 0x80:
        cursor[0] = at + 1
    elif code < 0xE0:
        code = (code & 0x1F) << 6 | at[1] & 0x3F
        cursor[0] = at + 2
    elif code < 0xF0:
        code = (code & 0x0F) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F
        cursor[0] = at + 3
    else:
        code = (code & 0x07) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | at[3] & 0x3F
        cursor[0] = at + 4
    if folded[code].length == UNSEEN:
        learn_character(code)
    return &folded[code]


cdef Py_ssize_t write_words(
    const uint8_t *at, const uint8_t *end, double shortest, double longest, bint keep_marks,
    char *out,
) except -1:
    """`*end` is a NUL, which ends the last word."""
    cdef char *start = out
    cdef char *word
    cdef char gap = b" "
    cdef Py_ssize_t characters
    cdef const Folded *character
    while at < end:
        word, characters = out, 0
        out += 1
        while (character := read_character(&at)).length != SEPARATOR:
            if character.is_mark and not (keep_marks and characters):
                break
            memcpy(out, character.bytes, 4)
            out += character.length
            characters += 1
        if characters and shortest <= characters <= longest and word[1] != b"_":
            word[0], gap = gap, b" "
        else:
            out = word
        if (at - 1)[0] == b"\n":
            gap = b"\n"
    out[0] = gap
    return out - start + (gap == b"\n")


def plain_words(text, double shortest, double longest, bint keep_marks):
    """The text's words in lower case, but not those of other lengths or that start with "_".

    Before each is a space, or a "\\n" if a line ended since the word before. A line end after the
    last word is kept. A combining mark ends a word, unless `keep_marks` is set.
    """
    if "Σ" in text or "İ" in text:  # one's lower case depends on its place; the other's is two
        text = text.lower()
    cdef bytes source = str.encode(text, "utf-8", "surrogatepass")
    cdef const uint8_t *start = source
    # No character doubles in size, and only the first word's gap takes no character's place.
    cdef char *out = <char *>PyMem_Malloc(2 * len(source) + 8)
    if out == NULL:
        raise MemoryError()
    try:
        length = write_words(start, start + len(source), shortest, longest, keep_marks, out)
        return PyUnicode_DecodeUTF8(out, length, NULL)
    finally:
        PyMem_Free(out)
