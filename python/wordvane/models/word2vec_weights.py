"""Word2Vec's settings and arrays, kept in step with its vocabulary."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane.cores import thread_count
from wordvane.corpus.vocabulary import Vocabulary
from wordvane.formats.model_file import Record
from wordvane.limits import MAX_NEGATIVE, MAX_WINDOW
from wordvane.models.base import EmbeddingModel, trainable
from wordvane.models.settings import Setting
from wordvane.training import sampling, tree
from wordvane.training.word2vec import Matrix, Weights
from wordvane.vectors.columns import uniform_rows

_OUTPUT_ARRAYS = ("syn1neg", "syn1", "_tree")
_SAMPLE_INT_SCALE = 2**32 - 1  # gensim's unit for a word's chance of being kept


class Word2VecWeights(EmbeddingModel):
    """`syn1neg` exists if `negative` is on, and `syn1` if `hs` is, as in gensim."""

    sg = Setting(parameters.switch)
    hs = Setting(parameters.switch)
    negative = Setting(parameters.integer, 0, MAX_NEGATIVE)
    ns_exponent = Setting(parameters.number)
    window = Setting(parameters.integer, 1, MAX_WINDOW)
    shrink_windows = Setting(parameters.flag)
    cbow_mean = Setting(parameters.switch)
    sample = Setting(parameters.number, 0)
    alpha = Setting(parameters.positive)
    min_alpha = Setting(parameters.number, 0)
    compute_loss = Setting(parameters.flag)

    _SAVED_APART = EmbeddingModel._SAVED_APART | {"syn1neg", "syn1"}

    syn1neg: Matrix
    syn1: Matrix
    _tree: tree.Links | None = None
    _sample_used: float | None = None  # for the "sample_int" attribute of wv

    def _initial_vectors(self, first: int, count: int) -> Matrix:
        return uniform_rows(self.seed, first, count, self.vector_size, thread_count(self.workers))

    def _vocabulary_changed(self, added: Vocabulary, update: bool) -> None:
        if update:  # as in gensim, its words are subsampled by the new corpus's counts alone
            chances = self._keep_chances()
            chances[self._rows_of(added.keys)] = self._chances_for(added.counts)
        else:
            chances = self._chances_for(added.counts)
            for name in ("syn1neg", "syn1", "_tree"):
                vars(self).pop(name, None)
        self.wv.expandos["sample_int"] = self._sample_ints(chances)
        self._sample_used = self.sample
        self._fit_outputs()

    @staticmethod
    def _sample_ints(chances: NDArray[np.float64]) -> NDArray[np.uint32]:
        return np.ceil(chances * _SAMPLE_INT_SCALE).astype(np.uint32)

    def _chances_for(self, counts: NDArray[np.int64]) -> NDArray[np.float64]:
        return sampling.keep_chances(counts, self.sample, counts.sum(dtype=np.float64))

    def _keep_chances(self) -> NDArray[np.float64]:
        """As `build_vocab` left them, but for words added or a `sample` changed since."""
        stored = np.asarray(self.wv.expandos.get("sample_int", ()), np.float64)
        if len(stored) != len(self.wv) or self._sample_used != self.sample:
            return self._chances_for(self._counts())
        return np.where(stored > 0, stored / _SAMPLE_INT_SCALE, 1)

    def _fit_outputs(self) -> None:
        """Gives every word its output row and its leaf, however it came into `wv`."""
        self._follow_reordering()
        self._extend_outputs()

    def _extend_outputs(self) -> None:
        if self.negative:
            self.syn1neg = self._extended("syn1neg")
        if self.hs:
            self.syn1 = self._extended("syn1")
            self._tree = tree.fit_tree(self._tree, self._counts())

    def _reorder(self, old_rows: NDArray[np.int64]) -> None:
        if 0 < len(getattr(self, "syn1neg", ())) <= len(old_rows):
            self.syn1neg = self._extended("syn1neg")[old_rows]
        if self._tree is not None and tree.word_count(self._tree) <= len(old_rows):
            links = tree.fit_tree(self._tree, self._counts()[np.argsort(old_rows)])
            self._tree = np.concatenate([links[old_rows], links[len(old_rows) :]])

    def _extended(self, name: str) -> Matrix:
        rows: Matrix = np.asanyarray(getattr(self, name, np.zeros((0, self.vector_size))))
        if rows.shape[1:] != (self.vector_size,) or len(rows) > len(self.wv):
            raise ValueError(
                f"{name} has the shape {rows.shape}, but wv.vectors has {self.wv.vectors.shape}. "
                f"Change both alike, or `del model.{name}` to start it from zero."
            )
        if len(rows) == len(self.wv):
            return rows
        if not len(rows):
            return np.zeros((len(self.wv), self.vector_size), np.float32)
        return self.wv._headroom.resized(name, rows.astype(np.float32, copy=False), len(self.wv))

    def _weights(self) -> Weights:
        """The model's arrays, after making any that C cannot train into float32 copies.

        A run calls `_fit_outputs` once, since its callbacks may replace arrays but not keys.
        """
        self._require_vocabulary()
        self._extend_outputs()
        self.wv.vectors = trainable(self.wv.vectors)
        matrices = [self.wv.vectors]
        for name, used in [("syn1neg", self.negative), ("syn1", self.hs)]:
            if used:
                rows = trainable(getattr(self, name))
                if any(np.may_share_memory(rows, other) for other in matrices):
                    rows = rows.copy()
                setattr(self, name, rows)
                matrices.append(rows)
        outputs, nodes = self.syn1neg if self.negative else None, self.syn1 if self.hs else None
        return Weights(self.wv.vectors, outputs, nodes, self._locks())

    def _to_record(self) -> Record:
        self._follow_reordering()
        record = super()._to_record()
        record.meta["sample_used"] = self._sample_used
        arrays: dict[str, Any] = {name: getattr(self, name, None) for name in _OUTPUT_ARRAYS}
        record.arrays.update({name: a for name, a in arrays.items() if a is not None})
        return record

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        model = super()._from_record(record)
        model._sample_used = record.meta["sample_used"]
        vars(model).update({n: record.arrays[n] for n in _OUTPUT_ARRAYS if n in record.arrays})
        return model
