"""Which of a corpus's words a model keeps, and in what order. The rules are gensim's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.tokens import count_until_crowded, has_neighbours
from wordvane.corpus.encoded import EncodedCorpus

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2

TrimRule = Callable[[Any, int, int], Any]
Indices = NDArray[np.int64]


class EmptyCorpusError(ValueError, RuntimeError):
    """There is nothing to train on. (gensim raises either base, depending on the cause.)"""


@dataclass(frozen=True)
class WordCounts:
    """Counts in order of first appearance. Keys are made only for the words asked about."""

    counts: NDArray[np.int64]
    keys_at: Callable[[Indices], list[Any]]

    @classmethod
    def of_mapping(cls, frequencies: Mapping[Any, int]) -> "WordCounts":
        keys = list(frequencies)
        values = np.array([frequencies[key] for key in keys])
        if keys and not (values.dtype.kind in "iuf" and np.all((values >= 0) & (values < 2**63))):
            raise ValueError("Every word's count must be a number from 0 to 2**63.")
        counts = np.ceil(values) if values.dtype.kind == "f" else values
        return cls(counts.astype(np.int64), lambda indices: [keys[i] for i in indices.tolist()])

    def as_dict(self) -> dict[Any, int]:
        keys = self.keys_at(np.arange(len(self.counts)))
        return dict(zip(keys, self.counts.tolist(), strict=True))


@dataclass(frozen=True)
class Vocabulary:
    keys: list[Any]
    counts: NDArray[np.int64]
    min_count: int  # as raised by max_final_vocab


def count_words(
    corpus: EncodedCorpus, max_vocab_size: int | None = None, trim_rule: TrimRule | None = None
) -> WordCounts:
    """Exact counts, or what is left of them after pruning to `max_vocab_size` on the way."""
    if max_vocab_size is None or len(corpus.counts) <= max_vocab_size:
        return WordCounts(corpus.counts, corpus.lexicon.keys_at)
    counts = np.zeros_like(corpus.counts)
    arrivals = np.empty_like(corpus.counts)
    position = size = floor = 0
    while position < len(corpus.tokens):
        read, size = count_until_crowded(
            corpus.tokens[position:], counts, arrivals, size, max_vocab_size
        )
        position += read
        if size > max_vocab_size:
            floor += 1
            ids = arrivals[:size].copy()
            keep = _passes(_subset(corpus, counts, ids), floor, trim_rule)
            counts[ids[~keep]] = 0
            size = int(keep.sum())
            arrivals[:size] = ids[keep]
        corpus.release_pages()
    return _subset(corpus, counts, arrivals[:size])


def _subset(corpus: EncodedCorpus, counts: NDArray[np.int64], ids: Indices) -> WordCounts:
    return WordCounts(counts[ids], lambda indices: corpus.lexicon.keys_at(ids[indices]))


def choose_vocabulary(
    words: WordCounts,
    min_count: int,
    max_final_vocab: int | None = None,
    trim_rule: TrimRule | None = None,
    sort: bool = True,
) -> Vocabulary:
    """Sorted by falling count, with ties in reverse order of first appearance."""
    if max_final_vocab is not None:
        too_rare = np.sort(words.counts)[::-1][max_final_vocab : max_final_vocab + 1]
        min_count = max(min_count, int(too_rare.sum()) + 1)
    kept = np.flatnonzero(_passes(words, min_count, trim_rule))
    if sort:
        kept = kept[np.argsort(words.counts[kept], kind="stable")[::-1]]
    return Vocabulary(words.keys_at(kept), words.counts[kept], min_count)


def keep_vocab_item(
    word: Any, count: int, min_count: int, trim_rule: TrimRule | None = None
) -> bool:
    """What `trim_rule` says of the word, or else whether it reaches `min_count`."""
    verdict = RULE_DEFAULT if trim_rule is None else trim_rule(word, count, min_count)
    return bool(verdict == RULE_KEEP or (verdict != RULE_DISCARD and count >= min_count))


def _passes(words: WordCounts, min_count: int, trim_rule: TrimRule | None) -> NDArray[np.bool_]:
    if trim_rule is None:
        return words.counts >= min_count
    items = words.as_dict().items()
    return np.array([keep_vocab_item(*item, min_count, trim_rule) for item in items], np.bool_)


def require_words(words: WordCounts, vocabulary: Vocabulary) -> None:
    """Raises, saying what was seen and what dropped it, if no word was kept."""
    if vocabulary.keys:
        return
    if not len(words.counts):
        raise _no_words()
    highest = int(words.counts.max())
    cause = f"min_count={vocabulary.min_count} (or the one that max_final_vocab implies)"
    raise EmptyCorpusError(
        f"The corpus has {len(words.counts):,} distinct words, the commonest seen {highest:,} "
        f"times, and {cause if highest < vocabulary.min_count else 'trim_rule'} dropped them all. "
        "Loosen it, or use more text."
    )


def require_pairs(corpus: EncodedCorpus, rows: NDArray[np.int32]) -> None:
    """Raises, saying why, if no sentence has two words of the vocabulary."""
    if not len(corpus.tokens):
        raise _no_words()
    if has_neighbours(corpus.tokens, rows):
        return
    seen = f"{len(corpus.tokens):,} words in {corpus.sentence_count:,} sentences"
    if not np.any(rows >= 0):
        raise EmptyCorpusError(
            f"None of the corpus's {seen} is in the vocabulary; the first is "
            f"{corpus.lexicon.keys_at(np.zeros(1, np.int64))[0]!r}. "
            "Add them with build_vocab(corpus, update=True)."
        )
    raise EmptyCorpusError(
        f"The corpus has {seen}, but no sentence holds two words of the vocabulary, so there is "
        "no context to learn from. Check how sentences are split, or lower min_count."
    )


def _no_words() -> EmptyCorpusError:
    return EmptyCorpusError(
        "The corpus has no words. If it is a generator or an iterator, it may already be spent: "
        "make a new one, or pass a list or a file."
    )
