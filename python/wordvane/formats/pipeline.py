"""Overlapping a file's reads or writes with native work on its blocks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from wordvane.cores import thread_count

Block = TypeVar("Block")
Result = TypeVar("Result")

_MOST_THREADS = 8  # more would only wait for the file


def map_in_order(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """`map` on threads, with only a few blocks in memory. A lone block starts no thread."""
    blocks = iter(blocks)
    first_two = list(islice(blocks, 2))
    if len(first_two) < 2:
        yield from map(work, first_two)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = thread_count(_MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for block in chain(first_two, blocks):
            pending.append(pool.submit(work, block))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
