"""Overlapping a file's reads or writes with native work on its blocks."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import IO, TypeVar

from wordvane.cores import thread_count
from wordvane.formats.streams import bytes_left, read_into
from wordvane.threads import map_in_order

Block = TypeVar("Block")
Result = TypeVar("Result")

_MOST_THREADS = 8  # more would only wait for the file
_PIECE_BYTES = 1 << 22


def map_blocks(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """`map` on threads, with only a few blocks in memory. A lone block starts no thread."""
    blocks = iter(blocks)
    first_two = list(islice(blocks, 2))
    if len(first_two) < 2:
        yield from map(work, first_two)
        return
    threads = thread_count(_MOST_THREADS)
    with ThreadPoolExecutor(threads, "wordvane-file") as pool:
        yield from map_in_order(pool, work, chain(first_two, blocks), 2 * threads + 1)


def read_in_pieces(
    stream: IO[bytes], buffer: memoryview, work: Callable[[memoryview], Result]
) -> Iterator[Result]:
    """Fills `buffer`, and yields `work` on each piece in order. Past the end they are empty.

    A plain file is read on threads, which share the copying and the page faults.
    """
    starts = range(0, len(buffer), _PIECE_BYTES)
    if len(starts) < 2 or not hasattr(os, "preadv") or bytes_left(stream) is None:
        pieces = (buffer[start : start + _PIECE_BYTES] for start in starts)
        yield from (work(piece[: read_into(stream, piece)]) for piece in pieces)
        return
    descriptor, origin = stream.fileno(), stream.tell()

    def read_piece(start: int) -> Result:
        piece, filled = buffer[start : start + _PIECE_BYTES], 0
        while count := os.preadv(descriptor, [piece[filled:]], origin + start + filled):
            filled += count
        return work(piece[:filled])

    yield from map_blocks(read_piece, starts)
    stream.seek(origin + len(buffer))
