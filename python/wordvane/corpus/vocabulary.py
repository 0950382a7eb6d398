"""Which of a corpus's words a model keeps, and in what order. The rules are gensim's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.tokens import has_neighbours
from wordvane.corpus.encoded import EncodedCorpus, KnownCorpus, ReadOptions
from wordvane.corpus.pruning import pruned_counts
from wordvane.corpus.totals import total_counts
from wordvane.corpus.word_counts import WordCounts

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2

TrimRule = Callable[[Any, int, int], Any]


class EmptyCorpusError(ValueError, RuntimeError):
    """There is nothing to train on. (gensim raises either base, depending on the cause.)"""


@dataclass(frozen=True)
class Wanted:
    """The words that a vocabulary could have a use for. By default, all."""

    min_count: int = 0
    max_final_vocab: int | None = None
    trim_rule: TrimRule | None = None
    known: Mapping[Any, int] | None = None

    def among(self, words: WordCounts) -> NDArray[np.bool_]:
        """Given any part of a corpus's words, with their whole counts."""
        wanted = words.counts >= self.min_count
        commonest = np.argsort(words.counts)[::-1]
        if self.max_final_vocab is not None:  # the next one sets the least count
            wanted[commonest[self.max_final_vocab + 1 :]] = False
        wanted[commonest[:1]] = True  # for `require_words` to quote
        if self.trim_rule is not None:
            wanted |= _passes(words, self.min_count, self.trim_rule)
        if self.known:
            wanted |= words.rows_in(self.known) >= 0
        return wanted


@dataclass(frozen=True)
class Vocabulary:
    keys: list[Any]
    counts: NDArray[np.int64]
    min_count: int  # as raised by max_final_vocab

    def key_to_index(self) -> dict[Any, int]:
        return {key: row for row, key in enumerate(self.keys)}


def count_words(
    corpus: EncodedCorpus, wanted: Wanted, options: ReadOptions, max_vocab_size: int | None = None
) -> WordCounts:
    """Exact counts, of at least the wanted words; or what pruning to `max_vocab_size` leaves."""
    if max_vocab_size is not None and corpus.listed_words > max_vocab_size:
        return pruned_counts(corpus, max_vocab_size, partial(_passes, trim_rule=wanted.trim_rule))
    if len(corpus.segments) > 1:
        return total_counts(corpus, wanted.among, options)
    return corpus.segments[0].words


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


def vocabulary_of(corpus: EncodedCorpus, wanted: Wanted, options: ReadOptions) -> Vocabulary:
    """Counts and chooses in one step. Raises if no word is kept."""
    words = count_words(corpus, wanted, options)
    kept = choose_vocabulary(words, wanted.min_count, wanted.max_final_vocab, wanted.trim_rule)
    require_words(words, kept)
    return kept


def keep_vocab_item(
    word: Any, count: int, min_count: int, trim_rule: TrimRule | None = None
) -> bool:
    """What `trim_rule` says of the word, or else whether it reaches `min_count`."""
    verdict = RULE_DEFAULT if trim_rule is None else trim_rule(word, count, min_count)
    return bool(verdict == RULE_KEEP or (verdict != RULE_DISCARD and count >= min_count))


def _passes(words: WordCounts, min_count: int, trim_rule: TrimRule | None) -> NDArray[np.bool_]:
    if trim_rule is None:
        return words.counts >= min_count
    pages = (zip(keys, counts.tolist(), strict=True) for keys, counts in words.pages())
    items = chain.from_iterable(pages)
    return np.fromiter((keep_vocab_item(*item, min_count, trim_rule) for item in items), np.bool_)


def require_words(words: WordCounts, vocabulary: Vocabulary) -> None:
    """Raises, saying what was seen and what dropped it, if no word was kept."""
    if vocabulary.keys:
        return
    if not len(words.counts):
        raise _no_words()
    highest = int(words.counts.max())
    cause = f"min_count={vocabulary.min_count} (or the one that max_final_vocab implies)"
    raise EmptyCorpusError(
        f"The corpus has {words.distinct:,} distinct words, the commonest seen {highest:,} "
        f"times, and {cause if highest < vocabulary.min_count else 'trim_rule'} dropped them all. "
        "Loosen it, or use more text."
    )


def require_tokens(count: int) -> None:
    if not count:
        raise _no_words()


def trainable_corpus(
    corpus: EncodedCorpus, key_to_index: Mapping[Any, int], options: ReadOptions
) -> KnownCorpus:
    """Raises, saying why, if no sentence has two words of the vocabulary."""
    require_tokens(corpus.token_count)
    known = corpus.known_to(key_to_index, options)
    if has_neighbours(known.tokens, known.rows):
        return known
    if known.counts[known.rows >= 0].any():
        raise no_pairs(corpus.token_count, corpus.sentence_count)
    raise EmptyCorpusError(
        f"None of the corpus's {corpus.token_count:,} words in {corpus.sentence_count:,} sentences "
        f"is in the vocabulary; the first is {next(corpus.segments[0].words.pages())[0][0]!r}. "
        "Add them with build_vocab(corpus, update=True)."
    )


def no_pairs(tokens: int, sentences: int) -> EmptyCorpusError:
    return EmptyCorpusError(
        f"The corpus has {tokens:,} words in {sentences:,} sentences, but no sentence holds two "
        "words of the vocabulary, so there is no context to learn from. Check how sentences are "
        "split, or lower min_count."
    )


def _no_words() -> EmptyCorpusError:
    return EmptyCorpusError(
        "The corpus has no words. If it is a generator or an iterator, it may already be spent: "
        "make a new one, or pass a list or a file."
    )
