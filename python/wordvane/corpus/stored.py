"""An encoded corpus as a `Record`, for its file and for the journey between machines."""

import os
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.encoded import EncodedCorpus, ReadOptions, Segment
from wordvane.corpus.word_counts import Page, Shelf, ShelfBuilder
from wordvane.formats import model_file
from wordvane.formats.keys import pack_keys
from wordvane.formats.model_file import Record
from wordvane.formats.pages import checksum_of

KIND = "Corpus"

_DTYPES = {"tokens": np.uint32, "counts": np.int64, "keys": np.uint8}


def to_record(corpus: EncodedCorpus, options: ReadOptions) -> Record:
    """Each array is a matrix of one column, since matrices are what a model file maps."""
    with ShelfBuilder(options.memory // 4, options.folder) as builder:
        word_ends = [builder.put(segment.words)[1] for segment in corpus.segments]
        shelf = builder.finish()
    for page in shelf.pages:
        if isinstance(page.layout, list):
            pack_keys(page.layout)  # raises, naming the key
    arrays: tuple[NDArray[Any], ...] = (corpus.tokens, shelf.counts, shelf.packed_keys)
    meta = {
        "sentences": corpus.sentence_count,
        "token_ends": np.cumsum([len(segment.tokens) for segment in corpus.segments]).tolist(),
        "word_ends": word_ends,
        "pages": shelf.pages,
    }
    return Record(meta, {name: a[:, None] for name, a in zip(_DTYPES, arrays, strict=True)})


def from_record(record: Record) -> EncodedCorpus:
    """Raises ValueError, LookupError or TypeError if the record is not whole."""
    meta = record.meta
    tokens, counts, keys = (
        np.asarray(record.arrays[name]).astype(dtype, casting="no", copy=False).reshape(-1)
        for name, dtype in _DTYPES.items()
    )
    if (meta["token_ends"][-1], meta["word_ends"][-1]) != (len(tokens), len(counts)):
        raise ValueError("its segments do not fit its arrays")
    shelf = Shelf(counts, keys, [Page(*page) for page in meta["pages"]])
    edges = zip(pairwise([0, *meta["token_ends"]]), pairwise([0, *meta["word_ends"]]), strict=True)
    segments = [Segment(tokens[first:end], shelf.table(*words)) for (first, end), words in edges]
    return EncodedCorpus(tokens, segments, int(meta["sentences"]))


def is_stored(path: str | os.PathLike[str]) -> bool:
    """Whether a path is that of a local file that starts as an encoded corpus does."""
    if not os.path.isfile(path := os.path.expanduser(path)):
        return False
    with Path(path).open("rb") as file:
        start = file.read(100)
    return start[8:].startswith(model_file.HEADER_START) and f'"kind":"{KIND}"'.encode() in start


def _checksum(record: Record) -> int:
    """A model file does not check the arrays that it maps."""
    return checksum_of(*(record.arrays[name].reshape(-1) for name in _DTYPES))


def write(stream: IO[bytes], corpus: EncodedCorpus, options: ReadOptions) -> None:
    record = to_record(corpus, options)
    record.meta["checksum"] = _checksum(record)
    model_file.write(stream, KIND, record)


def read(path: str) -> EncodedCorpus:
    """Maps a file, after checking all of it."""
    if os.path.exists(path) and not is_stored(path):
        raise model_file.ModelFileError(
            f"{path} is not an encoded corpus. Make one with Corpus.encode(source, path)."
        )
    _, record = model_file.read(path, mmap="r")
    try:
        if _checksum(record) != record.meta["checksum"]:
            raise ValueError("its checksum does not match")
        return from_record(record)
    except (ValueError, LookupError, TypeError) as error:
        raise model_file.damaged(path, str(error)) from error
