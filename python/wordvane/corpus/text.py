"""Reads a text file as blocks that hold whole words, however long its lines are."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any

import numpy as np

from wordvane.formats.streams import DECOMPRESSION_ERRORS, name_of, open_for_reading
from wordvane.limits import MAX_WORD_LENGTH

Source = str | os.PathLike[str] | IO[Any]

BLOCK_SIZE = 1 << 19


def read_blocks(source: Source, encoding: str, line_limit: int | None = None) -> Iterator[str]:
    """The text with "\\n" for every line end and one before the first line.

    Each block ends with a word, so the white space before a word is always in that word's block.
    """
    name = name_of(source)
    with _open(source) as stream:
        pieces = _decode(_read(stream, name), encoding, name)
        if line_limit is not None:
            pieces = _first_lines(pieces, line_limit)
        yield from _cut_after_words(pieces, name)


def _open(source: Source) -> AbstractContextManager[IO[Any]]:
    if isinstance(source, str | os.PathLike):
        return open_for_reading(source)
    if source.seekable():
        source.seek(0)
    return nullcontext(source)


def _read(stream: IO[Any], name: str) -> Iterator[str | bytes]:
    """Ends with an empty piece."""
    try:
        while data := stream.read(BLOCK_SIZE):
            yield data
    except (OSError, *DECOMPRESSION_ERRORS) as error:
        raise OSError(f"Cannot read {name}, which may be damaged or cut short: {error}") from error
    yield data


def _decode(pieces: Iterable[str | bytes], encoding: str, name: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    lines_read, at_start = 0, True
    for data in pieces:
        try:
            text = data if isinstance(data, str) else decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line = lines_read + error.object.count(b"\n", 0, error.start) + 1
            raise _wrong_encoding(name, line, encoding) from error
        if at_start and text:
            text, at_start = text.removeprefix("\ufeff"), False
            if text.count("\0") > max(1, len(text) / 16):  # UTF-16 can pass as UTF-8
                raise _wrong_encoding(name, 1, encoding)
        if isinstance(data, bytes):
            lines_read += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        has_returns = "\r" in text or line_ends.getstate()[1]  # translating is slow
        yield line_ends.decode(text, final=not data) if has_returns else text


def _wrong_encoding(name: str, line: int, encoding: str) -> UnicodeError:
    return UnicodeError(
        f"{name}, line {line:,}, is not {encoding} text. Name the file's encoding, "
        'as in encoding="latin-1" or encoding="utf-16". '
        "A compressed file needs its extension, such as .gz."
    )


def _first_lines(pieces: Iterable[str], limit: int) -> Iterator[str]:
    for text in pieces:
        line_ends = text.count("\n")
        if line_ends >= limit:
            yield "\n".join(text.split("\n")[:limit])
            return
        limit -= line_ends
        yield text


def _cut_after_words(pieces: Iterable[str], name: str) -> Iterator[str]:
    pending = "\n"
    for text in pieces:
        pending += text
        parts = pending.rsplit(None, 1)
        if len(parts) == 2:  # the last word may go on in the next piece
            _check_first_word(parts[0], name)
            yield parts[0]
            pending = pending[len(parts[0]) :]
        pending = _shorten_spaces(pending)
        _check_first_word(pending, name)
    if not pending.isspace():
        yield pending


def _shorten_spaces(text: str) -> str:
    """Cuts the white space around at most one word down to a character a side."""
    word = text.strip()
    before, _, after = text.partition(word) if word else (text, "", "")
    return _one_space(before) + word + _one_space(after)


def _one_space(spaces: str) -> str:
    return "\n" if "\n" in spaces else spaces[:1]


def _check_first_word(text: str, name: str) -> None:
    """Pieces are shorter than the limit, so only a word carried between them can pass it."""
    if len(text) > MAX_WORD_LENGTH and len(word := text.split(None, 1)[0]) > MAX_WORD_LENGTH:
        raise ValueError(
            f"{name} has a word of over {MAX_WORD_LENGTH:,} characters, starting {word[:20]!r}. "
            "A corpus is text with white space between its words."
        )
