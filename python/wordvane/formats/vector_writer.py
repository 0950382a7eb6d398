"""Writing word2vec text and binary files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native import vector_rows
from wordvane.formats import vector_lines
from wordvane.formats.atomic import atomic_write
from wordvane.formats.pipeline import map_blocks
from wordvane.formats.streams import PathOrHandle
from wordvane.limits import MAX_WORD_LENGTH

_BLOCK_VALUES = 1 << 17
_UNFIT_FOR_TEXT = re.compile(r"\n|\A[ \t]|[ \t][\r\v\f]*\Z")
_UNFIT_FOR_BINARY = re.compile(r" |\A\n")


@dataclass(frozen=True)
class WriteOptions:
    """The arguments of `save_word2vec_format`."""

    binary: bool = False
    total_vec: int | None = None
    write_header: bool = True
    append: bool = False


def write_vectors(
    target: PathOrHandle,
    words: Sequence[str],
    vectors: NDArray[Any],
    order: NDArray[np.intp],
    options: WriteOptions,
    vocabulary: tuple[PathOrHandle, Sequence[Any]] | None = None,
) -> None:
    """Writes `words[i]` with `vectors[order[i]]`, and to a vocabulary file with its count."""
    _check_words(words, options, as_text=not options.binary or vocabulary is not None)
    keys = [word.encode() for word in words]
    with ExitStack() as files:
        if vocabulary is not None:
            listing = files.enter_context(atomic_write(vocabulary[0], options.append))
            lines = (f"{word} {count}\n" for word, count in zip(words, vocabulary[1], strict=True))
            listing.write("".join(lines).encode())
            listing.flush()
        stream = files.enter_context(atomic_write(target, options.append))
        if options.write_header:
            count = len(keys) if options.total_vec is None else options.total_vec
            stream.write(f"{count} {vectors.shape[1]}\n".encode())
        for block in _blocks(keys, vectors, order, options.binary):
            stream.write(block)


def _blocks(
    keys: list[bytes], vectors: NDArray[Any], order: NDArray[np.intp], binary: bool
) -> Iterator[bytes | memoryview]:
    step = max(1, _BLOCK_VALUES // max(1, vectors.shape[1]))

    def format_block(start: int) -> bytes | memoryview:
        names, rows = keys[start : start + step], vectors[order[start : start + step]]
        if rows.itemsize > 4 and not binary:  # float64 keeps all its digits
            values = (" ".join(map(repr, row)).encode() for row in rows.astype(float).tolist())
            return b"".join(b"%s %s\n" % pair for pair in zip(names, values, strict=True))
        floats = np.ascontiguousarray(rows, "<f4" if binary else np.float32).view(np.float32)
        return vector_rows.format_rows(names, floats, binary)

    return map_blocks(format_block, range(0, len(keys), step))


def _check_words(words: Sequence[str], options: WriteOptions, as_text: bool) -> None:
    """Refuses keys that would not read back as they are."""
    spaced = [word for word in words if " " in word or not word.isprintable()]
    if options.binary:
        _refuse(filter(_UNFIT_FOR_BINARY.search, spaced), "a binary file ends a key at a space")
    if as_text:
        cause = "a line of text cannot hold a newline, or blanks around its key"
        _refuse(filter(_UNFIT_FOR_TEXT.search, spaced), cause)
    if not options.binary and (not options.write_header or vector_lines.end_in_values(words)):
        numbered = (word for word in spaced if vector_lines.trailing_numbers(word.encode()))
        _refuse(numbered, "its last part would be read as one of the values")
    if not options.write_header and "" in words:
        _refuse(iter([""]), "without a header, its first value would be read as the key")
    if max(map(len, words), default=0) > MAX_WORD_LENGTH:
        _refuse(iter([max(words, key=len)]), f"the limit is {MAX_WORD_LENGTH:,} characters")
    if len(set(words)) < len(words):
        _refuse(iter(Counter(words).most_common(1)[0]), "another key has the same text")


def _refuse(words: Iterator[Any], cause: str) -> None:
    for word in words:
        raise ValueError(
            f"Cannot write the key {word[:80]!r}: {cause}. Nothing was written. Rename the key, "
            "or use save(), which keeps any key."
        )
