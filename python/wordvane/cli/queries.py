"""`wordvane similar` and `wordvane analogy`."""

import argparse
import difflib
import os
import re

from wordvane.cli.console import Commands, add_command, count, show
from wordvane.cli.reading import add_source, source_vectors
from wordvane.formats import model_file
from wordvane.formats.keys import unpack_keys
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.vector_table import Key

_SUGGESTED_FROM = 30_000  # the commonest words; comparing spellings is slow


def add_commands(commands: Commands) -> None:
    near = add_command(commands, similar, "list the words nearest to a word, or to a sum of words")
    add_source(near)
    near.add_argument("words", nargs="+", metavar="WORD")
    near.add_argument("--minus", nargs="+", default=[], metavar="WORD", help="words to subtract")

    solve = add_command(commands, analogy, "complete an analogy: A is to B as C is to what")
    add_source(solve)
    for name in "abc":
        solve.add_argument(name, metavar=name.upper())
    for parser in (near, solve):
        parser.add_argument("-n", "--topn", type=count, default=10, metavar="N", help="default: 10")
        parser.add_argument(
            "--restrict-vocab", type=count, metavar="N", help="search only the first N words"
        )
        parser.add_argument("--cosmul", action="store_true", help="rank by 3CosMul, not by cosine")


def similar(args: argparse.Namespace) -> None:
    _show_nearest(args, args.words, args.minus)


def analogy(args: argparse.Namespace) -> None:
    _show_nearest(args, [args.b, args.c], [args.a])


def _show_nearest(args: argparse.Namespace, positive: list[str], negative: list[str]) -> None:
    try:
        vectors = _indexed_only_for(positive + negative, args.source)
    except (ValueError, LookupError, OSError):  # a whole load either copes or says what is wrong
        vectors = source_vectors(args)
    towards, away = ([_key_for(word, vectors) for word in words] for words in (positive, negative))
    search = vectors.most_similar_cosmul if args.cosmul else vectors.most_similar
    found = search(towards, away, topn=args.topn, restrict_vocab=args.restrict_vocab)
    result = [{"word": key, "similarity": score} for key, score in found]
    show(args, result, ((key, f"{score: .4f}") for key, score in found))


def _indexed_only_for(words: list[str], path: str) -> KeyedVectors:
    """The vectors in a plain wordvane file. Indexing every key would take longer than a search."""
    if not os.path.isfile(path):
        raise OSError(f"{path} cannot be mapped.")
    _, record = model_file.read(path, mmap="r")
    record = record.part("wv") if "wv" in record.meta else record
    keys, vectors = unpack_keys(record.part("keys")), KeyedVectors(0)
    vectors.index_to_key, vectors.vectors = keys, record.arrays["vectors"][: len(keys)]
    vectors.key_to_index = {word: keys.index(word) for word in words}
    return vectors


def _key_for(word: str, vectors: KeyedVectors) -> Key:
    """The word itself, or the integer key that it spells."""
    known = vectors.key_to_index
    if word in known:
        return word
    if re.fullmatch(r"-?\d{1,30}", word) and int(word) in known:
        return int(word)
    close = [form for form in (word.lower(), word.title(), word.upper()) if form in known]
    if not close:
        common = map(str, vectors.index_to_key[:_SUGGESTED_FROM])
        close = difflib.get_close_matches(word, common, n=1, cutoff=0.7)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(f"{word!r} is not among the {len(vectors):,} words.{hint}")
