"""An index that makes `most_similar` several times quicker without changing its result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.models.vector_queries import Neighbours, VectorQueries
from wordvane.vectors import search
from wordvane.vectors.quantized import QuantizedRows

_WATCHED_ROWS = 64


class Int8Indexer:
    """For `most_similar(..., indexer=)`: scans an int8 copy, then ranks the close rows exactly.

    It takes a quarter of the vectors' memory. It rebuilds itself after training, after an edit
    through KeyedVectors' methods, and when `vectors` is replaced. After writing single rows
    straight into `vectors`, call `refresh`.

    Args:
        model: KeyedVectors, or a model that has them as `wv`.
    """

    def __init__(self, model: Any) -> None:
        self._table: VectorQueries = getattr(model, "wv", model)
        if not isinstance(self._table, VectorQueries):
            raise TypeError(f"Expected KeyedVectors or a model, not {type(model).__name__}.")
        self.refresh()

    def refresh(self) -> None:
        """Rebuilds the index from the vectors as they are now."""
        self._rows = QuantizedRows(self._table._keyed_rows())
        self._source, self._source_mark = self._table.vectors, self._mark()

    def _mark(self) -> tuple[int, int, bytes]:
        vectors = self._table._keyed_rows()
        watched = vectors[:: max(1, len(vectors) // _WATCHED_ROWS)]
        return self._table._edit_count, len(vectors), watched.tobytes()

    def most_similar(self, vector: NDArray[Any], num_neighbors: int) -> Neighbours:
        """The nearest (key, cosine) pairs to a vector."""
        return self._nearest(self._table._query([np.asarray(vector)])[0], set(), num_neighbors)

    def _nearest(self, query: NDArray[Any], excluded: set[int], topn: int) -> Neighbours:
        if self._table.vectors is not self._source or self._mark() != self._source_mark:
            self.refresh()
        vectors = self._table._keyed_rows()
        rows = self._rows.shortlist(query, topn + len(excluded))
        if len(rows) > len(vectors) // 8:  # gathering so many costs more than scanning them all
            return self._table._ranked(
                range(len(vectors)), search.cosines(vectors, query), excluded, topn
            )
        scores = search.cosines(vectors[rows], query)
        return self._table._ranked(rows.tolist(), scores, excluded, topn)
