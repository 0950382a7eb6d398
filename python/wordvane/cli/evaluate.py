"""`wordvane evaluate`."""

import argparse
import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wordvane.cli.console import Commands, add_command, count, show
from wordvane.cli.reading import add_source, source_vectors
from wordvane.formats.evaluation_sets import read_analogies, read_word_pairs
from wordvane.formats.streams import open_for_reading
from wordvane.models.keyedvectors import KeyedVectors

Scores = dict[str, Any]


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, evaluate, "score vectors on analogy and word-similarity sets")
    add_source(parser)
    parser.add_argument(
        "sets",
        nargs="+",
        metavar="SET",
        help="a UTF-8 file whose lines are four words, or two words and a score",
    )
    parser.add_argument("--restrict-vocab", type=count, metavar="N", help="use the first N words")
    parser.add_argument("--case-sensitive", action="store_true", help="do not fold case")
    parser.add_argument("--sections", action="store_true", help="list each section of analogies")


def evaluate(args: argparse.Namespace) -> None:
    sets = [(path, *_line_counts(path)) for path in args.sets]
    vectors = source_vectors(args)
    options: dict[str, Any] = {"case_insensitive": not args.case_sensitive}
    if args.restrict_vocab:
        options["restrict_vocab"] = args.restrict_vocab
    results = []
    for path, analogies, pairs in sets:
        scores = (
            _score_analogies(vectors, path, options)
            if analogies > pairs
            else _score_pairs(vectors, path, pairs, options)
        )
        results.append({"file": path, "total": max(analogies, pairs), **scores})
    show(args, results, (row for scores in results for row in _rows(scores, args.sections)))


def _line_counts(path: str) -> tuple[int, int]:
    """How many lines are analogies and how many are pairs, which tells the kind of set."""
    with open_for_reading(path) as stream:
        try:
            stream.read().decode()
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    analogies = pairs = 0
    with warnings.catch_warnings(action="ignore"):
        with suppress(ValueError):
            analogies = sum(len(questions) for _, questions in read_analogies(path))
        with suppress(ValueError):
            pairs = len(read_word_pairs(path))
    if not analogies and not pairs:
        raise ValueError(f"No line of {path} holds four words, or two words and a score.")
    return analogies, pairs


def _score_analogies(vectors: KeyedVectors, path: str, options: dict[str, Any]) -> Scores:
    *sections, total = vectors.evaluate_word_analogies(path, **options)[1]
    named = [{"section": section["section"], **_accuracy(section)} for section in sections]
    return {"kind": "analogies", **_accuracy(total), "sections": named}


def _accuracy(section: dict[str, Any]) -> Scores:
    used = len(section["correct"]) + len(section["incorrect"])
    return {"used": used, "accuracy": len(section["correct"]) / used if used else math.nan}


def _score_pairs(vectors: KeyedVectors, path: str, total: int, options: dict[str, Any]) -> Scores:
    try:
        pearson, spearman, unknown_percent = vectors.evaluate_word_pairs(path, **options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    used = total - round(total * unknown_percent / 100)
    return {"kind": "pairs", "used": used, "spearman": spearman[0], "pearson": pearson[0]}


def _rows(scores: Scores, with_sections: bool) -> Iterator[tuple[str, str, str]]:
    coverage = f"{scores['used']:,} of {scores['total']:,} {scores['kind']}"
    if scores["kind"] == "pairs":
        correlations = f"Spearman {scores['spearman']:.3f}, Pearson {scores['pearson']:.3f}"
        yield scores["file"], correlations, coverage
        return
    yield scores["file"], _percent(scores), coverage
    for section in scores["sections"] if with_sections else ():
        yield f"  {section['section']}", _percent(section), f"{section['used']:,}"


def _percent(scores: Scores) -> str:
    return f"{scores['accuracy']:.1%} correct" if scores["used"] else "no known question"
