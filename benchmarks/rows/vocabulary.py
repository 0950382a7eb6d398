"""Starting up, building a vocabulary, and updating a large model."""

import copy
import sys
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

from common import run_child
from rows.contest import LIBRARIES, MOST_TURNS, Contest, same, scores
from rows.data import Data, Sentences, first_tokens

UPDATE_TOKENS = 10_000


def importing(data: Data) -> Contest:
    def start(library: Any) -> None:
        run_child([sys.executable, "-c", f"from {library.__name__}.models import Word2Vec"])

    return Contest.of(start, LIBRARIES, lambda *results: "")


def build_vocab(**corpus: Any) -> Contest:
    def build(library: Any) -> Any:
        model = library.models.Word2Vec(workers=2)
        model.build_vocab(**corpus)
        return model

    return Contest.of(build, LIBRARIES, same(lambda model: model.wv.index_to_key))


def batches(data: Data) -> Iterator[Sentences]:
    sentences = data.unseen()
    return cycle([list(first_tokens(sentences, UPDATE_TOKENS)) for _ in range(MOST_TURNS)])


def online_update(data: Data, is_first: bool) -> Contest:
    """Each batch brings new words. wordvane moves its matrices only in the first update."""

    def update(subject: tuple[Any, Iterator[Sentences]]) -> Any:
        model, sentences = subject[0], next(subject[1])
        model.build_vocab(sentences, update=True)
        model.train(sentences, total_examples=len(sentences), epochs=5)
        return model.wv

    subjects = [(copy_of(model), batches(data)) for model in data.large_models]
    if not is_first:
        subjects[1][0].build_vocab([["a new word"]], update=True)
    judge = scores(data.english.agreement)
    return Contest.of(update, subjects, judge, most_turns=1 if is_first else MOST_TURNS)


def copy_of(model: Any) -> Any:
    """Sooner than `deepcopy` alone, which would visit every word."""
    wv = model.wv
    return copy.deepcopy(model, {id(x): x.copy() for x in (wv.index_to_key, wv.key_to_index)})


ROWS = {
    "import, in a new process": importing,
    "build_vocab from lists": lambda data: build_vocab(corpus_iterable=data.english.sentences),
    "build_vocab from a file": lambda data: build_vocab(corpus_file=data.english_file),
    "update a million-word model with 10,000 tokens": partial(online_update, is_first=True),
    "a later update of that model": partial(online_update, is_first=False),
}
