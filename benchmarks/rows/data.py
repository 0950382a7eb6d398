"""What the rows work on. Each thing is made when a row first asks for it."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import wordvane

TOKENS = 1_200_000
SHORT_RUN = {"epochs": 1, "workers": 2}
Sentences = list[list[Any]]


class MissingInput(Exception):
    """Names the option that a row needs."""


def first_tokens(sentences: Iterable[list[Any]], tokens: int) -> Iterator[list[Any]]:
    for sentence in sentences:
        yield sentence
        if (tokens := tokens - len(sentence)) <= 0:
            return


def in_groups(words: Sequence[Any], size: int) -> Sentences:
    return [list(words[start : start + size]) for start in range(0, len(words), size)]


class Text:
    """Sentences, and a measure of vectors that needs no test set and favours neither library."""

    WORDS, ASKED, NEIGHBOURS, WINDOW = 2000, 500, 10, 5

    def __init__(self, sentences: Sentences) -> None:
        self.sentences = sentences

    @cached_property
    def tokens(self) -> list[Any]:
        return list(chain.from_iterable(self.sentences))

    @cached_property
    def commonest(self) -> list[Any]:
        return [word for word, _ in Counter(self.tokens).most_common(self.WORDS)]

    def agreement(self, vectors: Any) -> float:
        """The percentage of frequent words' nearest neighbours that are also nearest by PPMI."""
        missing = np.zeros(vectors.vector_size)
        rows = [vectors[w] if w in vectors.key_to_index else missing for w in self.commonest]
        found = self._nearest(np.array(rows))
        return 100 * (found[:, :, None] == self._expected[:, None, :]).any(axis=2).mean()

    @cached_property
    def _expected(self) -> NDArray[np.intp]:
        size = len(self.commonest)
        ranks = {word: rank for rank, word in enumerate(self.commonest)}
        ids = np.array([ranks.get(word, size) for word in self.tokens])
        pairs = [ids[:-k] * (size + 1) + ids[k:] for k in range(1, self.WINDOW + 1)]
        counts = np.bincount(np.concatenate(pairs), minlength=(size + 1) ** 2)
        counts = counts.reshape(size + 1, -1)[:size, :size].astype(np.float32)
        counts += counts.T
        totals = counts.sum(axis=0) + 1
        by_chance = np.outer(totals, totals / totals.sum())
        return self._nearest(np.log(np.maximum(counts / by_chance, 1)))

    def _nearest(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        units = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
        cosines = units[: self.ASKED] @ units.T
        np.fill_diagonal(cosines, -np.inf)
        return np.argpartition(-cosines, self.NEIGHBOURS)[:, : self.NEIGHBOURS]


class Data:
    """A pair is always the peer's and then wordvane's."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder = arguments, folder

    def size(self, full: int) -> int:
        return max(1, round(full * self.arguments.scale))

    def given(self, option: str) -> Path:
        if (path := getattr(self.arguments, option)) is None:
            raise MissingInput(f"--{option}")
        return path.resolve()

    def lines(self, option: str) -> list[str]:
        with wordvane.utils.open(str(self.given(option)), encoding="utf-8") as file:
            lines = file.read().split("\n")
        return lines[: self.size(len(lines))]

    def corpus(self) -> Iterator[list[str]]:
        with self.arguments.corpus.open(encoding="utf-8") as file:
            yield from map(str.split, file)

    def prefix(self, tokens: int) -> Text:
        return Text(list(first_tokens(self.corpus(), self.size(tokens))))

    def unseen(self) -> Iterator[list[str]]:
        """The sentences that follow `english`."""
        return islice(self.corpus(), len(self.english.sentences), None)

    def with_rare_words(self, count: int) -> Sentences:
        """`english`, and this many words that occur once."""
        return self.english.sentences + in_groups([f"w{i}" for i in range(self.size(count))], 20)

    def write(self, name: str, sentences: Iterable[list[str]]) -> str:
        path = self.folder / name
        if not path.exists():
            wordvane.utils.save_as_line_sentence(sentences, path)
        return str(path)

    @cached_property
    def english(self) -> Text:
        return self.prefix(TOKENS)

    @property
    def english_file(self) -> str:
        return self.write("english.txt", self.english.sentences)

    @cached_property
    def large_models(self) -> tuple[Any, Any]:
        """A million words of 100 dimensions."""
        model = wordvane.Word2Vec(self.with_rare_words(1_000_000), min_count=1, **SHORT_RUN)
        return model.to_gensim(), model

    @cached_property
    def large_tables(self) -> tuple[Any, Any]:
        """200,000 random vectors of 300 dimensions that, like trained ones, fall into topics."""
        rows, random = self.size(200_000), np.random.default_rng(0)
        topics = random.standard_normal((1 + rows // 200, 300), np.float32) + np.float32(0.5)
        vectors = random.standard_normal((rows, 300), np.float32)
        vectors += topics[random.integers(len(topics), size=rows)]
        vectors *= 0.1
        keys = [f"word{i}" for i in range(rows)]
        table = wordvane.KeyedVectors.from_arrays(keys, vectors, range(rows, 0, -1))
        return table.to_gensim(), table

    @cached_property
    def trained_tables(self) -> tuple[Any, Any]:
        table = wordvane.Word2Vec(self.english.sentences, min_count=2, workers=2).wv
        return table.to_gensim(), table

    @cached_property
    def phrases(self) -> tuple[Any, Any]:
        model = wordvane.Phrases(self.english.sentences)
        return model.to_gensim(), model

    @cached_property
    def frozen_phrases(self) -> tuple[Any, Any]:
        model = self.phrases[1].freeze()
        return model.to_gensim(), model
