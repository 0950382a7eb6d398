"""A corpus that has been encoded once, into a file."""

import os
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from wordvane import parameters
from wordvane._native.tokens import ID_MASK, SENTENCE_START
from wordvane.cores import thread_count
from wordvane.corpus import stored
from wordvane.corpus.encoded import DEFAULT_MEMORY, ReadOptions
from wordvane.corpus.encoding import EncodedFile, choose_corpus, encode
from wordvane.corpus.vocabulary import require_tokens
from wordvane.formats.atomic import atomic_write
from wordvane.formats.pages import slices
from wordvane.models.base import PathName
from wordvane.models.saveload import class_only


class Corpus(EncodedFile):
    """A file that `Corpus.encode` wrote, checked and mapped. Every model takes it as its corpus.

    Iterating gives its sentences as lists of words, but for any that were empty.
    """

    @class_only
    def encode(
        cls,
        source: Iterable[Any] | PathName,
        path: PathName,
        *,
        workers: int | None = None,
        progress: bool | None = None,
        encoding: str = "utf-8",
        memory: int | str = DEFAULT_MEMORY,
    ) -> Self:
        """Reads `source`, which is any corpus that a model takes, and saves it at `path`.

        The file takes 4 bytes a word. It keeps every word, so models may differ in `min_count`.
        The other arguments are as for `Word2Vec`.
        """
        options = ReadOptions(
            thread_count(parameters.workers("workers", workers)),
            parameters.byte_size("memory", memory),
            parameters.optional_flag("progress", progress),
            folder=str(_checked_target(path).parent),
        )
        corpus = choose_corpus(source, None, parameters.encoding("encoding", encoding))
        with atomic_write(path) as stream:  # first, so that a bad path costs no reading
            encoded = encode(corpus, options)
            require_tokens(encoded.token_count)
            stored.write(stream, encoded, options)
        return cls(path)

    @property
    def total_words(self) -> int:
        """The number of words in all its sentences."""
        return self._encoded.token_count

    def __len__(self) -> int:
        return self._encoded.sentence_count

    def __repr__(self) -> str:
        return f"Corpus<{self.path}, {self.total_words:,} words in {len(self):,} sentences>"

    def __iter__(self) -> Iterator[list[Any]]:
        sentence: list[Any] = []
        for segment in self._encoded.segments:
            keys = np.fromiter(segment.words.keys(), object)
            for tokens in slices(segment.tokens):
                words = keys[tokens & ID_MASK].tolist()
                starts = np.flatnonzero(tokens & SENTENCE_START).tolist()
                for number, (first, end) in enumerate(pairwise([0, *starts, len(words)])):
                    if number and sentence:
                        yield sentence
                        sentence = []
                    sentence += words[first:end]
        if sentence:
            yield sentence


def _checked_target(path: PathName) -> Path:
    """Swapped or repeated arguments must not cost the text."""
    from smart_open.compression import get_supported_extensions

    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be the path of a file, not {type(path).__name__}.")
    target = Path(path).expanduser()
    if "://" in os.fspath(path) or target.suffix.lower() in get_supported_extensions():
        raise ValueError(f"{path} could not be mapped. Use a local, uncompressed file: corpus.wvc.")
    is_replaceable = target.is_file() and (not target.stat().st_size or stored.is_stored(target))
    if target.exists() and not is_replaceable:
        raise FileExistsError(
            f"{path} exists and is not an encoded corpus. Choose another path, or delete it."
        )
    return target.resolve()
