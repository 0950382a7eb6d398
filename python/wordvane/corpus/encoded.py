"""A corpus as one array of tokens, in memory or in a file.

A token is a word's id, with SENTENCE_START set on a sentence's first.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.lexicon import Lexicon
from wordvane._native.tokens import renumber
from wordvane.corpus.spool import Spool
from wordvane.corpus.word_counts import WordCounts
from wordvane.formats.pages import checksum_of, slices

Tokens = NDArray[np.uint32]

DEFAULT_MEMORY = 2**30


@dataclass(frozen=True)
class ReadOptions:
    threads: int = 1
    memory: int = DEFAULT_MEMORY  # bytes of tokens and words to hold before using files
    progress: bool | None = None
    folder: str | None = None  # for those files, in place of TMPDIR


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch of a corpus whose ids are places in one table. Sentences may straddle segments."""

    tokens: Tokens
    words: WordCounts

    def equals(self, other: "Segment") -> bool:
        pages = zip(self.words.pages(), other.words.pages(), strict=True)
        return (
            np.array_equal(self.words.counts, other.words.counts)
            and all(map(np.array_equal, slices(self.tokens), slices(other.tokens)))
            and all(mine[0] == theirs[0] for mine, theirs in pages)
        )


@dataclass(frozen=True, eq=False)
class KnownCorpus:
    """A corpus as a model sees it."""

    tokens: Tokens
    rows: NDArray[np.int32]  # by id; -1 for a word that the model does not have
    counts: NDArray[np.int64]  # by id

    def checksum(self) -> int:
        return checksum_of(self.tokens)


@dataclass(frozen=True, eq=False)
class EncodedCorpus:
    """Every word of a corpus, however rare. It is one segment, unless its words outgrew memory."""

    tokens: Tokens
    segments: list[Segment]
    sentence_count: int  # empty sentences too, which leave no token

    @property
    def token_count(self) -> int:
        return len(self.tokens)

    @property
    def listed_words(self) -> int:
        """A word counts once for each segment that has it."""
        return sum(len(segment.words.counts) for segment in self.segments)

    def equals(self, other: "EncodedCorpus") -> bool:
        return len(self.segments) == len(other.segments) and all(
            map(Segment.equals, self.segments, other.segments)
        )

    def known_to(self, key_to_index: Mapping[Any, int], options: ReadOptions) -> KnownCorpus:
        if len(self.segments) > 1:
            return self.in_rows(key_to_index, options)
        words = self.segments[0].words
        return KnownCorpus(self.tokens, words.rows_in(key_to_index), words.counts)

    def in_rows(self, key_to_index: Mapping[Any, int], options: ReadOptions) -> KnownCorpus:
        """A copy whose ids are the model's rows, with one more for all other words."""
        unknown = len(key_to_index)
        counts = np.zeros(unknown + 1, np.int64)

        def new_ids() -> Iterator[NDArray[np.uint32]]:
            for segment in self.segments:
                rows = segment.words.rows_in(key_to_index)
                rows[rows < 0] = unknown
                np.add.at(counts, rows, segment.words.counts)
                yield rows.view(np.uint32)

        return KnownCorpus(self._renumbered(new_ids(), options), own_rows(unknown), counts)

    def with_all_keys(self, options: ReadOptions) -> tuple[list[Any], Tokens]:
        """Every key, however many there are, and tokens whose ids are places in that list."""
        if len(self.segments) == 1:
            return self.segments[0].words.keys(), self.tokens
        lexicon = Lexicon()
        new_ids = (lexicon.encode_keys(segment.words.keys()) for segment in self.segments)
        tokens = self._renumbered(new_ids, options)
        return lexicon.keys_at(np.arange(len(lexicon))), tokens

    def _renumbered(self, new_ids: Iterable[NDArray[np.uint32]], options: ReadOptions) -> Tokens:
        memory = options.memory // 2 if self.tokens.nbytes <= options.memory // 2 else 0
        with Spool(np.uint32, memory, options.folder) as spool:
            for segment, ids in zip(self.segments, new_ids, strict=True):
                for tokens in map(np.array, slices(segment.tokens)):
                    renumber(tokens, ids)
                    spool.append(tokens)
            return spool.finish()


def own_rows(word_count: int) -> NDArray[np.int32]:
    """The `rows` of what `EncodedCorpus.in_rows` gives."""
    return np.append(np.arange(word_count, dtype=np.int32), np.int32(-1))
