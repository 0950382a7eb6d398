"""The (word, context) pairs that skip-gram learns from."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane._native.pairs import PairReader
from wordvane.cores import usable_cores
from wordvane.corpus.encoded import DEFAULT_MEMORY, EncodedCorpus, ReadOptions
from wordvane.corpus.encoding import choose_corpus, encode
from wordvane.corpus.vocabulary import TrimRule, Vocabulary, Wanted, trainable_corpus, vocabulary_of
from wordvane.formats.pages import release_pages
from wordvane.limits import MAX_WINDOW
from wordvane.models.base import PathName

Ids = NDArray[np.int64]

_PAIRS_PER_RELEASE = 1 << 24


class SkipGramPairs:
    """Iterates over pairs of keys, any number of times. `batches` gives the same pairs as ids.

    Id i is `index_to_key[i]`, which occurs `word_counts[i]` times. The commonest word is first.
    """

    def __init__(
        self, corpus: EncodedCorpus, vocabulary: Vocabulary, window: int, options: ReadOptions
    ) -> None:
        self.index_to_key, self.word_counts = vocabulary.keys, vocabulary.counts
        self.key_to_index = vocabulary.key_to_index()
        self._corpus, self._window = trainable_corpus(corpus, self.key_to_index, options), window

    def __repr__(self) -> str:
        return f"SkipGramPairs<vocab={len(self.index_to_key)}, window={self._window}>"

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        keys = np.fromiter(self.index_to_key, object)
        for words, contexts in self.batches():
            yield from zip(keys[words].tolist(), keys[contexts].tolist(), strict=True)

    def batches(self, batch_size: int = 65_536) -> Iterator[tuple[Ids, Ids]]:
        """New int64 arrays (words, contexts), all of `batch_size` but for the last."""
        most = 2 * min(self._window, len(self._corpus.tokens)) * len(self._corpus.tokens)
        return self._read(min(parameters.integer("batch_size", batch_size, 1), most))

    def _read(self, batch_size: int) -> Iterator[tuple[Ids, Ids]]:
        reader, done = PairReader(self._corpus.tokens, self._corpus.rows, self._window), 0
        while len((batch := reader.read(batch_size))[0]):
            yield batch
            done += batch_size
            if done % _PAIRS_PER_RELEASE < batch_size:
                release_pages(self._corpus.tokens)


def skipgram_pairs(
    sentences: Iterable[Any] | PathName | None = None,
    window: int = 5,
    *,
    corpus_file: PathName | None = None,
    min_count: int = 1,
    max_final_vocab: int | None = None,
    trim_rule: TrimRule | None = None,
    progress: bool | None = None,
    encoding: str = "utf-8",
    memory: int | str = DEFAULT_MEMORY,
) -> SkipGramPairs:
    """Pairs each word with every word up to `window` places away in its sentence, in text order.

    The corpus is read once, at this call. Words that are left out of the vocabulary are dropped
    first, and take no room in a window. The other arguments are as for `Word2Vec`.
    """
    window = parameters.integer("window", window, 1, MAX_WINDOW)
    floor = parameters.integer("min_count", min_count, 0)
    most = parameters.optional_integer("max_final_vocab", max_final_vocab, 1)
    show = parameters.optional_flag("progress", progress)
    options = ReadOptions(usable_cores(), parameters.byte_size("memory", memory), show)
    source = choose_corpus(sentences, corpus_file, parameters.encoding("encoding", encoding))
    corpus = encode(source, options)
    vocabulary = vocabulary_of(corpus, Wanted(floor, most, trim_rule), options)
    return SkipGramPairs(corpus, vocabulary, window, options)
