"""Overlapping a file's reads or writes with native work on its blocks."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from wordvane.cores import thread_count
from wordvane.threads import map_in_order

Block = TypeVar("Block")
Result = TypeVar("Result")

_MOST_THREADS = 8  # more would only wait for the file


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
