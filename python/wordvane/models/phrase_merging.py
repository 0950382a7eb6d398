"""Applying a model of phrases to a sentence or, lazily, to a corpus."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence, Set, ValuesView
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from wordvane._native.phrases import Matcher
from wordvane._native.tokens import renumber
from wordvane.corpus.builder import CorpusBuilder
from wordvane.corpus.encoded import EncodedCorpus, ReadOptions
from wordvane.corpus.encoding import NativeCorpus, choose_corpus, encode, is_fixed
from wordvane.corpus.readers import TextCorpus
from wordvane.formats.pages import release_pages
from wordvane.keys import check_sentence
from wordvane.models.saveload import SaveLoad
from wordvane.models.settings import Setting

Scored = tuple[str, float] | tuple[None, None]


def _word_set(name: str, words: Iterable[str]) -> frozenset[str]:
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise TypeError(f'{name} must be a collection of words, like ["of"], not {words!r}.')
    return frozenset(words)


class _PhrasesTransformation(SaveLoad):
    """Merges the neighbours that `score_candidate` accepts, greedily from the left.

    `Phrases` and `FrozenPhrases` do this natively. The same steps run in Python for a subclass
    that overrides one of them.
    """

    connector_words = Setting(_word_set)

    def __init__(self, connector_words: Iterable[str]) -> None:
        self.connector_words = connector_words

    def _native_matcher(self) -> Matcher | None:
        return None

    def score_candidate(self, word_a: str, word_b: str, in_between: Sequence[str]) -> Scored:
        """The phrase and its score, or (None, None). `in_between` holds connector words."""
        raise NotImplementedError(f"{type(self).__name__} must implement score_candidate.")

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Yields each phrase with its score, and each other word with None."""
        if (matcher := self._native_matcher()) is None:
            yield from self._analyze_in_python(list(sentence))
            return
        scores: dict[int, float] = {}
        merged = matcher.merge_sentence(sentence, scores)
        yield from zip(merged, map(scores.get, range(len(merged))), strict=True)

    def _analyze_in_python(self, words: list[str]) -> Iterator[tuple[str, float | None]]:
        connectors = self.connector_words
        places = [place for place, word in enumerate(words) if word not in connectors]
        following = dict(pairwise(places))
        place = 0
        while place < len(words):
            word, last = words[place], following.get(place)
            if word and last is not None:
                phrase, score = self.score_candidate(word, words[last], words[place + 1 : last])
                if phrase is not None and score is not None:
                    yield phrase, score
                    place = last + 1
                    continue
            if word or word in connectors:
                yield word, None
            place += 1

    def __getitem__(self, sentence: Any) -> Any:
        """A sentence as a list with its phrases merged; or a corpus, as a `PhrasedCorpus`."""
        if not (type(sentence) is list and sentence and type(sentence[0]) is str):
            is_corpus, sentence = _peek(sentence)
            if is_corpus:
                return PhrasedCorpus(self, choose_corpus(sentence))
        if (matcher := self._native_matcher()) is None:
            return [token for token, _ in self.analyze_sentence(sentence)]
        return matcher.merge_sentence(sentence)

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """The phrases that merging `sentences` gives, with their scores."""
        matcher = self._native_matcher()
        phrases: dict[str, float] = {}
        for sentence in _sentences_of(choose_corpus(sentences)):
            if matcher is None:
                phrases |= {p: s for p, s in self.analyze_sentence(sentence) if s is not None}
                continue
            scores: dict[int, float] = {}
            merged = matcher.merge_sentence(sentence, scores)
            for place, score in scores.items():
                phrases[merged[place]] = score
        return phrases


def _peek(items: Any) -> tuple[bool, Any]:
    """Whether `items` is a corpus and not a sentence, and the items with none used up."""
    if isinstance(items, str | bytes):
        raise TypeError(
            f"Expected a list of words or a corpus, not the string {items!r:.60}. Use "
            "phrases[text.split()] for text, or phrases[LineSentence(path)] for a file."
        )
    if isinstance(items, TextCorpus | NativeCorpus | os.PathLike | io.IOBase):
        return True, items
    # Looking into any other iterable, such as tqdm(generator), could cost it its first sentence.
    if not isinstance(items, Iterator | Set | ValuesView) and not hasattr(items, "__getitem__"):
        return True, items
    iterator = iter(items)
    for first in iterator:
        if isinstance(first, str):
            return False, chain([first], iterator)
        return True, chain([first], iterator) if isinstance(items, Iterator) else items
    return False, ()


def _sentences_of(corpus: Iterable[Any]) -> Iterator[Any]:
    for number, sentence in enumerate(corpus, 1):
        yield sentence if type(sentence) is list else check_sentence(sentence, number)


class PhrasedCorpus(NativeCorpus):
    """`corpus` with its phrases merged, afresh on each pass.

    Iterating gives lists of words. Models read it as ids, without making any.
    """

    def __init__(self, phrases: _PhrasesTransformation, corpus: Any) -> None:
        self.obj = phrases  # gensim's name
        self.corpus = corpus
        self._only_pass: EncodedCorpus | None = None  # of an iterator, which has no second

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, index: Any) -> Any:
        return self.obj[self.corpus[index]]

    def __iter__(self) -> Iterator[list[str]]:
        matcher = self.obj._native_matcher()
        merge = self.obj.__getitem__ if matcher is None else matcher.merge_sentence
        return map(merge, _sentences_of(self.corpus))

    def is_fixed(self) -> bool:
        return is_fixed(self.corpus)

    def encode_pass(self, options: ReadOptions) -> EncodedCorpus:
        if (matcher := self.obj._native_matcher()) is None:
            return encode(iter(self), options)
        source = self._only_pass or encode(self.corpus, options)
        if isinstance(self.corpus, Iterator):
            self._only_pass = source
        keys, tokens = source.with_all_keys(options)
        with CorpusBuilder(options) as builder:
            ids = bytearray()
            for merged, new_keys in matcher.merge_corpus(keys, tokens):
                ids += builder.lexicon.encode_keys(new_keys).data
                renumber(merged, np.frombuffer(ids, np.uint32))
                builder.append(merged)
                release_pages(tokens)
            return replace(builder.finish(), sentence_count=source.sentence_count)
