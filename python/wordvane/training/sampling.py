"""How often each word is kept, and how often it is drawn as noise."""

import math

import numpy as np
from numpy.typing import NDArray

from wordvane._native.tables import alias_table

_ALWAYS = 2**31  # in wv_token_rule


def keep_chances(counts: NDArray[np.int64], sample: float, total: float) -> NDArray[np.float64]:
    """word2vec's subsampling. A `sample` of 1 or more is the count at which it begins."""
    if not sample:
        return np.ones(len(counts))
    threshold = sample * total if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)
    ratio = np.maximum(counts, 1) / max(threshold, 1e-300)
    return np.where(counts > 0, np.minimum(1.0, (np.sqrt(ratio) + 1) / ratio), 1.0)


def token_rules(rows: NDArray[np.int32], chances: NDArray[np.float64]) -> NDArray[np.uint32]:
    """For each token id: its row, and its chance of being kept, which is 0 for row -1."""
    known = np.maximum(rows, 0)
    keep = np.where(rows >= 0, np.ceil(chances[known] * _ALWAYS), 0)
    return np.stack([known, keep], axis=1).astype(np.uint32)


def noise_weights(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """In proportion to count ** exponent, whatever the exponent's size."""
    weights = np.maximum(counts, 1, dtype=np.float64)
    np.log(weights, out=weights)  # in place, since fresh memory costs more than the arithmetic
    weights *= exponent
    weights -= weights.max()
    return np.exp(weights, out=weights)


def noise_table(counts: NDArray[np.int64], exponent: float) -> NDArray[np.uint32]:
    return alias_table(noise_weights(counts, exponent))
