"""Co-occurrence counts as users hold them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane.cores import thread_count
from wordvane.corpus.cooccurrence import Window, count_matrix, weighting_name
from wordvane.corpus.count_matrix import checked_counts, key_counts
from wordvane.corpus.encoded import DEFAULT_MEMORY, ReadOptions
from wordvane.corpus.encoding import choose_corpus, encode
from wordvane.corpus.vocabulary import TrimRule, Wanted, trainable_corpus, vocabulary_of
from wordvane.formats import glove_files
from wordvane.formats.atomic import atomic_write
from wordvane.formats.streams import PathOrHandle
from wordvane.limits import MAX_WINDOW
from wordvane.models.base import PathName
from wordvane.models.saveload import class_only


@dataclass(frozen=True, eq=False)
class Cooccurrence:
    """`matrix` is a float32 `scipy.sparse.csr_array`, whose row and column i are `index_to_key[i]`.

    `word_counts[i]` is how often that word occurs.
    """

    matrix: Any
    index_to_key: list[Any] = field(repr=False)
    word_counts: NDArray[np.int64] = field(repr=False)

    @cached_property
    def key_to_index(self) -> dict[Any, int]:
        """Each word's row."""
        return {key: row for row, key in enumerate(self.index_to_key)}

    def save_stanford_format(
        self, cooccurrence_file: PathOrHandle, vocab_file: PathOrHandle
    ) -> None:
        """Writes the files that Stanford's `cooccur` and `vocab_count` would."""
        matrix, keys = checked_counts(self.matrix, self.index_to_key)
        vocabulary = glove_files.vocabulary_text(keys, key_counts(matrix, keys, self.word_counts))
        with atomic_write(vocab_file) as words, atomic_write(cooccurrence_file) as cells:
            words.write(vocabulary)
            words.flush()
            glove_files.write_cells(cells, matrix)

    @class_only
    def load_stanford_format(
        cls, cooccurrence_file: PathOrHandle, vocab_file: PathOrHandle, encoding: str = "utf-8"
    ) -> Self:
        """Reads the output of Stanford's `cooccur` or `shuffle`, with that of its `vocab_count`."""
        keys, counts = glove_files.read_vocabulary(
            vocab_file, parameters.encoding("encoding", encoding)
        )
        matrix, keys = checked_counts(glove_files.read_cells(cooccurrence_file, len(keys)), keys)
        return cls(matrix, keys, counts)


def cooccurrence(
    sentences: Iterable[Any] | PathName | None = None,
    window: int = 10,
    *,
    corpus_file: PathName | None = None,
    weighting: str = "harmonic",
    symmetric: bool = True,
    min_count: int = 5,
    max_final_vocab: int | None = None,
    trim_rule: TrimRule | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    encoding: str = "utf-8",
    memory: int | str = DEFAULT_MEMORY,
) -> Cooccurrence:
    """Counts how often each word stands near each other word, within a sentence.

    Words that are left out of the vocabulary are dropped first, and take no room in a window.

    Args:
        window: the furthest apart that two words can be.
        weighting: what a pair at distance d adds. "harmonic" is 1 / d, as in GloVe; "flat" is 1;
            "linear" is (window - d + 1) / window, as in word2vec.
        symmetric: if False, `matrix[i, j]` counts word i only to the left of word j.
        memory: a budget for the work. The matrix itself, at 8 bytes a cell, is not part of it.

    The other arguments are as for `Word2Vec`.
    """
    sides = Window(
        parameters.integer("window", window, 1, MAX_WINDOW),
        weighting_name("weighting", weighting),
        left=parameters.flag("symmetric", symmetric),
    )
    options = ReadOptions(
        thread_count(parameters.workers("workers", workers)),
        parameters.byte_size("memory", memory) // 2,  # each for the corpus and for its index
        parameters.optional_flag("progress", progress),
    )
    min_count = parameters.integer("min_count", min_count, 0)
    most = parameters.optional_integer("max_final_vocab", max_final_vocab, 1)
    source = choose_corpus(sentences, corpus_file, parameters.encoding("encoding", encoding))
    corpus = encode(source, options)
    kept = vocabulary_of(corpus, Wanted(min_count, most, trim_rule), options)
    known = trainable_corpus(corpus, kept.key_to_index(), options)
    matrix = count_matrix(known, len(kept.keys), sides, options)
    return Cooccurrence(matrix, kept.keys, kept.counts)
