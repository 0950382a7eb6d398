"""Encodes blocks of a corpus in parallel, into the very ids that one thread would give.

Each reader tokenises and counts with a lexicon of its own. A word's first block is also where it
is new to that block's reader, so adopting the readers' new words in block order keeps the order of
first appearance. That is the only step that is not spread over the threads.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import cycle, starmap
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane._native.lexicon import Lexicon
from wordvane._native.tokens import count_ids, renumber
from wordvane.corpus.builder import CorpusBuilder, with_room
from wordvane.corpus.encoded import Tokens
from wordvane.threads import map_in_order, result_of

Block = TypeVar("Block")
Unnumbered = tuple[Tokens, NDArray[np.uint32]]  # a reader's tokens, and their ids in the corpus


class _Reader:
    def __init__(self) -> None:
        self._lexicon, self._counts = Lexicon(), np.zeros(0, np.int64)
        self._shared_ids, self._shared_count = np.zeros(0, np.uint32), 0

    def encode(self, encode_block: Callable[[Lexicon, Block], Tokens], block: Block) -> Tokens:
        tokens = encode_block(self._lexicon, block)
        self._counts = with_room(self._counts, len(self._lexicon))
        count_ids(tokens, self._counts)
        return tokens

    def share_words(self, shared: Lexicon) -> NDArray[np.uint32]:
        first, self._shared_count = self._shared_count, len(self._lexicon)
        self._shared_ids = with_room(self._shared_ids, self._shared_count)
        self._shared_ids[first : self._shared_count] = shared.adopt(self._lexicon, first)
        return self._shared_ids

    def share_counts(self, builder: CorpusBuilder) -> None:
        words = slice(self._shared_count)
        builder.add_counts(self._shared_ids[words], self._counts[words])


def encode_blocks(
    builder: CorpusBuilder,
    blocks: Iterable[Block],
    encode_block: Callable[[Lexicon, Block], Tokens],
    threads: int,
) -> None:
    if builder.readers == 1:
        for block in blocks:
            builder.append(encode_block(builder.lexicon, block))
        return
    readers = [_Reader() for _ in range(builder.readers)]

    def read(pool: Executor) -> Iterator[Unnumbered]:
        busy: deque[tuple[_Reader, Future[Tokens]]] = deque()
        for reader, block in zip(cycle(readers), blocks):
            done = [finish(*busy.popleft())] if len(busy) == len(readers) else []
            busy.append((reader, pool.submit(reader.encode, encode_block, block)))
            yield from done
        yield from starmap(finish, busy)

    def finish(reader: _Reader, tokens: Future[Tokens]) -> Unnumbered:
        return result_of(tokens), reader.share_words(builder.lexicon)

    with ThreadPoolExecutor(min(threads, len(readers) + 1), "wordvane-read") as pool:
        for tokens in map_in_order(pool, _renumbered, read(pool), 2 * len(readers)):
            builder.append_uncounted(tokens)
    for reader in readers:
        reader.share_counts(builder)


def _renumbered(unnumbered: Unnumbered) -> Tokens:
    renumber(*unnumbered)
    return unnumbered[0]
