"""A corpus for a cluster: shards that the workers read and count, or one that was read here."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.cluster.connection import Client, Future, check_client, gather, live_workers
from wordvane.cluster.crew import Crew
from wordvane.corpus import stored, totals
from wordvane.corpus.encoded import EncodedCorpus, ReadOptions, Tokens
from wordvane.corpus.encoding import encode, is_plain_text
from wordvane.corpus.vocabulary import Wanted, count_words
from wordvane.corpus.word_counts import WordCounts
from wordvane.formats.model_file import Record
from wordvane.formats.pages import checksum_of

Shard = tuple[dict[str, Any], dict[str, NDArray[Any]]]  # a Record, in a form that Dask can weigh


class Summary(NamedTuple):
    tokens: int
    sentences: int
    listed_words: int
    checksum: int

    @classmethod
    def of(cls, corpus: EncodedCorpus) -> "Summary":
        crc = checksum_of(corpus.tokens)
        return cls(corpus.token_count, corpus.sentence_count, corpus.listed_words, crc)


@dataclass(frozen=True)
class _Rows:
    """Dask would send a bare dict an item at a time."""

    key_to_index: Mapping[Any, int]


class ClusterCorpus(ABC):
    def __init__(self, client: Client, options: ReadOptions, summaries: list[Summary]) -> None:
        self.client, self.options = client, replace(options, progress=False)
        self.shard_sizes = [summary.tokens for summary in summaries]
        self.token_count = sum(self.shard_sizes)
        self.sentence_count = sum(summary.sentences for summary in summaries)
        self.checksum = checksum_of(np.array(summaries, np.int64).ravel())

    @abstractmethod
    def count_words(self, wanted: Wanted, max_vocab_size: int | None) -> WordCounts: ...

    @abstractmethod
    def in_rows(
        self, crew: Crew, shards: list[int], key_to_index: Mapping[Any, int]
    ) -> list[Future | Tokens]:
        """The tokens of those shards, as `EncodedCorpus.in_rows` numbers them."""

    def release(self) -> None:  # noqa: B027
        """Frees the workers of the shards. Any that is needed again is read again."""


def read_on_cluster(client: Client, corpus: Any, options: ReadOptions) -> ClusterCorpus | None:
    """None for a corpus that only this process can read."""
    check_client(client)
    bags = sys.modules.get("dask.bag")
    if bags is not None and isinstance(corpus, bags.Bag):
        return ShardedCorpus(client, options, corpus.to_delayed())
    if is_plain_text(corpus) and (readers := corpus.shards()):
        return ShardedCorpus(client, options, readers)
    return None


class LocalCorpus(ClusterCorpus):
    """Read by this process, which sends its ids to the workers."""

    def __init__(self, client: Client, options: ReadOptions, corpus: EncodedCorpus) -> None:
        super().__init__(client, options, [Summary.of(corpus)])
        self._corpus = corpus

    def count_words(self, wanted: Wanted, max_vocab_size: int | None) -> WordCounts:
        return count_words(self._corpus, wanted, self.options, max_vocab_size)

    def in_rows(
        self, crew: Crew, shards: list[int], key_to_index: Mapping[Any, int]
    ) -> list[Future | Tokens]:
        return [self._corpus.in_rows(key_to_index, self.options).tokens for _ in shards]


class ShardedCorpus(ClusterCorpus):
    """Its tasks are tied to no worker and change nothing, so Dask repeats any that are lost."""

    def __init__(self, client: Client, options: ReadOptions, sources: list[Any]) -> None:
        self.client, self.options = client, replace(options, progress=False)
        self._sources = sources
        self._held: dict[int, Future] = {}
        shards = self._shards(list(range(len(sources))))
        summaries = self._gather(client.map(_summarise, shards, pure=False))
        super().__init__(client, options, summaries)
        self._listed_words = sum(summary.listed_words for summary in summaries)

    def _gather(self, futures: list[Future]) -> list[Any]:
        return gather(self.client, futures, lambda: live_workers(self.client))

    def _shards(self, numbers: list[int]) -> list[Future]:
        from dask import delayed

        missing = [number for number in numbers if number not in self._held]
        tasks = [delayed(_read_shard)(self._sources[n], self.options.memory) for n in missing]
        self._held.update(zip(missing, self.client.compute(tasks) if tasks else (), strict=True))
        return [self._held[number] for number in numbers]

    def release(self) -> None:
        self._held.clear()

    def count_words(self, wanted: Wanted, max_vocab_size: int | None) -> WordCounts:
        if max_vocab_size is not None:
            raise ValueError(
                "max_vocab_size prunes in the order of the text, which a cluster does not keep. "
                "Leave it out: counts are exact, and max_final_vocab bounds the vocabulary."
            )
        client, shards = self.client, self._shards(list(range(len(self._sources))))
        parts = totals.part_count(self._listed_words, self.options.memory)
        parts = max(parts, len(live_workers(client)))
        first_ranks = np.cumsum([0, *self.shard_sizes[:-1]]).tolist()
        dealt = client.map(_deal, shards, first_ranks, parts=parts, pure=False)
        sieve = client.submit(getattr, wanted, "among", pure=False)  # sent once
        sums = [
            client.submit(_add_up, client.map(getitem, dealt, [part] * len(dealt)), sieve)
            for part in range(parts)
        ]
        del dealt
        return totals.in_order(self._gather(sums))

    def in_rows(
        self, crew: Crew, shards: list[int], key_to_index: Mapping[Any, int]
    ) -> list[Future | Tokens]:
        rows = [crew.send(0, _Rows(key_to_index))] * len(shards)
        memory = self.options.memory
        return list(
            self.client.map(_in_rows, self._shards(shards), rows, memory=memory, pure=False)
        )


def _read_shard(source: Any, memory: int) -> Shard:
    from distributed import get_worker

    # A worker reads as many shards at once as it has threads.
    options = ReadOptions(memory=memory // get_worker().state.nthreads, progress=False)
    record = stored.to_record(encode(source, options), options)
    return record.meta, record.arrays


def _opened(shard: Shard) -> EncodedCorpus:
    return stored.from_record(Record(*shard))


def _summarise(shard: Shard) -> Summary:
    return Summary.of(_opened(shard))


def _deal(shard: Shard, first_rank: int, parts: int) -> list[list[totals.Share]]:
    pages = list(totals.deal(_opened(shard), parts, first_rank))
    return [[shares[part] for shares in pages] for part in range(parts)]


def _add_up(by_shard: list[list[totals.Share]], sieve: totals.Sieve) -> totals.Share:
    return totals.add_up(chain.from_iterable(by_shard), sieve)


def _in_rows(shard: Shard, rows: _Rows, memory: int) -> Tokens:
    return _opened(shard).in_rows(rows.key_to_index, ReadOptions(memory=memory)).tokens
