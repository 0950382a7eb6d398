"""One line of a text vector file, the slow and forgiving way: whatever the native parser leaves."""

import re
from collections import Counter
from collections.abc import Sequence

_FIELD = re.compile(rb"[^ \t]+")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.I)
_DECIMAL_ENDING = re.compile(r"[ \t]-?\d+\.\d+(?:e[-+]?\d+)?\Z")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def trailing_numbers(line: bytes) -> int:
    """How many of the fields after the first are numbers, counting back from the last."""
    fields = _FIELD.findall(line.rstrip())[:0:-1]
    return next((i for i, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def usual_width(lines: Sequence[bytes]) -> int:
    """The number of values that most of these lines have."""
    return Counter(map(trailing_numbers, lines)).most_common(1)[0][0]


def split_row(line: bytes, dim: int) -> tuple[bytes, list[float]]:
    """The last `dim` fields are the vector, and the key is what comes before, spaces and all."""
    line = line.rstrip()
    fields = line.replace(b"\t", b" ").rsplit(None, dim)
    if len(fields) == dim and line.startswith(b" "):
        fields.insert(0, b"")
    if len(fields) <= dim:
        raise ValueError(f"expected {dim} values after the key, found {len(fields) - 1}")
    try:
        values = list(map(float, fields[1:]))
    except ValueError:
        wrong = next(field for field in reversed(fields) if not _NUMBER.fullmatch(field))
        raise ValueError(
            f"expected {dim} values after the key, and {shown(wrong)} is not a number"
        ) from None
    key_end = len(fields[0])
    while line[key_end : key_end + 1] in (b"\r", b"\v", b"\f") and key_end:  # part of the key
        key_end += 1
    return line[:key_end].lstrip(b" \t"), values


def end_in_values(keys: Sequence[str]) -> bool:
    """Whether the keys look as if they had swallowed a value, as too small a width makes them."""
    sample = keys[:1000]
    return sum(1 for key in sample if _DECIMAL_ENDING.search(key)) > 0.9 * len(sample)


def looks_binary(data: bytes) -> bool:
    """Whether there are bytes that no text has."""
    return _CONTROL.search(data) is not None


def shown(text: bytes) -> str:
    """The start of some bytes, for a message."""
    return repr(text[:40].decode(errors="replace"))
