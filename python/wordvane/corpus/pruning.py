"""gensim's `max_vocab_size`: whenever a sentence leaves too many words, the rarest are dropped."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.tokens import SENTENCE_START, count_until_crowded
from wordvane.corpus.encoded import EncodedCorpus
from wordvane.corpus.word_counts import Indices, WordCounts
from wordvane.formats.pages import slices

Survivors = Callable[[WordCounts, int], NDArray[np.bool_]]  # given the least count to keep


def pruned_counts(corpus: EncodedCorpus, max_size: int, survivors: Survivors) -> WordCounts:
    live = WordCounts.of_lists([], np.zeros(0, np.int64))
    position = floor = 0
    for segment in corpus.segments:
        table = _Table(segment.words, live)
        for tokens in slices(segment.tokens):
            while len(tokens):
                read = table.count_until_crowded(tokens, max_size)
                tokens, position = tokens[read:], position + read
                if table.size > max_size and _ends_a_sentence(corpus, position):
                    floor += 1
                    table.keep(survivors(table.live(), floor))
        live = table.live()
    return live


def _ends_a_sentence(corpus: EncodedCorpus, position: int) -> bool:
    return position == len(corpus.tokens) or bool(corpus.tokens[position] & SENTENCE_START)


class _Table:
    """Running counts by a segment's ids. Earlier words that it lacks get ids after its own."""

    def __init__(self, words: WordCounts, earlier: WordCounts) -> None:
        self._words, self.size = words, len(earlier.counts)
        own, keys = len(words.counts), earlier.keys()
        ids = own + np.arange(self.size)
        if keys:
            places = words.rows_in({key: place for place, key in enumerate(keys)})
            ids[places[places >= 0]] = np.flatnonzero(places >= 0)
        self._earlier_keys = dict(zip(ids.tolist(), keys, strict=True))
        self._counts = np.zeros(own + self.size, np.int64)
        self._counts[ids] = earlier.counts
        self._arrivals = np.pad(ids, (0, own))

    def count_until_crowded(self, tokens: NDArray[np.uint32], max_size: int) -> int:
        read, self.size = count_until_crowded(
            tokens, self._counts, self._arrivals, self.size, max_size
        )
        return read

    def live(self) -> WordCounts:
        ids = self._arrivals[: self.size].copy()
        return WordCounts(self._counts[ids], lambda indices: self._keys_at(ids[indices]))

    def _keys_at(self, ids: Indices) -> list[Any]:
        own = len(self._words.counts)
        own_keys = iter(self._words.keys_at(ids[ids < own]))
        return [next(own_keys) if i < own else self._earlier_keys[i] for i in ids.tolist()]

    def keep(self, kept: NDArray[np.bool_]) -> None:
        ids = self._arrivals[: self.size].copy()
        self._counts[ids[~kept]] = 0
        self.size = int(kept.sum())
        self._arrivals[: self.size] = ids[kept]
