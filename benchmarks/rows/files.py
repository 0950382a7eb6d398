"""Each save and load. Only wordvane waits for the disk, and only its files have checksums."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from rows.contest import Contest
from rows.data import Data


@dataclass(frozen=True)
class Format:
    subjects: Callable[[Data], tuple[Any, Any]]
    methods: tuple[str, str] = ("save", "load")
    options: dict[str, Any] = field(default_factory=dict)

    def save(self, subject: Any, path: Path) -> None:
        getattr(subject, self.methods[0])(str(path), **self.options)

    def load(self, like: Any, path: Path, **more: Any) -> Any:
        return getattr(type(like), self.methods[1])(str(path), **self.options, **more)


def tenth_of_tables(data: Data) -> tuple[Any, Any]:
    table = data.large_tables[1]
    table = table.vectors_for_all(table.index_to_key[: len(table) // 10])
    return table.to_gensim(), table


VECTOR_FILE = ("save_word2vec_format", "load_word2vec_format")
MODEL = Format(attrgetter("large_models"))
FORMATS = {
    "a model of a million words": MODEL,
    "KeyedVectors": Format(attrgetter("large_tables")),
    "a binary vector file": Format(attrgetter("large_tables"), VECTOR_FILE, {"binary": True}),
    "a text file of 20,000 vectors": Format(tenth_of_tables, VECTOR_FILE),
    "Phrases": Format(attrgetter("phrases")),
    "FrozenPhrases": Format(attrgetter("frozen_phrases")),
}


def is_equal(a: Any, b: Any) -> bool:
    a, b = (getattr(model, "wv", model) for model in (a, b))
    if hasattr(a, "vectors"):
        return a.index_to_key == b.index_to_key and np.array_equal(a.vectors, b.vectors)
    if hasattr(a, "phrasegrams"):
        return a.phrasegrams == b.phrasegrams
    return dict(a.vocab.items()) == dict(b.vocab.items())


def verdict(theirs: Any, ours: Any) -> str:
    return "equal" if is_equal(theirs, ours) else "DIFFERENT"


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def write_and_flush(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def saving(data: Data, kind: Format) -> Contest:
    """Each turn starts with no file, so neither library waits for the other's to reach the disk."""
    subjects, folder = kind.subjects(data), data.folder / "saved"

    path = emptied(folder) / "file"
    kind.save(subjects[1], path)
    read_back = verdict(subjects[0], kind.load(subjects[1], path))
    return Contest.of(
        partial(kind.save, path=path),
        subjects,
        lambda *results: read_back,
        bare=partial(write_and_flush, path, path.read_bytes()),
        settle=partial(emptied, folder),
    )


def loading(data: Data, kind: Format, from_gensim: bool = False, **options: Any) -> Contest:
    """Each library reads its own file, unless both read gensim's."""
    (peer, ours), folder = kind.subjects(data), emptied(data.folder / "saved")
    kind.save(peer, folder / "peer")
    if not from_gensim:
        kind.save(ours, folder / "ours")
    os.sync()
    return Contest(
        partial(kind.load, peer, folder / "peer", **options),
        partial(kind.load, ours, folder / ("peer" if from_gensim else "ours"), **options),
        verdict,
    )


ROWS = {
    **{
        f"{verb} {name}": partial(action, kind=kind)
        for name, kind in FORMATS.items()
        for verb, action in [("save", saving), ("load", loading)]
    },
    'load the model with mmap="r"': partial(loading, kind=MODEL, mmap="r"),
    "load the model from gensim's file": partial(loading, kind=MODEL, from_gensim=True),
    "load Phrases from gensim's file": partial(loading, kind=FORMATS["Phrases"], from_gensim=True),
}
