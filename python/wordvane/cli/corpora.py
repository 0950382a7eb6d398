"""The corpus arguments of `train`, and `wordvane encode`."""

import argparse
import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wordvane.cli import writing
from wordvane.cli.console import Commands, add_command, count, option_for, say, show
from wordvane.cli.models import add_options
from wordvane.corpus import stored
from wordvane.corpus.raw_text import RawText
from wordvane.corpus.readers import LineSentence, PathLineSentences, TextCorpus, is_pattern
from wordvane.corpus.text import Source
from wordvane.models.corpus import Corpus

_TOKENIZER_OPTIONS = ("min_len", "max_len", "deacc")
_ENCODE_OPTIONS = ("encoding", "workers", "memory", "progress")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, encode, "tokenise text once, for any number of runs of train")
    add_corpus(parser)
    add_options(parser, _ENCODE_OPTIONS)


def add_corpus(parser: argparse.ArgumentParser) -> None:
    """The arguments that `open_corpus` reads, and the output."""
    parser.add_argument(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="a file with a sentence a line (plain or compressed), a folder, - for stdin, "
        "or a file made by encode",
    )
    parser.add_argument("-o", "--output", required=True, metavar="PATH", help="where to save")
    raw = parser.add_argument_group("raw text")
    raw.add_argument(
        "--tokenize", action="store_true", help="lower-case, and drop digits and punctuation"
    )
    defaults = inspect.signature(RawText).parameters
    for name, which in [("min_len", "shorter"), ("max_len", "longer")]:
        about = f"drop {which} words (default: {defaults[name].default})"
        raw.add_argument(option_for(name), type=count, metavar="N", help=about)
    raw.add_argument("--deacc", action="store_true", default=None, help="remove accents")


def encode(args: argparse.Namespace) -> None:
    source, files = open_corpus(args)
    if args.output == "-":
        raise ValueError("An encoded corpus is mapped from a file, so the output cannot be -.")
    writing.refuse_overlap(args.output, [*args.corpus, *files])
    given = {name: value for name in _ENCODE_OPTIONS if (value := getattr(args, name)) is not None}
    corpus = Corpus.encode(source, args.output, **given)
    say(f"Saved {corpus.total_words:,} words in {len(corpus):,} sentences to {args.output}.")
    show(args, {"output": args.output, "words": corpus.total_words, "sentences": len(corpus)})


def open_corpus(args: argparse.Namespace) -> tuple[TextCorpus | Corpus, list[str]]:
    """The corpus, and the files that it is in."""
    files = [file for name in args.corpus for file in _files_of(name)]
    readers = [_reader(file, args) for file in files]
    if not (encoded := next(filter(stored.is_stored, files), None)):
        return _Chain(readers), files
    if len(files) > 1 or args.tokenize:
        raise ValueError(
            f"{encoded} is already encoded. Give it alone and without --tokenize, or give the text."
        )
    return Corpus(encoded), files


def _files_of(name: str) -> list[str]:
    """A folder gives all the files below it that are not hidden, in order of path."""
    if is_pattern(name):  # quoted, or from a shell that leaves patterns to programs
        return PathLineSentences(name).input_files
    if not os.path.isdir(name):
        if name != "-" and "://" not in name:
            os.stat(os.path.expanduser(name))  # a missing file is reported before others are read
        return [name]
    files = list(_visible_files(Path(name)))
    if not files:
        raise ValueError(f"The folder {name} has no files to train on.")
    return files


def _visible_files(folder: Path) -> Iterator[str]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if not path.name.startswith("."):
            yield from _visible_files(path) if path.is_dir() else [str(path)]


def _reader(file: str, args: argparse.Namespace) -> TextCorpus:
    source: Source = sys.stdin.buffer if file == "-" else file
    options: dict[str, Any] = {"encoding": args.encoding} if args.encoding else {}
    tokenizer = {n: value for n in _TOKENIZER_OPTIONS if (value := getattr(args, n)) is not None}
    if args.tokenize:
        return RawText(source, **options, **tokenizer)
    if tokenizer:
        args.parser.error(f"{option_for(next(iter(tokenizer)))} needs --tokenize")
    return LineSentence(source, None, **options)


class _Chain(TextCorpus):
    """Several corpora as one, still read natively."""

    def __init__(self, parts: Sequence[TextCorpus]) -> None:
        super().__init__(None, parts[0].encoding)
        self._parts = parts

    def _blocks(self) -> Iterator[bytes]:
        for part in self._parts:
            yield from part._blocks()

    def shards(self) -> list[TextCorpus] | None:
        shards = [shard for part in self._parts for shard in part.shards() or ()]
        return shards if len(shards) == len(self._parts) else None
