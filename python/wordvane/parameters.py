"""Checks for users' settings. Each returns the plain value, or raises an error that names it."""

import codecs
import math
import numbers
import operator
import os
import re
from typing import Any

import numpy as np

from wordvane.cores import usable_cores
from wordvane.limits import MAX_WORKERS

_BYTES_PER_UNIT = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


def integer(name: str, value: Any, lowest: int, highest: int = 2**63 - 1) -> int:
    """A whole number from `lowest` to `highest`. 1e6 is one; "5" is not."""
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if not lowest <= float(value) or not float(value) <= highest or value != math.floor(value):
        bounds = f"at least {lowest}" if highest == 2**63 - 1 else f"from {lowest} to {highest:,}"
        raise ValueError(f"{name} must be an integer {bounds}, not {value!r}.")
    return operator.index(math.floor(value))


def optional_integer(name: str, value: Any, lowest: int) -> int | None:
    return None if value is None else integer(name, value, lowest)


def number(name: str, value: Any, lowest: float = -math.inf) -> float:
    """A finite number that is at least `lowest`."""
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not math.isfinite(value) or float(value) < lowest:
        bounds = "" if lowest == -math.inf else f", at least {lowest:g}"
        raise ValueError(f"{name} must be a finite number{bounds}, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value!r}.")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, numbers.Real | np.bool_) or value not in (0, 1):
        raise ValueError(f"{name} must be 0, 1, False or True, not {value!r}.")
    return bool(value)


def optional_flag(name: str, value: Any) -> bool | None:
    return None if value is None else flag(name, value)


def switch(name: str, value: Any) -> int:
    """A flag that gensim keeps as 0 or 1."""
    return int(flag(name, value))


def seed(name: str, value: Any) -> int:
    """None means a fresh seed, which the model keeps so that the run can be repeated."""
    return int.from_bytes(os.urandom(4)) if value is None else integer(name, value, 0, 2**128)


def workers(name: str, value: Any) -> int:
    """None and -1 mean every usable core."""
    if value is None or value == -1:
        return usable_cores()
    return integer(name, value, 1, MAX_WORKERS)


def byte_size(name: str, value: Any) -> int:
    """A number of bytes, or text such as "256MB" or "1.5 GB" (units are powers of 1024)."""
    if not isinstance(value, str):
        return integer(name, value, 1)
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([KMGT]?)I?B?\s*", value.upper())
    if not match:
        raise ValueError(f'{name} must be a size such as "512MB" or "4GB", not {value!r}.')
    return integer(name, int(float(match[1]) * _BYTES_PER_UNIT[match[2]]), 1)


def encoding(name: str, value: Any) -> str:
    try:
        codecs.lookup(value)
    except (LookupError, TypeError):
        raise ValueError(f'{name} must be a codec\'s name, like "utf-8", not {value!r}.') from None
    return str(value)
