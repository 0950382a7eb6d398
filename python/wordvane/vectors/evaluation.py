"""Scoring vectors against analogy and word-similarity sets."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.vectors import search

logger = logging.getLogger(__name__)

Section = dict[str, Any]
# From the rows of (a, b, c) for each question, and a count: the rows of its best answers, in order.
Solver = Callable[[NDArray[np.int64], int], Iterable[Sequence[int]]]

_GUESSES = 8  # enough to get past the question's own words, in several spellings


class Lexicon:
    """Finds the row of a test word. Of keys that differ only in case, the earliest wins."""

    def __init__(self, keys: Sequence[Any], case_insensitive: bool) -> None:
        self.fold: Callable[[str], str] = str.upper if case_insensitive else str
        self.words = list(map(self.fold, map(str, keys)))
        self.rows = dict(zip(reversed(self.words), reversed(range(len(keys))), strict=True))


def solve_by_addition(vectors: NDArray[Any], triples: NDArray[np.int64], count: int) -> Any:
    """3CosAdd: the rows nearest to b - a + c."""
    for start in range(0, len(triples), 4096):
        a, b, c = (search.unit_rows(vectors[rows]) for rows in triples[start : start + 4096].T)
        yield from (rows for rows, _ in search.nearest_many(vectors, b - a + c, count))


def solve_by_multiplication(vectors: NDArray[Any], triples: NDArray[np.int64], count: int) -> Any:
    """3CosMul. Neighbouring questions share most of their words, so each is scanned once."""
    step = max(1, 2**24 // max(1, len(vectors)))
    for start in range(0, len(triples), step):
        block = triples[start : start + step]
        rows = np.unique(block)
        queries = np.array([search.unit(vector) for vector in vectors[rows]])
        cosines = dict(zip(rows, search.cosines_of_each(vectors, queries), strict=True))
        for a, b, c in block:
            yield search.best(search.cosmul([cosines[b], cosines[c]], [cosines[a]]), count)


def score_analogies(
    sections: Iterable[tuple[str, Sequence[tuple[str, ...]]]],
    lexicon: Lexicon,
    solve: Solver,
    unknown_is_wrong: bool,
) -> tuple[float, list[Section]]:
    """The share of right answers, and each section's right and wrong questions, then the total."""
    folded = [(name, [tuple(map(lexicon.fold, q)) for q in qs]) for name, qs in sections]
    questions = [question for _, section in folded for question in section]
    known = [q for q in questions if all(map(lexicon.rows.__contains__, q))]
    triples = np.array([[lexicon.rows[word] for word in q[:3]] for q in known], np.int64)
    is_right = dict.fromkeys(questions if unknown_is_wrong else (), False)
    for question, guesses in zip(known, solve(triples, _GUESSES), strict=True):
        answers = (lexicon.words[row] for row in guesses)
        is_right[question] = (
            next((w for w in answers if w not in question[:3]), None) == question[3]
        )

    results: list[Section] = []
    for name, section in [*folded, ("Total accuracy", questions)]:
        correct = [q for q in section if is_right.get(q)]
        incorrect = [q for q in section if is_right.get(q) is False]
        results.append({"section": name, "correct": correct, "incorrect": incorrect})
        score = log_accuracy(results[-1])
    level = logging.INFO if known else logging.WARNING
    logger.log(level, "%d of %d questions have all four words known", len(known), len(questions))
    return score, results


def log_accuracy(section: Section) -> float:
    """Logs and returns a section's share of right answers."""
    right = len(section["correct"])
    total = right + len(section["incorrect"])
    if not total:
        return 0.0
    logger.info("%s: %.1f%% (%d/%d)", section["section"], 100 * right / total, right, total)
    return right / total


def score_word_pairs(
    pairs: Sequence[tuple[str, str, float]],
    lexicon: Lexicon,
    vectors: NDArray[Any],
    unknown_is_zero: bool,
) -> tuple[Any, Any, float]:
    """Pearson's and Spearman's results, and the percentage of pairs with an unknown word."""
    from scipy import stats

    human, cosines, unknown = [], [], 0
    find, fold = lexicon.rows.get, lexicon.fold
    for first, second, score in pairs:
        a, b = find(fold(first), -1), find(fold(second), -1)
        known = a >= 0 and b >= 0
        unknown += not known
        if known or unknown_is_zero:
            human.append(score)
            cosines.append(float(search.cosine(vectors[a], vectors[b])) if known else 0.0)
    if len(human) < 2 or unknown == len(pairs):
        raise ValueError(
            f"Only {len(pairs) - unknown} of {len(pairs)} pairs have both words among the "
            f"{len(vectors):,} keys searched, and a correlation needs two."
        )
    columns = np.array([human, cosines])
    return stats.pearsonr(*columns), stats.spearmanr(*columns), 100 * unknown / len(pairs)


def log_word_pairs(pearson: Any, spearman: Any, oov: float, pairs: object) -> None:
    """Logs the result of `score_word_pairs` for the set called `pairs`."""
    message = "%s: Pearson %.4f, Spearman %.4f, %.1f%% of pairs with an unknown word"
    logger.info(message, pairs, pearson[0], spearman[0], oov)
