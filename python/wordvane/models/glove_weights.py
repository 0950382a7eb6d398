"""GloVe's settings and arrays, kept in step with its vocabulary and with `wv`, and saved."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane.cores import thread_count
from wordvane.corpus.cooccurrence import weighting_name
from wordvane.corpus.vocabulary import Vocabulary
from wordvane.formats.model_file import Record
from wordvane.limits import MAX_WINDOW
from wordvane.models.base import EmbeddingModel, trainable
from wordvane.models.settings import Setting
from wordvane.threads import map_on_threads
from wordvane.training.glove_arena import FRESH_SCALARS, Floats, Weights

_WORD, _CONTEXT = 0, 1
_SUMS, _DIFFERENCES = 0, 1  # streams of random numbers
_CHUNK_FLOATS = 1 << 16
_ROUNDING = 4 * np.finfo(np.float32).eps


class GloVeWeights(EmbeddingModel):
    """`wv.vectors` is the sum of the two kinds of vector, and the one that users may change."""

    window = Setting(parameters.integer, 1, MAX_WINDOW)
    weighting = Setting(weighting_name)
    symmetric = Setting(parameters.flag)
    x_max = Setting(parameters.positive)
    exponent = Setting(parameters.number, 0)
    alpha = Setting(parameters.positive)

    trained_epochs = 0
    _vectors: Floats = np.zeros((2, 0, 0), np.float32)
    _scalars: Floats = np.zeros((2, 0, len(FRESH_SCALARS)), np.float32)

    @property
    def word_vectors(self) -> Floats:
        """The vectors of the matrix's rows. Read-only."""
        self._follow_wv()
        return _read_only(self._vectors[_WORD])

    @property
    def context_vectors(self) -> Floats:
        """The vectors of the matrix's columns. Read-only."""
        self._follow_wv()
        return _read_only(self._vectors[_CONTEXT])

    @property
    def word_biases(self) -> Floats:
        """A number for each of the matrix's rows. Read-only."""
        self._fit_rows()
        return _read_only(self._scalars[_WORD, :, 0])

    @property
    def context_biases(self) -> Floats:
        """A number for each of the matrix's columns. Read-only."""
        self._fit_rows()
        return _read_only(self._scalars[_CONTEXT, :, 0])

    def _initial_vectors(self, first: int, count: int) -> Floats:
        return self._random_rows(_SUMS, first, count)

    def _random_rows(self, stream: int, first: int, count: int) -> Floats:
        """Half the sum or difference of two such rows has the variance of Stanford's vectors."""
        random = np.random.default_rng([self.seed, stream, first])
        rows = random.random((count, self.vector_size), np.float32)
        rows -= 0.5
        rows *= 2**0.5 / self.vector_size
        return rows

    def _vocabulary_changed(self, added: Vocabulary, update: bool) -> None:
        if not update:
            for name in ("_vectors", "_scalars", "trained_epochs"):
                vars(self).pop(name, None)
        self._fit_rows()

    def _fit_rows(self) -> None:
        """Gives every word its vectors and biases, however it came into `wv`."""
        self._require_vocabulary()
        self._follow_reordering()
        (_, known, size), total = self._vectors.shape, len(self.wv)
        if known > total or (known and size != self.vector_size):
            raise ValueError(
                f"The model has {known} vectors of size {size}, but wv.vectors has the shape "
                f"{self.wv.vectors.shape}. Make a new model, with pretrained=model.wv."
            )
        if known == total:
            return
        vectors = np.empty((2, total, self.vector_size), np.float32)
        vectors[:, :known, :size] = self._vectors[:, :known, : self.vector_size]

        def split_sums(rows: slice) -> None:
            sums = self.wv.vectors[rows]
            differences = self._random_rows(_DIFFERENCES, rows.start, len(sums))
            vectors[_WORD, rows] = (sums + differences) / 2
            vectors[_CONTEXT, rows] = (sums - differences) / 2

        map_on_threads(split_sums, list(self._chunks(known)), thread_count(self.workers))
        scalars = np.full((2, total, len(FRESH_SCALARS)), FRESH_SCALARS, np.float32)
        scalars[:, :known] = self._scalars
        self._vectors, self._scalars = vectors, scalars

    def _chunks(self, first: int = 0) -> Iterator[slice]:
        """Rows in stretches that fit the cache."""
        step = 1 + _CHUNK_FLOATS // self.vector_size
        return (slice(start, start + step) for start in range(first, len(self.wv), step))

    def _reorder(self, old_rows: NDArray[np.int64]) -> None:
        added = len(old_rows) - self._vectors.shape[1]
        if 0 <= added < len(old_rows):  # new words start at zero, and then follow `wv`
            fresh = np.full((2, added, len(FRESH_SCALARS)), FRESH_SCALARS, np.float32)
            self._vectors = np.pad(self._vectors, [(0, 0), (0, added), (0, 0)])[:, old_rows]
            self._scalars = np.concatenate([self._scalars, fresh], axis=1)[:, old_rows]

    def _follow_wv(self) -> None:
        """Where `wv.vectors` has been edited, a word's two vectors each take half the change."""
        self._fit_rows()
        for rows in self._chunks():
            word, context = self._vectors[:, rows]
            change = self.wv.vectors[rows] - (word + context)
            if not change.any():
                continue
            if not np.isfinite(change).all():
                key = self.wv.index_to_key[rows.start + np.isfinite(change).all(axis=1).argmin()]
                raise ValueError(f"The vector of {key!r} is not finite. Set it to numbers first.")
            edited = np.any(abs(change) > _ROUNDING * (abs(word) + abs(context)), axis=1)
            if edited.any():
                self._vectors = trainable(self._vectors)
                self._vectors[:, rows][:, edited] += change[edited] / 2

    def _lend_weights(self) -> Weights:
        self._follow_wv()
        self._vectors, self._scalars = trainable(self._vectors), trainable(self._scalars)
        return Weights(self._vectors, self._scalars, self._locks())

    def _take_back(self, weights: Weights | None) -> None:
        """Brings `wv.vectors` up to date. A frozen row keeps its very bits."""
        if weights is not None:
            self.wv.vectors = trainable(self.wv.vectors)
            unfrozen = True if weights.locks is None else (weights.locks != 0)[:, None]
            word, context = weights.vectors
            np.add(word, context, out=self.wv.vectors, where=unfrozen)

    def _to_record(self) -> Record:
        self._follow_reordering()
        record = super()._to_record()
        record.arrays.update(vectors=self._vectors, scalars=self._scalars)
        return record

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        model = super()._from_record(record)
        model._vectors, model._scalars = record.arrays["vectors"], record.arrays["scalars"]
        return model


def _read_only(array: Floats) -> Floats:
    view = array.view()
    view.flags.writeable = False
    return view
