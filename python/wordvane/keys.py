"""What counts as a sentence and as a word. The native encoder asks here about unusual ones."""

import numbers
import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.limits import MAX_WORD_LENGTH


def check_sentence(sentence: Any, number: int) -> list[Any] | NDArray[np.int64]:
    """The sentence as a list, or as an int64 array. `number` counts from 1, for messages."""
    if type(sentence) is tuple:
        return list(sentence)
    if hasattr(sentence, "__array__") and np.ndim(sentence) == 1:  # tensors and Series too
        sentence = np.asanyarray(sentence)
        if is_integer_array(sentence):
            return np.require(sentence, np.int64, ["C", "A"])
        return list(sentence.tolist())
    if isinstance(sentence, str | bytes):
        raise TypeError(
            f"Sentence {number:,} is the string {reprlib.repr(sentence)}, but each sentence must "
            "be a list of words. Split them first: [text.split() for text in texts]."
        )
    try:
        words = iter(sentence)
    except TypeError:
        raise TypeError(
            f"Sentence {number:,} is {reprlib.repr(sentence)}, but each sentence must be a list "
            "of words. Drop missing sentences; pass a single sentence as [sentence]."
        ) from None
    return list(words)


def is_integer_array(array: NDArray[Any]) -> bool:
    """Whether every element is an integer that int64 holds."""
    if np.ma.isMaskedArray(array) or array.dtype.kind not in "iu":
        return False
    return np.can_cast(array.dtype, np.int64) or array.size == 0 or bool(array.max() < 2**63)


def plain_key(token: Any, sentence_number: int) -> Hashable:
    """The token in the one form that all equal tokens share: np.int64(3) and 3.0 are both 3."""
    if isinstance(token, str):
        if len(token) > MAX_WORD_LENGTH:
            raise ValueError(
                f"Sentence {sentence_number:,} has a word of {len(token):,} characters; the limit "
                f"is {MAX_WORD_LENGTH:,}. Split the text into words."
            )
        return str.__str__(token)
    if isinstance(token, np.generic):
        token = token.item()
    if not _can_be_a_key(token):
        raise TypeError(
            f"Sentence {sentence_number:,} holds {reprlib.repr(token)}, which cannot be a word. "
            "Drop missing values, and use strings, integers or tuples of them."
        )
    if isinstance(token, numbers.Integral) or (isinstance(token, float) and token.is_integer()):
        return int(token)
    key: Hashable = token
    return key


def _can_be_a_key(token: Any) -> bool:
    try:
        hash(token)
        return token is not None and bool(token == token)  # NaN and pandas.NA equal nothing
    except TypeError:
        return False
