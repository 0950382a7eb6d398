"""Reads a text file as blocks that hold whole words, however long its lines are."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import IO, Any

import numpy as np

from wordvane.formats.streams import DECOMPRESSION_ERRORS, name_of, open_for_reading
from wordvane.limits import MAX_WORD_LENGTH

Source = str | os.PathLike[str] | IO[Any]

BLOCK_SIZE = 1 << 19
_PIECES_PER_BLOCK = 8  # decoding whole blocks leaves holes in the heap, hundreds of MB of them
_USUAL_TAIL = 100  # bytes at a block's end that hold two words


def read_blocks(source: Source, encoding: str, line_limit: int | None = None) -> Iterator[bytes]:
    """The text as UTF-8, with "\\n" for every line end and one before the first line.

    Each block ends with a word, so the white space before a word is always in that word's block.
    """
    name = name_of(source)
    with _open(source) as stream:
        pieces = _as_utf8(_read(stream, name), encoding, name)
        if line_limit is not None:
            pieces = _first_lines(pieces, line_limit)
        yield from _cut_after_words(pieces, name)


def to_text(block: bytes) -> str:
    return block.decode("utf-8", "surrogatepass")


def to_block(text: str) -> bytes:
    """A file that was opened as text may give lone surrogates."""
    return text.encode("utf-8", "surrogatepass")


def _open(source: Source) -> AbstractContextManager[IO[Any]]:
    if isinstance(source, str | os.PathLike):
        return open_for_reading(source)
    if source.seekable():
        source.seek(0)
    return nullcontext(source)


def _read(stream: IO[Any], name: str) -> Iterator[str | bytes]:
    """Ends with an empty piece."""
    try:
        while data := stream.read(-(-BLOCK_SIZE // _PIECES_PER_BLOCK)):
            yield data
    except (OSError, *DECOMPRESSION_ERRORS) as error:
        raise OSError(f"Cannot read {name}, which may be damaged or cut short: {error}") from error
    yield data


def _as_utf8(pieces: Iterable[str | bytes], encoding: str, name: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    is_utf8, lines_read, at_start = codecs.lookup(encoding).name == "utf-8", 0, True
    for data in pieces:
        unfinished = decoder.getstate()[0]  # the start of a character
        try:
            text = data if isinstance(data, str) else decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line = lines_read + error.object.count(b"\n", 0, error.start) + 1
            raise _wrong_encoding(name, line, encoding) from error
        if isinstance(data, bytes):
            lines_read += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        has_returns = "\r" in text or line_ends.getstate()[1]
        if is_utf8 and isinstance(data, bytes) and not at_start and not has_returns:
            yield (unfinished + data).removesuffix(decoder.getstate()[0])  # encoding is slow
            continue
        if at_start and text:
            text, at_start = text.removeprefix("\ufeff"), False
            if text.count("\0") > max(1, len(text) / 16):  # UTF-16 can pass as UTF-8
                raise _wrong_encoding(name, 1, encoding)
        yield to_block(line_ends.decode(text, final=not data) if has_returns else text)


def _wrong_encoding(name: str, line: int, encoding: str) -> UnicodeError:
    return UnicodeError(
        f"{name}, line {line:,}, is not {encoding} text. Name the file's encoding, "
        'as in encoding="latin-1" or encoding="utf-16". '
        "A compressed file needs its extension, such as .gz."
    )


def _first_lines(pieces: Iterable[bytes], limit: int) -> Iterator[bytes]:
    for piece in pieces:
        line_ends = piece.count(b"\n")
        if line_ends >= limit:
            yield b"\n".join(piece.split(b"\n")[:limit])
            return
        limit -= line_ends
        yield piece


def _cut_after_words(pieces: Iterator[bytes], name: str) -> Iterator[bytes]:
    pending = "\n"
    while batch := list(islice(pieces, _PIECES_PER_BLOCK)):
        block = b"".join([to_block(pending), *batch])
        if len(block) > MAX_WORD_LENGTH:
            _check_first_word(to_text(block), name)
        pending = _last_word(block)  # which may go on in the next piece
        if block := block.removesuffix(to_block(pending)):
            yield block
        pending = _shorten_spaces(pending)
    if not pending.isspace():
        yield to_block(pending)


def _last_word(block: bytes) -> str:
    """With the white space on both sides of it."""
    for start in (block.rfind(b" ", 0, -_USUAL_TAIL), 0):
        tail = to_text(block[max(start, 0) :])
        if len(parts := tail.rsplit(None, 1)) == 2:
            return tail[len(parts[0]) :]
    return tail


def _shorten_spaces(text: str) -> str:
    """Cuts the white space around at most one word down to a character a side."""
    word = text.strip()
    before, _, after = text.partition(word) if word else (text, "", "")
    return _one_space(before) + word + _one_space(after)


def _one_space(spaces: str) -> str:
    return "\n" if "\n" in spaces else spaces[:1]


def _check_first_word(text: str, name: str) -> None:
    """Blocks are shorter than the limit, so only a word carried between them can pass it."""
    if len(word := "".join(text.split(None, 1)[:1])) > MAX_WORD_LENGTH:
        raise ValueError(
            f"{name} has a word of over {MAX_WORD_LENGTH:,} characters, starting {word[:20]!r}. "
            "A corpus is text with white space between its words."
        )
