"""Phrases and tokenising beside gensim, with a check that both give the same result.

python benchmarks/phrases.py CORPUS [--raw TEXT...] [--lines N]
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import gensim

import wordvane
from common import describe_machine, print_header, print_row
from wordvane.cores import usable_cores
from wordvane.models.phrases import ENGLISH_CONNECTOR_WORDS
from wordvane.models.word2vec import LineSentence

LIBRARIES = (gensim, wordvane)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def compare(
    task: str, work: Callable[[Any], Any], subjects: Any, outcome: Callable[[Any], Any] = int
) -> list[Any]:
    """Prints a row for `work` on gensim's subject and on wordvane's, and returns both results."""
    (slow, expected), (fast, result) = (timed(work, subject) for subject in subjects)
    same = "yes" if outcome(result) == outcome(expected) else "NO"
    print_row(task, f"{slow:.2f}", f"{fast:.3f}", f"{slow / fast:.1f}x", same)
    return [expected, result]


def size_of(model: Any) -> tuple[int, int]:
    return len(model.vocab), sum(model.vocab.values())


def words_of(model: Any) -> list[str]:
    return list(model.wv.index_to_key)


def compare_learning(sentences: list[list[str]], path: Path) -> list[Any]:
    def learn_with_connectors(library: Any) -> Any:
        lines = library.models.word2vec.LineSentence(path)
        return library.models.Phrases(lines, connector_words=ENGLISH_CONNECTOR_WORDS)

    compare("learn from a file, with connector words", learn_with_connectors, LIBRARIES, size_of)
    return compare(
        "learn from lists", lambda lib: lib.models.Phrases(sentences), LIBRARIES, size_of
    )


def compare_applying(models: list[Any], sentences: list[list[str]]) -> None:
    frozen = compare("freeze", lambda model: model.freeze(), models, lambda f: f.phrasegrams)
    short = [sentence[:3] for sentence in sentences]
    for name, pair in ("phrases", models), ("frozen", frozen):
        compare(f"iterate {name}[corpus]", lambda model: sum(map(len, model[sentences])), pair)
        compare(f"{name}[sentence], 3 words", lambda model: sum(len(model[s]) for s in short), pair)

    def train(subject: tuple[Any, Any]) -> Any:
        library, model = subject
        return library.models.Word2Vec(model[sentences], epochs=1, workers=usable_cores())

    compare("CBOW on frozen[corpus], 1 epoch", train, zip(LIBRARIES, frozen, strict=True), words_of)


def compare_tokenising(path: Path) -> None:
    lines = path.read_text("utf-8").split("\n")

    def count_words(library: Any) -> int:
        return sum(len(library.utils.simple_preprocess(line)) for line in lines)

    def build_vocab(library: Any) -> Any:
        model = library.models.Word2Vec()
        if library is wordvane:
            model.build_vocab(wordvane.utils.RawText(path))
        else:
            with path.open(encoding="utf-8") as file:
                model.build_vocab(map(gensim.utils.simple_preprocess, file))
        return model

    compare(f"simple_preprocess, {path.name}", count_words, LIBRARIES)
    compare(f"build_vocab from raw text, {path.name}", build_vocab, LIBRARIES, words_of)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="tokenised text, a sentence a line")
    parser.add_argument("--raw", type=Path, nargs="*", default=[], help="plain untokenised text")
    parser.add_argument("--lines", type=int, help="use only this many of the corpus's lines")
    arguments = parser.parse_args()

    sentences = list(islice(LineSentence(arguments.corpus), arguments.lines))
    gc.freeze()  # or each full collection would walk the corpus, for both libraries
    print(f"{sum(map(len, sentences)):,} tokens; {describe_machine()}")
    print_header("task", "gensim, s", "wordvane, s", "ratio", "same result")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        wordvane.utils.save_as_line_sentence(sentences, path)
        models = compare_learning(sentences, path)
    compare_applying(models, sentences)
    for path in arguments.raw:
        compare_tokenising(path)


if __name__ == "__main__":
    main()
