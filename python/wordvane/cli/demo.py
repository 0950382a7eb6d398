"""`wordvane demo` trains on text that is already installed: Python's, NumPy's and SciPy's docs."""

import argparse
import re
import sysconfig
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from wordvane.cli.console import Commands, add_command
from wordvane.models.word2vec import Word2Vec
from wordvane.utils import simple_preprocess

QUERIES = ("matrix", "file", "integer", "socket", "gaussian", "thread", "largest")

_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests"}


def add_commands(commands: Commands) -> None:
    add_command(commands, demo, "train on text that is already installed", with_json=False)


def source_files() -> Iterator[Path]:
    packages = (find_spec(name) for name in ("numpy", "scipy"))
    roots = [Path(spec.origin).parent for spec in packages if spec and spec.origin]
    for root in [Path(sysconfig.get_path("stdlib")), *roots]:
        yield from _modules_under(root)


def _modules_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py":
            yield path
        elif path.is_dir() and path.name not in _SKIPPED_FOLDERS:
            yield from _modules_under(path)


def docstring_paragraphs() -> list[list[str]]:
    """Each distinct paragraph of prose, as words."""
    paragraphs = dict.fromkeys(
        paragraph
        for path in source_files()
        for docstring in _DOCSTRING.findall(path.read_text("utf-8", "replace"))
        for paragraph in docstring.split("\n\n")
        if ">>>" not in paragraph
    )
    return [simple_preprocess(paragraph) for paragraph in paragraphs]


def demo(args: argparse.Namespace) -> None:
    sentences, epochs = docstring_paragraphs(), 15
    print(f"Read {sum(map(len, sentences)):,} words of Python's, NumPy's and SciPy's docstrings.")
    started = time.perf_counter()
    model = Word2Vec(sentences, sg=1, epochs=epochs, min_count=20)
    seconds = time.perf_counter() - started
    speed = model.corpus_total_words * epochs / seconds
    print(f"Trained skip-gram for {epochs} epochs in {seconds:.1f} s: {speed:,.0f} words/s.\n")
    for word in QUERIES:
        neighbours = ", ".join(near for near, _ in model.wv.most_similar(word, topn=6))
        print(f"{word:>10}: {neighbours}")
