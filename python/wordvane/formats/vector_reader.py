"""Reading word2vec text and binary files, GloVe text and fastText .vec."""

import codecs
import re
import warnings
from collections.abc import Container, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane._native import vector_rows
from wordvane.formats import vector_lines
from wordvane.formats.pipeline import map_blocks
from wordvane.formats.streams import PathOrHandle, bytes_left, name_of, open_for_reading, read_into
from wordvane.limits import MAX_VECTOR_SIZE, MAX_WORD_LENGTH, MAX_WORDS

BLOCK_BYTES = 1 << 20
_MAX_ROW_BYTES = 4 * MAX_WORD_LENGTH + 64 * MAX_VECTOR_SIZE
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
_OTHER_FORMATS = {
    rb"\xff\xfe|\xfe\xff": "is UTF-16. Save it as UTF-8",
    rb'.{8}\{"__metadata__|\x80[\x02-\x05]': "is a saved model. Open it with load()",
    rb"\xba\x16\x4f\x2f": "is a fastText model. Use the .vec file that comes with it",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ": "is compressed. Give it its extension: .gz, .bz2 or .xz",
    rb"PK\x03\x04": "is a zip archive. Unpack it first",
}

_Rows = tuple[list[bytes], NDArray[Any]]


class VectorFileError(ValueError):
    """A vector file is malformed, or is not in the format that was asked for."""


class TruncatedFileError(VectorFileError, EOFError):
    """A vector file has fewer rows than its header says."""


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `load_word2vec_format`."""

    binary: bool = False
    encoding: str = "utf8"
    unicode_errors: str = "strict"
    limit: int | None = None
    datatype: DTypeLike = np.float32
    no_header: bool = False


def read_vectors(
    source: PathOrHandle, options: ReadOptions, wanted: Container[str] | None = None
) -> tuple[list[str], NDArray[Any]]:
    """The keys and vectors in a file, or only the `wanted` ones. A key may be repeated."""
    if np.dtype(options.datatype).kind != "f":
        raise ValueError(f"datatype must be a float type, not {np.dtype(options.datatype)}.")
    with open_for_reading(source) as stream:
        reader = _Reader(stream, name_of(source), options)
        keys: list[str] = []
        vectors = np.empty(
            (reader.likely_rows if wanted is None else 0, reader.dim), options.datatype
        )
        for new_keys, rows in reader.blocks():
            if wanted is not None:
                picks = [i for i, key in enumerate(new_keys) if key in wanted]
                new_keys, rows = [new_keys[i] for i in picks], rows[picks]
            keys += new_keys
            if len(keys) > len(vectors):
                vectors.resize((len(keys) + len(keys) // 8, reader.dim), refcheck=False)
            _store(rows, vectors[len(keys) - len(rows) : len(keys)], reader.name)
    vectors.resize((len(keys), reader.dim), refcheck=False)
    if not options.binary and vector_lines.end_in_values(keys):
        raise VectorFileError(
            f"The rows of {reader.name} have more than the {reader.dim} values that its header "
            "says. Correct the header."
        )
    return keys, vectors


def _store(rows: NDArray[Any], target: NDArray[Any], name: str) -> None:
    try:
        with np.errstate(over="raise", invalid="ignore"):
            target[:] = rows
    except FloatingPointError:
        raise VectorFileError(
            f"{name} has a value too large for {target.dtype}. Pass a wider datatype=."
        ) from None


def drop_repeats(
    keys: list[str], vectors: NDArray[Any], name: str
) -> tuple[list[str], NDArray[Any]]:
    """Keeps the first row of each key, with a warning if there were others."""
    if len(set(keys)) == len(keys):
        return keys, vectors
    first_rows: dict[str, int] = {}
    repeats = [key for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
    warnings.warn(
        f"{name} repeats {len(repeats):,} of its keys, such as {repeats[0]!r}. "
        "The first row of each is kept.",
        stacklevel=3,
    )
    rows = list(first_rows.values())
    for start in range(0, len(rows), 1024):  # in place: rows only move up
        block = rows[start : start + 1024]
        vectors[start : start + len(block)] = vectors[block]
    return list(first_rows), vectors[: len(rows)]


def read_counts(source: PathOrHandle, options: ReadOptions) -> dict[str, int]:
    """The "key count" lines of a vocabulary file."""
    with open_for_reading(source) as stream:
        data = stream.read().removeprefix(codecs.BOM_UTF8)
    counts: dict[str, int] = {}
    for number, line in enumerate(data.split(b"\n" if b"\n" in data else b"\r"), 1):
        if not line.strip():
            continue
        place = f"line {number:,} of {name_of(source)}"
        key, _, count = line.rstrip().replace(b"\t", b" ").rpartition(b" ")
        if not (count.isdigit() and len(count) < 19):
            shown = vector_lines.shown(line)
            raise VectorFileError(f"Expected a key and a count in {place}, not {shown}.")
        counts.setdefault(_decode(line[: len(key)].strip(b" \t"), options, place), int(count))
    return counts


def _decode(key: bytes, options: ReadOptions, place: str) -> str:
    try:
        return key.decode(options.encoding, options.unicode_errors)
    except UnicodeDecodeError as error:
        error.reason += (
            f", in the key in {place}. Pass the file's encoding=, or unicode_errors='replace' if "
            "its words were cut short"
        )
        raise


class _Reader:
    """A file's header, and then its rows in blocks."""

    def __init__(self, stream: IO[bytes], name: str, options: ReadOptions) -> None:
        self.stream, self.name, self.options = stream, name, options
        self.rows_read = 0
        self.unended_line = b""  # what follows the last newline, once the end has been read
        size = bytes_left(stream)
        start = self._read_start()
        header = None if options.no_header else _HEADER.match(start)
        self.unread = start[header.end() :] if header else start
        self.has_binary_start = vector_lines.looks_binary(self.unread[:4096])
        self.lines_read = header[0].count(b"\n") if header else 0
        self.count = int(header[1]) if header else None
        self.dim = int(header[2]) if header else self._infer_dim()
        self._check_header()
        # The header is believed only as far as the bytes present bear it out.
        most_rows = (size or 0) // ((4 if options.binary else 2) * self.dim + 1)
        self.likely_rows = min(self.count or 0, options.limit or MAX_WORDS, most_rows)

    def _read_start(self) -> bytes:
        start = b""
        while len(start) < _MAX_ROW_BYTES and start.count(b"\n") < 3:
            if not (more := self.stream.read(max(1 << 16, len(start)))):
                break
            start += more
        for pattern, verdict in _OTHER_FORMATS.items():
            if re.match(pattern, start, re.S):
                raise VectorFileError(f"{self.name} {verdict}.")
        self.ends_lines_with_cr = not self.options.binary and b"\n" not in start
        start = start.removeprefix(codecs.BOM_UTF8)
        return start.replace(b"\r", b"\n") if self.ends_lines_with_cr else start

    def _first_lines(self) -> list[bytes]:
        return [line for line in self.unread.split(b"\n", 50)[:50] if line.strip()]

    def _infer_dim(self) -> int:
        lines = self._first_lines()
        if not lines:
            raise TruncatedFileError(f"{self.name} is empty.")
        dim = vector_lines.usual_width(lines)
        if self.options.binary and not dim:
            raise VectorFileError(
                f'A binary file must start with the line "rows dimensions", and {self.name} '
                + ("is read with no_header=True." if self.options.no_header else "does not.")
            )
        if not dim:
            raise VectorFileError(
                f'{self.name} is not a vector file. Expected "rows dimensions", or a key and its '
                f"values with spaces between, but it starts with {vector_lines.shown(lines[0])}."
            )
        return dim

    def _check_header(self) -> None:
        if not 1 <= self.dim <= MAX_VECTOR_SIZE or (self.count or 0) > MAX_WORDS:
            raise VectorFileError(
                f"{self.name} has {self.count or 'its'} rows of {self.dim:,} values. The limits "
                f"are {MAX_WORDS:,} rows, and 1 to {MAX_VECTOR_SIZE:,} values."
            )
        if self.options.binary and (self.count is None or self._looks_like_text()):
            raise VectorFileError(f"{self.name} is a text file. Pass binary=False.")

    def _looks_like_text(self) -> bool:
        lines = self._first_lines()
        if not lines or self.has_binary_start:
            return False
        return vector_lines.usual_width(lines) >= min(self.dim, 4)

    def blocks(self) -> Iterator[tuple[list[str], NDArray[Any]]]:
        """Every row up to the limit. At the end of the file, checks the header's count."""
        limit = self.options.limit or MAX_WORDS
        if self.count is not None and limit > self.count:
            limit = MAX_WORDS
        with closing(self._binary_rows() if self.options.binary else self._text_rows()) as blocks:
            for keys, vectors in blocks:
                keys = keys[: limit - self.rows_read]
                yield self._decoded(keys), vectors[: len(keys)]
                self.rows_read += len(keys)
                if self.rows_read == limit:
                    return
        if self.count is not None and self.rows_read != self.count:
            raise self._wrong_count()

    def _wrong_count(self) -> VectorFileError:
        facts = f"The header of {self.name} says {self.count:,} rows, but it has {self.rows_read:,}"
        if self.rows_read < (self.count or 0):
            return TruncatedFileError(f"{facts}. It is cut short, or the header needs correcting.")
        return VectorFileError(f"{facts}. Correct the header.")

    def _decoded(self, keys: list[bytes]) -> list[str]:
        encoding, errors = self.options.encoding, self.options.unicode_errors
        try:
            words = [key.decode(encoding, errors) for key in keys]
        except UnicodeDecodeError:
            rows = enumerate(keys, self.rows_read + 1)
            words = [_decode(key, self.options, f"row {n:,} of {self.name}") for n, key in rows]
        if max(map(len, words), default=0) > MAX_WORD_LENGTH:
            raise self._too_long()
        return words

    def _too_long(self) -> VectorFileError:
        return VectorFileError(
            f"A row of {self.name} is too long. The limits are {MAX_WORD_LENGTH:,} characters in a "
            f"key, and {MAX_VECTOR_SIZE:,} values."
        )

    def _refill(self, spare: int = 0) -> tuple[memoryview, int, bool]:
        """A buffer of `unread` and the next bytes, how full it is, and whether the file ended."""
        kept = len(self.unread)
        if kept > 2 * _MAX_ROW_BYTES:
            raise self._too_long()
        wanted = max(BLOCK_BYTES, kept)
        buffer = np.empty(kept + wanted + spare, np.uint8).data
        buffer[:kept] = self.unread
        added = read_into(self.stream, buffer[kept : kept + wanted])
        return buffer, kept + added, added < wanted

    def _binary_rows(self) -> Generator[_Rows, None, None]:
        is_last = False
        while not is_last:
            buffer, size, is_last = self._refill()
            keys, vectors, used = vector_rows.parse_binary(buffer[:size], self.dim)
            self.unread = bytes(buffer[used:size])
            yield keys, vectors
        if self.unread.strip() and self.rows_read == self.count:
            raise VectorFileError(
                f"{self.name} has {len(self.unread):,} bytes after its {self.count:,} rows of "
                f"{self.dim:,} values. Check the header."
            )

    def _line_blocks(self) -> Iterator[memoryview]:
        is_last = False
        while not is_last:
            buffer, size, is_last = self._refill(1 + vector_rows.PADDING)
            if self.ends_lines_with_cr:
                buffer[:size] = bytes(buffer[:size]).replace(b"\r", b"\n")
            if is_last:
                self.unended_line = bytes(buffer[_after_last_newline(buffer[:size]) : size])
                buffer[size] = ord("\n")
                size += 1
            end = _after_last_newline(buffer[:size])
            self.unread = bytes(buffer[end:size])
            if end:
                yield buffer[: end + vector_rows.PADDING]

    def _text_rows(self) -> Generator[_Rows, None, None]:
        is_wide = np.dtype(self.options.datatype).itemsize > 4  # the native parser gives float32
        parse = partial(_leave_unparsed if is_wide else vector_rows.parse_text, dim=self.dim)
        for keys, vectors, others in map_blocks(parse, self._line_blocks()):
            done = 0
            for position, line in others:
                if position > done:
                    yield keys[done:position], vectors[done:position]
                self.lines_read += position - done + 1
                done = position
                if line.strip():
                    yield self._unusual_row(line)
            yield keys[done:], vectors[done:]
            self.lines_read += len(keys) - done

    def _unusual_row(self, line: bytes) -> _Rows:
        try:
            key, values = vector_lines.split_row(line, self.dim)
        except ValueError as error:
            raise self._bad_line(line, str(error)) from None
        return [key], np.array([values])

    def _bad_line(self, line: bytes, cause: str) -> VectorFileError:
        message = f"Line {self.lines_read:,} of {self.name}: {cause}."
        if self.options.no_header and _HEADER.match(line):
            return VectorFileError(f"{message} It looks like a header; drop no_header=True.")
        if not self.rows_read and (self.has_binary_start or not line.isascii()):
            return VectorFileError(f"{message} If this is a binary file, pass binary=True.")
        if self.rows_read < (self.count or 0) and line == self.unended_line:
            return self._wrong_count()
        return VectorFileError(f"{message} It starts with {vector_lines.shown(line)}.")


def _after_last_newline(data: memoryview) -> int:
    for start in (max(0, len(data) - (1 << 14)), 0):
        if (found := bytes(data[start:]).rfind(b"\n")) >= 0:
            return start + found + 1
    return 0


def _leave_unparsed(block: memoryview, dim: int) -> Any:
    lines = bytes(block[: -1 - vector_rows.PADDING]).split(b"\n")
    return [], np.empty((0, dim)), [(0, line) for line in lines]
