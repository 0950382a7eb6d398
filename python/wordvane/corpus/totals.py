"""Adds up the tables of many segments or shards exactly, without holding all their words.

Words are dealt into parts by a hash. Each part is added up alone, and keeps only the words that
the vocabulary could want.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._native.lexicon import Lexicon, portable_hashes
from wordvane.corpus.builder import with_room
from wordvane.corpus.encoded import EncodedCorpus, ReadOptions
from wordvane.corpus.spool import Spool
from wordvane.corpus.word_counts import Indices, ShelfBuilder, WordCounts
from wordvane.formats.pages import release_pages

Sieve = Callable[[WordCounts], NDArray[np.bool_]]

_BYTES_PER_WORD = 250  # while a part is added up
_MIN_PART_WORDS = 1 << 18


class Share(NamedTuple):
    """Some words, each with a count and a rank that goes by first appearance."""

    keys: list[Any]
    counts: NDArray[np.int64]
    ranks: NDArray[np.int64]
    left_out: int = 0


def part_count(listed_words: int, memory: int) -> int:
    return 1 + listed_words // max(memory // _BYTES_PER_WORD, _MIN_PART_WORDS)


def deal(corpus: EncodedCorpus, parts: int, first_rank: int = 0) -> Iterator[list[Share]]:
    """For each page of the corpus's tables, a share for each part."""
    for segment in corpus.segments:
        for keys, counts in segment.words.pages():
            owners = portable_hashes(keys) % parts
            order = np.argsort(owners, kind="stable")
            groups = np.split(order, np.searchsorted(owners[order], np.arange(1, parts)))
            yield [Share([keys[i] for i in g.tolist()], counts[g], first_rank + g) for g in groups]
            first_rank += len(keys)


def add_up(shares: Iterable[Share], sieve: Sieve | None) -> Share:
    """The totals of one part, whose shares come in order of rank."""
    lexicon, counts, ranks = Lexicon(), np.zeros(0, np.int64), [np.zeros(0, np.int64)]
    for share in shares:
        known = len(lexicon)
        ids = lexicon.encode_keys(share.keys)
        counts = with_room(counts, len(lexicon))
        counts[ids] += share.counts
        ranks.append(share.ranks[ids >= known])
    words = WordCounts(counts[: len(lexicon)], lexicon.keys_at)
    kept = np.flatnonzero(sieve(words)) if sieve else np.arange(len(lexicon))
    left_out = len(lexicon) - len(kept)
    return Share(words.keys_at(kept), counts[kept], np.concatenate(ranks)[kept], left_out)


def in_order(totals: Iterable[Share]) -> WordCounts:
    """The parts' totals as one table."""
    keys, counts, ranks, left_out = zip(*totals, strict=True)
    order = np.argsort(np.concatenate(ranks))
    listed = WordCounts.of_lists([key for part in keys for key in part], np.concatenate(counts))
    return WordCounts(listed.counts[order], lambda at: listed.keys_at(order[at]), sum(left_out))


def total_counts(corpus: EncodedCorpus, sieve: Sieve | None, options: ReadOptions) -> WordCounts:
    """On this machine, with the shares waiting in temporary files."""
    parts = part_count(corpus.listed_words, options.memory)
    with ShelfBuilder(0, options.folder) as builder, Spool(np.int64, 0, options.folder) as spool:

        def put(share: Share) -> tuple[int, int]:
            spool.append(share.ranks)
            return builder.put(WordCounts.of_lists(share.keys, share.counts))

        places: Indices = np.array([list(map(put, shares)) for shares in deal(corpus, parts)])
        shelf, ranks = builder.finish(), spool.finish()

    def shares_of(part: int) -> Iterator[Share]:
        for first, end in places[:, part]:
            for keys, counts in shelf.table(first, end).pages():
                yield Share(keys, counts, ranks[first:end])
                release_pages(ranks[first:end])

    return in_order(add_up(shares_of(part), sieve) for part in range(parts))
