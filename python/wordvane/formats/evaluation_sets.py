"""Analogy and word-similarity sets, as people save them."""

import csv
import math
import re
import warnings
from collections.abc import Callable, Iterator
from typing import TypeVar

from wordvane.formats.streams import PathOrHandle, name_of, open_for_reading

Analogy = tuple[str, str, str, str]
Parsed = TypeVar("Parsed")

_ENDS_LIKE_DATA = re.compile(r"(\d|\b(nan|inf|infinity|n/?a)|[!?])\Z", re.I)  # unlike a title


def read_analogies(source: PathOrHandle) -> list[tuple[str, list[Analogy]]]:
    """Named sections of questions. A line is ": name", or four words: a is to b as c is to d."""
    sections: list[tuple[str, list[Analogy]]] = []
    bad_lines = []
    for number, line in _lines(source, "utf8", "Save it as UTF-8"):
        if line.startswith(":") and (line[1:2].isspace() or len(line.split()) != 4):
            sections.append((line[1:].strip(" \t,;"), []))
        elif question := _parse(line, None, _as_analogy):
            if not sections:
                sections.append(("", []))
            sections[-1][1].append(question)
        else:
            bad_lines.append((number, line))
    _report(source, bad_lines, any(questions for _, questions in sections), "four words")
    return sections


def read_word_pairs(
    source: PathOrHandle, delimiter: str = "\t", encoding: str = "utf8"
) -> list[tuple[str, str, float]]:
    """Two words and a score from each line. Titles above the first such line are skipped."""
    pairs = []
    bad_lines = []
    for number, line in _lines(source, encoding, "Pass its encoding=, such as 'latin-1'"):
        if pair := _parse(line, delimiter, _as_pair):
            pairs.append(pair)
        else:
            bad_lines.append((number, line))
        if pair and len(pairs) == 1:
            bad_lines = [(n, text) for n, text in bad_lines if _ENDS_LIKE_DATA.search(text)]
    _report(source, bad_lines, bool(pairs), "two words and a score")
    return pairs


def _as_analogy(fields: list[str]) -> Analogy | None:
    return (fields[0], fields[1], fields[2], fields[3]) if len(fields) == 4 else None


def _as_pair(fields: list[str]) -> tuple[str, str, float] | None:
    try:
        first, second, text = fields
        score = float(text.replace(",", "."))
    except ValueError:
        return None
    return (first, second, score) if first and second and math.isfinite(score) else None


def _lines(source: PathOrHandle, encoding: str, remedy: str) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not blank or comments."""
    with open_for_reading(source) as stream:
        data = stream.read()
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        error.reason += f", in line {number} of {name_of(source)}. {remedy}"
        raise
    for number, line in enumerate(text.splitlines(), 1):
        line = line.removeprefix("\ufeff").strip()
        if line.strip(",;") and not line.startswith("#"):
            yield number, line


def _parse(
    line: str, delimiter: str | None, convert: Callable[[list[str]], Parsed | None]
) -> Parsed | None:
    """Converts the line's fields by the given delimiter, or else by the others that people use."""
    is_simple = '"' not in line or len(delimiter or "") > 1
    if is_simple and (parsed := convert(list(map(str.strip, line.split(delimiter))))):
        return parsed
    return next(filter(None, map(convert, _other_splits(line, delimiter))), None)


def _other_splits(line: str, delimiter: str | None) -> Iterator[list[str]]:
    for separator in f"{delimiter or ''}\t;, ":
        try:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except (csv.Error, ValueError):
            continue
        yield [field.strip() for field in fields if field.strip()]
    yield line.split()


def _report(
    source: PathOrHandle, bad_lines: list[tuple[int, str]], any_good: bool, expected: str
) -> None:
    example = f" Line {bad_lines[0][0]} is {bad_lines[0][1][:80]!r}." if bad_lines else ""
    if not any_good:
        raise ValueError(f"No line of {name_of(source)} holds just {expected}.{example}")
    if bad_lines:
        warnings.warn(
            f"Skipped {len(bad_lines)} of the lines of {name_of(source)}, which should each hold "
            f"just {expected}.{example}",
            stacklevel=4,
        )
