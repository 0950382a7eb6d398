"""One pass over whatever a user gives as a corpus, into an `EncodedCorpus`."""

import io
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.lexicon import Lexicon, SentenceEncoder
from wordvane.corpus import stored
from wordvane.corpus.block_encoder import Block, encode_blocks
from wordvane.corpus.builder import CorpusBuilder
from wordvane.corpus.encoded import EncodedCorpus, ReadOptions, Tokens
from wordvane.corpus.readers import LineSentence, PathLineSentences, TextCorpus, names_many_files
from wordvane.keys import is_integer_array

CHUNK_TOKENS = 1 << 17


class NativeCorpus(ABC):
    """A corpus that can give its tokens without making a Python list for each sentence."""

    @abstractmethod
    def encode_pass(self, options: ReadOptions) -> EncodedCorpus: ...

    @abstractmethod
    def is_fixed(self) -> bool:
        """See the function `is_fixed`."""


class EncodedFile(NativeCorpus):
    """See `stored`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self._encoded = stored.read(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    def encode_pass(self, options: ReadOptions) -> EncodedCorpus:
        return self._encoded

    def is_fixed(self) -> bool:
        return True


def choose_corpus(sentences: Any, corpus_file: Any = None, encoding: str = "utf-8") -> Any:
    """The one of gensim's two arguments that was given, with a path or open file as a reader."""
    if (sentences is None) == (corpus_file is None):
        raise TypeError("Pass a corpus either as an iterable of sentences or as corpus_file=.")
    corpus = corpus_file if sentences is None else sentences
    if isinstance(corpus, EncodedFile):
        return corpus
    if isinstance(corpus, str | os.PathLike) and stored.is_stored(corpus):
        return EncodedFile(corpus)
    if isinstance(corpus, str | os.PathLike) and names_many_files(corpus):
        return PathLineSentences(corpus, None, encoding=encoding)
    if isinstance(corpus, str | os.PathLike | io.IOBase):
        return LineSentence(corpus, None, encoding=encoding)  # type: ignore[arg-type]
    if corpus_file is not None:
        raise TypeError(f"corpus_file must be a path, not {type(corpus).__name__}.")
    if not isinstance(corpus, Iterable | NativeCorpus) and not hasattr(corpus, "__getitem__"):
        raise TypeError(f"A corpus must be a path or an iterable of sentences, not {corpus!r}.")
    return corpus


def is_fixed(corpus: Any) -> bool:
    """Whether one pass serves every epoch. Other iterables may give new data on each pass."""
    if isinstance(corpus, NativeCorpus):
        return corpus.is_fixed()
    pandas = sys.modules.get("pandas")
    return (
        type(corpus) in (list, tuple)
        or isinstance(corpus, np.ndarray | Iterator)
        or (pandas is not None and isinstance(corpus, pandas.Series))
        or is_plain_text(corpus)
    )


def encode(corpus: Any, options: ReadOptions) -> EncodedCorpus:
    """Reads what `choose_corpus` returned, once."""
    if isinstance(corpus, NativeCorpus):
        return corpus.encode_pass(options)
    if is_plain_text(corpus):
        blocks = corpus._blocks()
        return _from_blocks(blocks, Lexicon.encode_text, options, corpus.max_sentence_length)
    if isinstance(corpus, np.ndarray) and corpus.ndim == 2 and is_integer_array(corpus):
        return _from_blocks(_row_blocks(corpus), Lexicon.encode_integers, options)
    with CorpusBuilder(options) as builder:
        encoder = SentenceEncoder(builder.lexicon, corpus, CHUNK_TOKENS)
        for tokens in encoder:
            builder.append(tokens)
            encoder.lexicon = builder.make_room()
        return builder.finish(encoder.empty_count)


def _from_blocks(
    blocks: Iterator[Block],
    encode_block: Callable[[Lexicon, Block], Tokens],
    options: ReadOptions,
    max_sentence_length: int | None = None,
) -> EncodedCorpus:
    with CorpusBuilder(options, max_sentence_length) as builder:

        def until_full() -> Iterator[Block]:
            for block in blocks:
                yield block
                if builder.is_full():
                    return

        for first in blocks:
            builder.make_room()
            encode_blocks(builder, chain([first], until_full()), encode_block, options.threads)
        return builder.finish()


def is_plain_text(corpus: Any) -> bool:
    """False for a reader's subclass that changes what iterating gives."""
    return isinstance(corpus, TextCorpus) and all(
        getattr(type(corpus), name) is getattr(TextCorpus, name)
        for name in ("__iter__", "text_blocks")
    )


def _row_blocks(matrix: NDArray[Any]) -> Iterator[NDArray[np.int64]]:
    rows = max(1, CHUNK_TOKENS // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), rows):
        yield np.require(matrix[start : start + rows], np.int64, ["C", "A", "E"])
