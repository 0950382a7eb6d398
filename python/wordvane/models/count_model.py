"""What `SoftmaxSkipGram` and `PMI` share: two sets of vectors, learned from one sparse matrix."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane.corpus.cooccurrence import Window, count_matrix, weighting_name
from wordvane.corpus.encoded import EncodedCorpus
from wordvane.corpus.encoding import choose_corpus
from wordvane.corpus.vocabulary import Vocabulary
from wordvane.formats.model_file import Record
from wordvane.limits import MAX_WINDOW
from wordvane.models.base import EmbeddingModel, PathName
from wordvane.models.settings import Setting

Floats = NDArray[np.float32]


class CountModel(EmbeddingModel):
    """`wv.vectors` is for a word when it is given, and `context_vectors` when it is predicted."""

    window = Setting(parameters.integer, 1, MAX_WINDOW)
    weighting = Setting(weighting_name)

    _contexts: Floats = np.zeros((0, 0), np.float32)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}>"

    @property
    def context_vectors(self) -> Floats:
        """A row for each word of `wv`. Words that have not been trained have zeros."""
        self._require_vocabulary()
        self._follow_reordering()
        (known, size), total = self._contexts.shape, len(self.wv)
        if known > total or (known and size != self.vector_size):
            raise ValueError(
                f"context_vectors has the shape {self._contexts.shape}, but wv.vectors has "
                f"{self.wv.vectors.shape}. Call build_vocab to start again."
            )
        if known < total:
            rows = self._contexts.reshape(known, self.vector_size)
            self._contexts = np.pad(rows, ((0, total - known), (0, 0)))
        return self._contexts

    def _vocabulary_changed(self, added: Vocabulary, update: bool) -> None:
        if not update:
            vars(self).pop("_contexts", None)
        self._follow_reordering()

    def _reorder(self, old_rows: NDArray[np.int64]) -> None:
        added = len(old_rows) - len(self._contexts)
        if 0 <= added < len(old_rows):
            self._contexts = np.pad(self._contexts, ((0, added), (0, 0)))[old_rows]

    def _read_for_training(
        self, sentences: Iterable[Any] | PathName | None, corpus_file: PathName | None
    ) -> EncodedCorpus:
        self._require_vocabulary()
        return self._read(choose_corpus(sentences, corpus_file, self.encoding))

    def _count(self, corpus: EncodedCorpus) -> Any:
        """The symmetric matrix of the corpus's pairs, in the order of `wv`."""
        window = Window(self.window, self.weighting)
        return count_matrix(self._trainable(corpus), len(self.wv), window, self._read_options())

    def _to_record(self) -> Record:
        self._follow_reordering()
        record = super()._to_record()
        record.arrays["context_vectors"] = self._contexts
        return record

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        model = super()._from_record(record)
        model._contexts = record.arrays["context_vectors"]
        return model
