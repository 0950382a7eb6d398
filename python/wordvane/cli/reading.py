"""Opening vectors in whatever format a file turns out to have."""

import argparse
import io
import re
import sys
from pathlib import Path
from typing import NamedTuple

from wordvane import parameters
from wordvane.formats import gensim_pickle, vector_lines
from wordvane.formats.streams import (
    DECOMPRESSION_ERRORS,
    PathOrHandle,
    bytes_left,
    open_for_reading,
)
from wordvane.formats.vector_reader import VectorFileError
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.saveload import SaveLoad, load_any

_SNIFFED_BYTES = 1 << 16
_HEADER = re.compile(rb"\s*\d+[ \t]+\d+[ \t\r]*\n")


class Opened(NamedTuple):
    format: str
    model: SaveLoad


def add_source(parser: argparse.ArgumentParser) -> None:
    """The arguments that `open_source` reads."""
    parser.add_argument(
        "source", metavar="VECTORS", help="a wordvane, gensim, word2vec, GloVe or .vec file"
    )
    group = parser.add_argument_group("reading word2vec, GloVe and .vec files")
    group.add_argument("--encoding", default="utf-8", metavar="NAME", help="default: utf-8")
    group.add_argument(
        "--unicode-errors",
        default="strict",
        choices=["strict", "replace", "ignore"],
        help="what to do with a word that does not decode",
    )


def open_source(args: argparse.Namespace, mapped: bool = False) -> Opened:
    return open_file(args.source, mapped, args.encoding, args.unicode_errors)


def source_vectors(args: argparse.Namespace) -> KeyedVectors:
    """The vectors alone, as soon as can be."""
    return vectors_of(open_source(args, mapped=True).model, args.source)


def open_file(
    path: str, mapped: bool = False, encoding: str = "utf-8", unicode_errors: str = "strict"
) -> Opened:
    """With `mapped`, a plain wordvane file's matrices are neither read nor checked."""
    source = _readable_twice(path)
    try:
        with open_for_reading(source) as stream:
            is_plain = bytes_left(stream) is not None
            start = stream.read(_SNIFFED_BYTES)
        if isinstance(source, io.BytesIO):
            source.seek(0)
        if start[8:].startswith(b'{"__metadata__"'):
            return Opened("wordvane", load_any(source, "r" if mapped and is_plain else None))
        if gensim_pickle.is_pickle(start):
            return Opened("gensim", load_any(source))
        binary = _is_binary(start)
        vectors = KeyedVectors.load_word2vec_format(
            source, None, binary, parameters.encoding("encoding", encoding), unicode_errors
        )
    except VectorFileError:
        raise
    except DECOMPRESSION_ERRORS as error:
        raise OSError(f"Cannot read {path}, which may be damaged or cut short: {error}") from error
    return Opened("binary" if binary else "text", vectors)


def vectors_of(model: SaveLoad, path: str) -> KeyedVectors:
    vectors = getattr(model, "wv", model)
    if not isinstance(vectors, KeyedVectors):
        raise ValueError(f"{path} holds a {type(model).__name__}, which has no word vectors.")
    return vectors


def _readable_twice(path: str) -> PathOrHandle:
    """A pipe gives its bytes only once."""
    if path != "-" and not Path(path).is_fifo():
        return path
    copy = io.BytesIO(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    copy.name = "<stdin>" if path == "-" else path
    return copy


def _is_binary(start: bytes) -> bool:
    """Whether a header is followed by bytes that are not lines of numbers."""
    header = _HEADER.match(start)
    rows = start[header.end() :] if header else b""
    if rows.isascii() and not vector_lines.looks_binary(rows):
        return False
    return not vector_lines.usual_width([line for line in rows.split(b"\n")[:50] if line.strip()])
