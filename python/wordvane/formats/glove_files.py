"""Stanford GloVe's vocab.txt and co-occurrence files.

A co-occurrence file is a run of records: two int32 line numbers of vocab.txt, and a float64.
"""

import io
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.streams import PathOrHandle, name_of, open_for_reading, read_into
from wordvane.formats.vector_reader import ReadOptions, read_counts

RECORD = np.dtype([("row", "<i4"), ("column", "<i4"), ("count", "<f8")])

_BLOCK_RECORDS = 1 << 18
_MAX_WORD_BYTES = 1000  # Stanford's programs cut a longer word in two


def vocabulary_text(keys: Sequence[Any], counts: NDArray[np.int64]) -> bytes:
    """Refuses keys that Stanford's programs would misread."""
    words = [str(key).encode() for key in keys]
    seen: set[bytes] = set()
    for key, word in zip(keys, words, strict=True):
        if word.split() != [word] or b"\0" in word or len(word) > _MAX_WORD_BYTES or word in seen:
            raise ValueError(
                f"Cannot write the key {key!r}: vocab.txt holds distinct words of up to "
                f"{_MAX_WORD_BYTES:,} bytes, with no white space. Nothing was written. Rename it."
            )
        seen.add(word)
    return b"".join(b"%s %d\n" % line for line in zip(words, counts.tolist(), strict=True))


def read_vocabulary(source: PathOrHandle, encoding: str) -> tuple[list[str], NDArray[np.int64]]:
    """The words in order, and their counts."""
    with open_for_reading(source) as stream:
        text = io.BytesIO(stream.read())
    text.name = name_of(source)
    counts = read_counts(text, ReadOptions(encoding=encoding))
    lines = sum(bool(line.strip()) for line in text.getvalue().splitlines())
    if lines != len(counts) or not lines:
        raise ValueError(
            f"{text.name} has {lines:,} lines and {len(counts):,} distinct words. Co-occurrences "
            "refer to words by line, so pass the very file that they were counted with."
        )
    return list(counts), np.fromiter(counts.values(), np.int64)


def write_cells(stream: IO[bytes], matrix: Any) -> None:
    """Writes a CSR matrix's cells that are above 0, row by row."""
    for start in range(0, matrix.nnz, _BLOCK_RECORDS):
        stop = min(start + _BLOCK_RECORDS, matrix.nnz)
        first, last = np.searchsorted(matrix.indptr, [start, stop - 1], "right")
        lengths = np.diff(matrix.indptr[first - 1 : last + 1].clip(start, stop))
        records = np.empty(stop - start, RECORD)
        records["row"] = np.repeat(np.arange(first, last + 1), lengths)
        records["column"] = matrix.indices[start:stop] + 1
        records["count"] = counts = matrix.data[start:stop]
        stream.write((records if counts.all() else records[counts > 0]).data)


def read_cells(source: PathOrHandle, word_count: int) -> Any:
    """The file's cells as a COO matrix, in whatever order they come."""
    from scipy.sparse import coo_array

    fields = {name: bytearray() for name in ("count", "row", "column")}
    block = np.empty(_BLOCK_RECORDS, RECORD)
    with open_for_reading(source) as stream:
        while size := read_into(stream, block.view(np.uint8).data):
            records = block[: size // RECORD.itemsize]
            _check_records(records, size, name_of(source), word_count)
            records["row"] -= 1
            records["column"] -= 1
            for name, values in fields.items():
                values.extend(np.ascontiguousarray(records[name]).data)
    counts, rows, columns = (np.frombuffer(data, RECORD[name]) for name, data in fields.items())
    return coo_array((counts, (rows, columns)), (word_count, word_count))


def _check_records(records: NDArray[Any], size: int, name: str, word_count: int) -> None:
    if size != records.nbytes:
        raise ValueError(
            f"{name} ends in the middle of a {RECORD.itemsize}-byte record. It has been cut short, "
            "or is not the output of Stanford's cooccur or shuffle."
        )
    for numbers in (records["row"], records["column"]):
        if len(wrong := numbers[(numbers < 1) | (numbers > word_count)]):
            raise ValueError(
                f"{name} refers to word number {wrong[0]:,}, but the vocabulary has words 1 to "
                f"{word_count:,}. Pass cooccur's output with the vocab.txt that it was given."
            )
