"""Where a command's output goes, and in what format."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from wordvane.cli.reading import vectors_of
from wordvane.formats.atomic import atomic_write
from wordvane.formats.streams import PathOrHandle
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.saveload import SaveLoad
from wordvane.pictures import save_projector

_VECTOR_WRITERS: dict[str, Callable[[KeyedVectors, PathOrHandle], None]] = {
    "vectors": KeyedVectors.save,
    "text": KeyedVectors.save_word2vec_format,
    "binary": lambda vectors, target: vectors.save_word2vec_format(target, binary=True),
    "glove": lambda vectors, target: vectors.save_word2vec_format(target, write_header=False),
}
_FORMAT_OF_EXTENSION = {".txt": "text", ".vec": "text", ".bin": "binary"}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class _Abandon(Exception):
    """Ends a trial write, so that nothing is replaced."""


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=["model", *_VECTOR_WRITERS, "projector"],
        help="default: text for .txt and .vec, binary for .bin, and otherwise model",
    )


def output_format(args: argparse.Namespace) -> str:
    path = Path(args.output.lower())
    extension = Path(path.stem).suffix if path.suffix in _COMPRESSED else path.suffix
    return str(args.format or _FORMAT_OF_EXTENSION.get(extension, "model"))


def target_of(output: str) -> PathOrHandle:
    return sys.stdout.buffer if output == "-" else output


def write_output(args: argparse.Namespace, model: SaveLoad, origin: str) -> None:
    """Writes `model` as `args.output` and `args.format` say. `origin` names it in messages."""
    chosen = output_format(args)
    if chosen == "model":
        model.save(target_of(args.output))
    elif chosen == "projector":
        save_projector(vectors_of(model, origin), args.output)
    else:
        _VECTOR_WRITERS[chosen](vectors_of(model, origin), target_of(args.output))


def check_output(args: argparse.Namespace, inputs: Iterable[str]) -> None:
    """Finds what would go wrong in writing `args.output`, before any long work."""
    is_folder = getattr(args, "format", None) == "projector"
    if args.output == "-":
        if is_folder or getattr(args, "json", False):
            raise ValueError("With --json or --format projector, the output cannot be -.")
        return
    refuse_overlap(args.output, inputs)
    path = Path(args.output).expanduser()
    if is_folder:
        path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path).close()
    elif "://" not in args.output and not path.is_fifo():  # opening these would be writing them
        with suppress(_Abandon), atomic_write(args.output):
            raise _Abandon


def refuse_overlap(output: str, inputs: Iterable[str]) -> None:
    """An input must neither be replaced, nor hold the output when it is read again."""
    written = Path(os.path.realpath(os.path.expanduser(output)))
    for name in inputs:
        read = Path(os.path.realpath(os.path.expanduser(name)))
        if read == written or (read.exists() and written.exists() and read.samefile(written)):
            raise ValueError(f"{output} is also read by this command. Write to another path.")
        if read in written.parents:
            raise ValueError(f"{output} is in {name}, whose files are the corpus. Write elsewhere.")
