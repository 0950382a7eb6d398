"""What the pictures share: the vectors to draw, their projection and the plotting libraries."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.vocabulary_model import VocabularyModel

Vectors = KeyedVectors | VocabularyModel


def extra(module: str) -> Any:
    """A module of the `plot` extra."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            "Pictures need plotly and scikit-learn, which wordvane's plot extra installs: "
            f"pip install plotly scikit-learn ({error})."
        ) from error


def table_of(source: Vectors) -> KeyedVectors:
    table = getattr(source, "wv", source)
    if not isinstance(table, KeyedVectors):
        raise TypeError(f"Expected a model or its KeyedVectors, not {type(source).__name__}.")
    return table


def first_rows(source: Vectors, limit: int | None) -> tuple[list[Any], NDArray[Any]]:
    """The first keys, which in a trained model are the commonest, and their vectors."""
    table = table_of(source)
    rows = table._keyed_rows()[: parameters.optional_integer("limit", limit, 1)]
    keys = table.index_to_key[: len(rows)]
    return keys, drawable(keys, rows)


def drawable(keys: list[Any], rows: NDArray[Any]) -> NDArray[Any]:
    if not rows.size:
        raise ValueError("There are no vectors to draw.")
    is_finite = np.isfinite(rows).all(axis=1)
    if not is_finite.all():
        raise ValueError(f"The vector of {keys[np.argmin(is_finite)]!r} holds NaN or infinity.")
    return rows


def principal_plane(rows: NDArray[Any]) -> NDArray[np.float64]:
    """Each row's first two principal components, with zeros where there are fewer."""
    centred = rows - rows.mean(axis=0, dtype=np.float64)
    points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    points = np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
    furthest = points[np.abs(points).argmax(axis=0), [0, 1]]
    return np.where(furthest < 0, -points, points)  # LAPACK builds differ on the signs
