"""Helpers for preparing text and trimming vocabularies, under gensim's names."""

from collections.abc import Iterable, Iterator, MutableMapping
from itertools import cycle, islice
from typing import IO, Any

from wordvane.corpus.raw_text import RawText, deaccent, simple_preprocess, to_unicode, tokenize
from wordvane.corpus.vocabulary import (
    RULE_DEFAULT,
    RULE_DISCARD,
    RULE_KEEP,
    TrimRule,
    keep_vocab_item,
)
from wordvane.formats.atomic import atomic_write
from wordvane.formats.streams import PathOrHandle
from wordvane.keys import check_sentence
from wordvane.models.saveload import SaveLoad

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "RawText",
    "RepeatCorpus",
    "SaveLoad",
    "deaccent",
    "keep_vocab_item",
    "open",
    "prune_vocab",
    "save_as_line_sentence",
    "simple_preprocess",
    "to_unicode",
    "tokenize",
]


def open(uri: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    """`smart_open.open`: the built-in `open`, with compressed files and URLs."""
    import smart_open

    stream: IO[Any] = smart_open.open(uri, mode, *args, **kwargs)
    return stream


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: PathOrHandle) -> None:
    """Writes a sentence a line, with spaces between its words, for `LineSentence` to read.

    A file already at that path is replaced only once the new one is whole.
    """
    with atomic_write(filename) as stream:
        for number, sentence in enumerate(corpus, 1):
            words = sentence if type(sentence) is list else check_sentence(sentence, number)
            try:
                line = " ".join(words)
            except TypeError as error:
                raise TypeError(f"Sentence {number:,} must hold only strings: {error}.") from None
            stream.write(f"{line}\n".encode())


def prune_vocab(
    vocab: MutableMapping[Any, int], min_reduce: int, trim_rule: TrimRule | None = None
) -> int:
    """Deletes the words that `keep_vocab_item` refuses, and returns the sum of their counts."""
    dropped = [item for item in vocab.items() if not keep_vocab_item(*item, min_reduce, trim_rule)]
    return sum(vocab.pop(word) for word, _ in dropped)


class RepeatCorpus:
    """`reps` sentences: those of `corpus`, from the start again as often as needed."""

    def __init__(self, corpus: Iterable[Any], reps: int) -> None:
        self.corpus = corpus
        self.reps = reps

    def __iter__(self) -> Iterator[Any]:
        return islice(cycle(self.corpus), self.reps)
