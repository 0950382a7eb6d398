"""Corpora stored as text files. Iterating gives lists of words; models read them natively."""

import copy
import glob
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordvane import parameters
from wordvane.corpus.text import Source, read_blocks, to_text

MAX_WORDS_IN_BATCH = 10_000


class TextCorpus(ABC):
    """Words between white space, and sentences between line ends.

    A sentence longer than `max_sentence_length` (None for no limit) becomes several.
    """

    def __init__(self, max_sentence_length: int | None, encoding: str) -> None:
        self.max_sentence_length = parameters.optional_integer(
            "max_sentence_length", max_sentence_length, 1
        )
        self.encoding = encoding

    @abstractmethod
    def _blocks(self) -> Iterator[bytes]:
        """The text, as `read_blocks` cuts it."""

    def text_blocks(self) -> Iterator[str]:
        """The text, in blocks that hold whole words."""
        return map(to_text, self._blocks())

    def shards(self) -> list["TextCorpus"] | None:
        """A reader for each file, which another machine could use. None if there is a stream."""
        return None

    def _shards_of(self, attribute: str, sources: list[Any]) -> list["TextCorpus"] | None:
        """Copies of this reader, each with one of the sources in that attribute."""
        if not all(isinstance(source, str | os.PathLike) for source in sources):
            return None
        shards = [copy.copy(self) for _ in sources]
        is_list = isinstance(getattr(self, attribute), list)
        for shard, source in zip(shards, sources, strict=True):
            name = os.path.expanduser(source)
            name = name if "://" in name else os.path.abspath(name)
            setattr(shard, attribute, [name] if is_list else name)
        return shards

    def __iter__(self) -> Iterator[list[str]]:
        longest = self.max_sentence_length
        sentence: list[str] = []
        for block in self.text_blocks():
            for number, line in enumerate(block.split("\n")):
                if number and sentence:
                    yield sentence
                    sentence = []
                sentence += line.split()
                if longest and len(sentence) > longest:
                    *full, sentence = (
                        sentence[i : i + longest] for i in range(0, len(sentence), longest)
                    )
                    yield from full
        if sentence:
            yield sentence


class LineSentence(TextCorpus):
    """A sentence a line, from a path (plain, compressed or remote) or an open file.

    `limit` is the number of lines to read. Blank lines count toward it but give no sentence.
    """

    def __init__(
        self,
        source: Source,
        max_sentence_length: int | None = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(max_sentence_length, encoding)
        self.source = source
        self.limit = parameters.optional_integer("limit", limit, 0)

    def _blocks(self) -> Iterator[bytes]:
        return read_blocks(self.source, self.encoding, self.limit)

    def shards(self) -> list[TextCorpus] | None:
        return self._shards_of("source", [self.source])


class Text8Corpus(TextCorpus):
    """A file as one run of words, with line ends ignored."""

    def __init__(
        self,
        fname: Source,
        max_sentence_length: int | None = MAX_WORDS_IN_BATCH,
        *,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(max_sentence_length, encoding)
        self.fname = fname

    def _blocks(self) -> Iterator[bytes]:
        return (block.replace(b"\n", b" ") for block in read_blocks(self.fname, self.encoding))

    def shards(self) -> list[TextCorpus] | None:
        return self._shards_of("fname", [self.fname])


class PathLineSentences(TextCorpus):
    """Each file of a folder, or of a pattern like "shards/*.gz", as a `LineSentence`.

    Files go in order of name. `limit` applies to each.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        max_sentence_length: int | None = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(max_sentence_length, encoding)
        self.source = source
        self.limit = parameters.optional_integer("limit", limit, 0)
        self.input_files = sorted(str(file) for file in _paths_of(source) if not file.is_dir())

    def _blocks(self) -> Iterator[bytes]:
        for file in self.input_files:
            yield from read_blocks(file, self.encoding, self.limit)

    def shards(self) -> list[TextCorpus] | None:
        return self._shards_of("input_files", self.input_files)


def names_many_files(source: str | os.PathLike[str]) -> bool:
    return os.path.isdir(source) or is_pattern(source)


def is_pattern(source: str | os.PathLike[str]) -> bool:
    """Whether a local path has wildcards, and is not simply a file's name."""
    name = os.path.expanduser(source)
    return "://" not in name and any(mark in name for mark in "*?[") and not os.path.exists(name)


def _paths_of(source: str | os.PathLike[str]) -> list[Path]:
    path = Path(source)
    if is_pattern(source):
        if matches := glob.glob(os.path.expanduser(source), recursive=True):
            return list(map(Path, matches))
        raise FileNotFoundError(f"No file matches {path}. Check the pattern and the folder.")
    if not path.exists():
        raise ValueError(f"{path} is neither a file nor a folder.")
    return list(path.iterdir()) if path.is_dir() else [path]


class BrownCorpus:
    """The tagged files of NLTK's Brown corpus, as lower-cased words like "dog/nn"."""

    def __init__(self, dirname: str | os.PathLike[str]) -> None:
        self.dirname = dirname

    def __iter__(self) -> Iterator[list[str]]:
        for line in PathLineSentences(self.dirname, max_sentence_length=None):
            tagged = (token.split("/") for token in line if token.count("/") == 1)
            words = [f"{word.lower()}/{tag[:2]}" for word, tag in tagged if tag[:2].isalpha()]
            if words:
                yield words
