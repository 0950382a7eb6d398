"""A corpus as one array of tokens, in memory or in a temporary file."""

import mmap
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native import tokens as native
from wordvane._native.lexicon import Lexicon

Tokens = NDArray[np.uint32]

_SLICE_SIZE = 1 << 22
_SMALL_CORPUS = 1 << 20
_ROOMY_CAPACITY = 1 << 25  # tokens; pages that are never written cost nothing, and copies do
_NO_LIMIT = 2**63 - 1


@dataclass(frozen=True, eq=False)
class EncodedCorpus:
    """Each token is an id of `lexicon`, with SENTENCE_START set on a sentence's first.

    Ids cover every word, however rare. `lexicon.rows_in(key_to_index)` maps them to a model.
    """

    lexicon: Lexicon
    tokens: Tokens
    counts: NDArray[np.int64]  # by id
    sentence_count: int  # empty sentences too, which leave no token
    mapping: mmap.mmap | None = None  # behind `tokens`, when they are in a file

    def keys(self) -> list[Any]:
        return self.lexicon.keys_at(np.arange(len(self.counts)))

    def release_pages(self) -> None:
        """Lets go of the part of a mapped file that was read. Call it now and then on a pass."""
        if self.mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
            self.mapping.madvise(mmap.MADV_DONTNEED)

    def slices(self) -> Iterator[Tokens]:
        """All the tokens, in bounded memory. Sentences may straddle slices."""
        for start in range(0, len(self.tokens), _SLICE_SIZE):
            yield self.tokens[start : start + _SLICE_SIZE]
            self.release_pages()

    def equals(self, other: "EncodedCorpus") -> bool:
        return (
            np.array_equal(self.counts, other.counts)
            and all(map(np.array_equal, self.slices(), other.slices()))
            and self.keys() == other.keys()
        )

    def checksum(self) -> int:
        """Of the tokens alone, not the keys."""
        crc = 0
        for tokens in self.slices():
            crc = zlib.crc32(tokens.data, crc)
        return crc


class CorpusBuilder:
    """Collects tokens of one lexicon and counts them. Past `memory` bytes they go to a file.

    The file has no name, so it is gone however the process ends.
    """

    def __init__(self, lexicon: Lexicon, memory: int, max_sentence_length: int | None = None):
        self.lexicon = lexicon
        self._capacity_limit = memory // 4
        self._max_length = max_sentence_length or _NO_LIMIT
        self._open_length = _NO_LIMIT  # so that the first token starts a sentence
        self._sentence_count = 0
        self._counts = np.zeros(0, np.int64)
        self._buffer = np.empty(0, np.uint32)
        self._buffered = 0
        self._file: IO[bytes] | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> "CorpusBuilder":
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def append(self, tokens: Tokens) -> None:
        if len(self._counts) < len(self.lexicon):
            self._counts = np.pad(self._counts, (0, len(self.lexicon)))
        started, self._open_length = native.tally(
            tokens, self._counts, self._max_length, self._open_length
        )
        self._sentence_count += started
        if self._file is None and self._buffered + len(tokens) <= self._capacity_limit:
            self._keep(tokens)
        else:
            self._spill(tokens)

    def _keep(self, tokens: Tokens) -> None:
        start, end = self._buffered, self._buffered + len(tokens)
        if end > len(self._buffer):
            # The budget, halved while that fits: the old and new copies together stay within it.
            capacity = self._capacity_limit
            while capacity // 2 >= (end if end <= _SMALL_CORPUS else max(end, _ROOMY_CAPACITY)):
                capacity //= 2
            old, self._buffer = self._buffer, np.empty(capacity, np.uint32)
            self._buffer[:start] = old[:start]
        self._buffer[start:end], self._buffered = tokens, end

    def _spill(self, tokens: Tokens) -> None:
        try:
            if self._file is None:
                self._file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._file.write(self._buffer[: self._buffered].data)
            self._file.write(tokens.data)
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"Could not write the encoded corpus in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, set TMPDIR to another folder, or raise memory=.",
            ) from error
        self._buffer, self._buffered = np.empty(0, np.uint32), 0

    def finish(self, empty_sentences: int = 0) -> EncodedCorpus:
        tokens, mapping = self._buffer[: self._buffered], None
        if self._file is not None:
            mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
            tokens = np.frombuffer(mapping, np.uint32)
        counts = np.pad(self._counts, (0, len(self.lexicon)))[: len(self.lexicon)].copy()
        sentences = self._sentence_count + empty_sentences
        return EncodedCorpus(self.lexicon, tokens, counts, sentences, mapping)
