"""`wordvane train`."""

import argparse
import inspect
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wordvane.cli import writing
from wordvane.cli.console import Commands, add_command, count, option_for, say, show
from wordvane.cli.models import MODELS, add_model_options, model_arguments
from wordvane.cli.reading import open_file, vectors_of
from wordvane.corpus.raw_text import RawText
from wordvane.corpus.readers import LineSentence, TextCorpus
from wordvane.corpus.text import Source

_TOKENIZER_OPTIONS = ("min_len", "max_len", "deacc")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, train, "train a model on text")
    parser.usage = "%(prog)s CORPUS [CORPUS ...] -o PATH [--model NAME] [options]"
    parser.add_argument(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="a file with a sentence a line (plain or compressed), a folder, or - for stdin",
    )
    parser.add_argument("-o", "--output", required=True, metavar="PATH", help="where to save")
    writing.add_format(parser)
    parser.add_argument("--model", choices=MODELS, default="cbow", help="default: cbow")

    raw = parser.add_argument_group("raw text")
    raw.add_argument(
        "--tokenize", action="store_true", help="lower-case, and drop digits and punctuation"
    )
    defaults = inspect.signature(RawText).parameters
    for name, which in [("min_len", "shorter"), ("max_len", "longer")]:
        about = f"drop {which} words (default: {defaults[name].default})"
        raw.add_argument(option_for(name), type=count, metavar="N", help=about)
    raw.add_argument("--deacc", action="store_true", default=None, help="remove accents")
    add_model_options(parser)


def train(args: argparse.Namespace) -> None:
    arguments = model_arguments(args)
    files = [file for name in args.corpus for file in _files_of(name)]
    corpus = _Chain([_reader(file, args) for file in files])
    _check_paths(args, files)
    if args.pretrained:
        arguments["pretrained"] = vectors_of(open_file(args.pretrained).model, args.pretrained)

    started = time.perf_counter()
    model = MODELS[args.model].cls(corpus, **arguments)
    seconds = time.perf_counter() - started
    writing.write_output(args, model, "The model")
    say(
        f"Trained {args.model} on {model.corpus_total_words:,} words in {seconds:.1f} s. "
        f"Saved {len(model.wv):,} vectors of size {model.wv.vector_size} to {args.output}."
    )
    result = {
        "model": args.model,
        "output": args.output,
        "format": writing.output_format(args),
        "corpus_words": model.corpus_total_words,
        "words": len(model.wv),
        "vector_size": model.wv.vector_size,
        "seconds": seconds,
        "loss_history": getattr(model, "loss_history", []),
    }
    show(args, result)


def _check_paths(args: argparse.Namespace, files: list[str]) -> None:
    inputs = [*args.corpus, *files, *filter(None, [args.pretrained])]
    if args.checkpoint:
        writing.refuse_overlap(args.checkpoint, inputs)
        inputs.append(args.checkpoint)
    writing.check_output(args, inputs)


def _files_of(name: str) -> list[str]:
    """A folder gives all the files below it that are not hidden, in order of path."""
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

    def text_blocks(self) -> Iterator[str]:
        for part in self._parts:
            yield from part.text_blocks()
