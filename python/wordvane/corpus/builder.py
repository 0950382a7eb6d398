"""Collects and counts a corpus's tokens within a budget of memory."""

from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from wordvane._native.lexicon import Lexicon
from wordvane._native.tokens import count_ids, mark_sentences
from wordvane.corpus.encoded import EncodedCorpus, ReadOptions, Segment, Tokens
from wordvane.corpus.spool import Spool
from wordvane.corpus.word_counts import ShelfBuilder, WordCounts
from wordvane.formats.pages import Item
from wordvane.progress import progress_bar

MIN_TABLE_MEMORY = 1 << 26  # a smaller table would be set aside so often that reading would crawl
_MAX_READERS = 4  # threads; one reads the file and adopts their words, and cannot feed more
_TABLE_OVERHEAD = 4  # a lexicon, its counts and its next doubling; then a copy for each reader
_MEMORY_PER_READER = 1 << 26
_BLOCK_BYTES = 1 << 23  # on their way through a reader
_NO_LIMIT = 2**63 - 1


def with_room(values: NDArray[Item], length: int) -> NDArray[Item]:
    """The array, or a copy that zeros have made at least that long."""
    if len(values) >= length:
        return values
    longer = np.zeros(2 * length, values.dtype)
    longer[: len(values)] = values
    return longer


class CorpusBuilder(ExitStack):
    """Takes tokens whose ids are those of `lexicon`, until `make_room` replaces that."""

    def __init__(self, options: ReadOptions, max_sentence_length: int | None = None) -> None:
        super().__init__()
        self.lexicon = Lexicon()
        self._counts = np.zeros(0, np.int64)
        self._table_memory = max(options.memory, MIN_TABLE_MEMORY)
        self.readers = min(
            options.threads, _MAX_READERS, max(1, options.memory // _MEMORY_PER_READER)
        )
        self._max_length = max_sentence_length or _NO_LIMIT
        self._open_length = _NO_LIMIT  # so that the first token starts a sentence
        self._sentence_count = 0
        self._tokens = self.enter_context(Spool(np.uint32, options.memory, options.folder))
        self._shelf = self.enter_context(ShelfBuilder(0, options.folder))
        self._set_aside: list[tuple[slice, tuple[int, int]]] = []  # each one's tokens and words
        self._segment_start = 0
        self._advance = self.enter_context(progress_bar(options.progress, "reading"))

    def append(self, tokens: Tokens) -> None:
        self._counts = with_room(self._counts, len(self.lexicon))
        count_ids(tokens, self._counts)
        self.append_uncounted(tokens)

    def add_counts(self, ids: NDArray[np.uint32], counts: NDArray[np.int64]) -> None:
        self._counts = with_room(self._counts, len(self.lexicon))
        self._counts[ids] += counts

    def append_uncounted(self, tokens: Tokens) -> None:
        started, self._open_length = mark_sentences(tokens, self._max_length, self._open_length)
        self._sentence_count += started
        self._tokens.append(tokens, self._table_bytes() + self.readers * _BLOCK_BYTES)
        self._advance(len(tokens))

    def _table_bytes(self) -> int:
        return (_TABLE_OVERHEAD + self.readers) * self.lexicon.nbytes

    def is_full(self) -> bool:
        return len(self.lexicon) > 0 and self._table_bytes() > self._table_memory

    def make_room(self) -> Lexicon:
        """Ends the segment if its table of words is full. Returns the lexicon to go on with."""
        if self.is_full():
            stretch = slice(self._segment_start, len(self._tokens))
            self._set_aside.append((stretch, self._shelf.put(self._words())))
            self.lexicon, self._counts = Lexicon(), np.zeros(0, np.int64)
            self._segment_start = stretch.stop
        return self.lexicon

    def _words(self) -> WordCounts:
        words = len(self.lexicon)
        counts = with_room(self._counts, words)[:words].copy()
        return WordCounts(counts, self.lexicon.keys_at, find=self.lexicon.find)

    def finish(self, empty_sentences: int = 0) -> EncodedCorpus:
        if self._set_aside:  # adding up the tables will need the memory
            self._table_memory = 0
            self.make_room()
        tokens, shelf = self._tokens.finish(), self._shelf.finish()
        segments = [Segment(tokens[part], shelf.table(*words)) for part, words in self._set_aside]
        sentences = self._sentence_count + empty_sentences
        return EncodedCorpus(tokens, segments or [Segment(tokens, self._words())], sentences)
