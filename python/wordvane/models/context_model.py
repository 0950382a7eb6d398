"""The probability model behind a set of vectors: predictions, paraphrases and likelihood."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane import parameters
from wordvane.cores import usable_cores
from wordvane.corpus.cooccurrence import Window, count_matrix, weighting_name
from wordvane.corpus.encoded import ReadOptions
from wordvane.corpus.encoding import choose_corpus, encode
from wordvane.corpus.vocabulary import trainable_corpus
from wordvane.limits import MAX_WINDOW
from wordvane.models.base import PathName
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.progress import progress_bar
from wordvane.vectors import search
from wordvane.vectors.softmax import Doubles, ExactPass, log_normalised, match_moments

Words = Any  # a key, or a list of keys

_LARGEST_VALUE = 1e15  # so that a dot product fits float32


@dataclass(frozen=True)
class SumGap:
    """How far the plain sum of some words' vectors is from their composition."""

    cosine: float
    distance: float
    divergence: float  # in nats: how much more the sum's KL divergence is than the composition's


class ContextModel:
    """p(w | c) = base(w) exp(T(w).U(c)) / Z(c). A trained model's `context_model()` gives one.

    It holds read-only float64 copies, so later training does not change it.

    Args:
        keys: the words, in the order of the rows.
        word_vectors: U, for a word when it is given.
        context_vectors: T, for a word when it is predicted.
        base: a positive weight for each word. It defaults to uniform.
        marginal: how common each word is in the training pairs. It defaults to `base`.
    """

    def __init__(
        self,
        keys: Iterable[Any],
        word_vectors: ArrayLike,
        context_vectors: ArrayLike,
        base: ArrayLike | None = None,
        marginal: ArrayLike | None = None,
    ) -> None:
        self.word_vectors = _matrix("word_vectors", word_vectors)
        self.context_vectors = _matrix("context_vectors", context_vectors)
        if self.context_vectors.shape != self.word_vectors.shape:
            raise ValueError(
                f"word_vectors has the shape {self.word_vectors.shape} and context_vectors "
                f"{self.context_vectors.shape}. Give both a row for each key, of one length."
            )
        self._table = KeyedVectors.from_arrays(list(keys), self.word_vectors)
        self.index_to_key, self.key_to_index = self._table.index_to_key, self._table.key_to_index
        count = len(self._table)
        self.base = distribution("base", np.ones(count) if base is None else base, count)
        self.marginal = self.base if marginal is None else distribution("marginal", marginal, count)
        self._log_base, self._log_marginal = np.log(self.base), np.log(self.marginal)

    def __repr__(self) -> str:
        return "ContextModel<vocab={}, vector_size={}>".format(*self.word_vectors.shape)

    def probabilities(self, words: Words) -> Doubles:
        """p(w | words) for every w, in key order. Several words count as independent given w."""
        return np.exp(self.log_probabilities(words))

    def log_probabilities(self, words: Words) -> Doubles:
        """The logarithms of `probabilities`, which stay finite where those round to 0."""
        return self._log_chances(self._given(words), [])

    def paraphrase(
        self, words: Words, topn: int = 10, exclude: Words = ()
    ) -> list[tuple[Any, float]]:
        """The words c with the least KL(p(. | words) || p(. | c)), as (word, divergence in nats).

        The given words compete too, unless they are in `exclude`. The first call works out
        `log_normalisers`.
        """
        return self._nearest(self.log_probabilities(words), topn, self._rows(exclude))

    def analogy(self, positive: Words, negative: Words, topn: int = 10) -> list[tuple[Any, float]]:
        """The other words c for which c and `negative` together best paraphrase `positive`.

        `analogy(["king", "woman"], ["man"])` divides the evidence of "man" out of p(. | king,
        woman), and gives the paraphrases of what is left.
        """
        added, removed = self._given(positive), self._rows(negative)
        return self._nearest(self._log_chances(added, removed), topn, added + removed)

    def compose(self, words: Words) -> Doubles:
        """The vector u, a word's or not, with the least KL(p(. | words) || p(. | u))."""
        rows = self._given(words)
        mean = np.exp(self._log_chances(rows, [])) @ self.context_vectors
        return match_moments(self.context_vectors, self._log_base, mean, self._sum(rows))

    def sum_gap(self, words: Words) -> SumGap:
        """Compares the words' sum with `compose`. They agree if the base is the marginal."""
        rows = self._given(words)
        keys = [self.index_to_key[row] for row in rows]
        plain, best = self._sum(rows), self.compose(keys)
        lost = self.probabilities(keys) @ (self._log_chances_at(best) - self._log_chances_at(plain))
        distance = float(np.linalg.norm(plain - best))
        return SumGap(float(search.cosine(plain, best)), distance, max(0.0, float(lost)))

    def log_likelihood(
        self,
        sentences: Iterable[Any] | PathName,
        window: int = 5,
        *,
        weighting: str = "flat",
        encoding: str = "utf-8",
    ) -> float:
        """The mean of log p(w | c) over a corpus's pairs, in nats. Unknown words are dropped first.

        The arguments are as for `cooccurrence`.
        """
        size = parameters.integer("window", window, 1, MAX_WINDOW)
        sides, options = (
            Window(size, weighting_name("weighting", weighting)),
            ReadOptions(usable_cores()),
        )
        source = choose_corpus(sentences, None, parameters.encoding("encoding", encoding))
        corpus = trainable_corpus(encode(source, options), self.key_to_index, options)
        counts = count_matrix(corpus, len(self._table), sides, options)
        return -self._exact_pass(counts)[0] / float(counts.data.sum(dtype=np.float64))

    def perplexity(
        self, sentences: Iterable[Any] | PathName, window: int = 5, **counting: str
    ) -> float:
        """exp(-log_likelihood): the model is as unsure as a fair choice among this many words."""
        try:
            return math.exp(-self.log_likelihood(sentences, window, **counting))
        except OverflowError:
            return math.inf

    @cached_property
    def log_normalisers(self) -> Doubles:
        """log Z(c) for every word. It takes V x V dot products in float32, once."""
        from scipy.sparse import csr_array

        no_counts = csr_array((len(self._table),) * 2, dtype=np.float32)
        return _read_only(self._exact_pass(no_counts)[1])

    def _exact_pass(self, counts: Any) -> tuple[float, Doubles]:
        """The loss on these counts, and log Z."""
        softmax = ExactPass(self.word_vectors, self.context_vectors, self._log_base)
        loss, log_normalisers = 0.0, np.empty(len(self._table))
        with progress_bar(None, "normalising", len(self._table)) as advance:
            for block in softmax.blocks(counts, usable_cores()):
                loss += block.loss
                log_normalisers[block.rows] = block.log_normalisers
                advance(len(block.log_normalisers))
        return loss, log_normalisers

    def _rows(self, words: Words) -> list[int]:
        return self._table._rows_of([words] if self._table._is_one_key(words) else words)

    def _given(self, words: Words) -> list[int]:
        if rows := self._rows(words):
            return rows
        raise ValueError("Give at least one word. With none, the distribution is `marginal`.")

    def _sum(self, rows: list[int]) -> Doubles:
        return np.asarray(self.word_vectors[rows].sum(axis=0))

    def _log_chances(self, added: list[int], removed: list[int]) -> Doubles:
        """By Bayes' rule, p(w | m words) goes as p(w) (base(w) / p(w))^m exp(T(w).sum of U)."""
        evidence = self.context_vectors @ (self._sum(added) - self._sum(removed))
        evidence += (len(added) - len(removed)) * (self._log_base - self._log_marginal)
        return log_normalised(self._log_marginal + evidence)

    def _log_chances_at(self, vector: Doubles) -> Doubles:
        return log_normalised(self._log_base + self.context_vectors @ vector)

    def _nearest(self, log_q: Doubles, topn: int, excluded: list[int]) -> list[tuple[Any, float]]:
        """KL(q || p(. | c)) = E_q[log(q / base)] - U(c).E_q[T] + log Z(c)."""
        topn, q = parameters.integer("topn", topn, 0), np.exp(log_q)
        divergences = self.log_normalisers - self.word_vectors @ (q @ self.context_vectors)
        divergences += q @ (log_q - self._log_base)
        best = search.best(-divergences, topn + len(excluded))
        rows = best[~np.isin(best, excluded)][:topn]
        return [(self.index_to_key[row], max(0.0, float(divergences[row]))) for row in rows]


def distribution(name: str, weights: ArrayLike, count: int | None = None) -> Doubles:
    """Checks a user's weights for `count` words, and gives a read-only copy that sums to 1."""
    array = _numbers(name, weights)
    if array.ndim != 1 or not len(array) or count not in (None, len(array)):
        words = "each word" if count is None else f"each of the {count:,} words"
        raise ValueError(
            f"{name} must have a weight for {words}, in key order, not the shape {array.shape}."
        )
    if not (array.min() > 0 and array.max() < np.inf):
        raise ValueError(
            f"{name} must be finite and above 0 for every word, but goes from {array.min():g} to "
            f"{array.max():g}. Pass probabilities or counts, and add a little to any zeros."
        )
    array /= array.max()
    return _read_only(np.maximum(array / array.sum(), np.finfo(np.float64).tiny))


def _matrix(name: str, vectors: ArrayLike) -> Doubles:
    matrix = _numbers(name, vectors)
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"{name} must have a row for each key, not the shape {matrix.shape}.")
    if not max(matrix.max(), -matrix.min()) <= _LARGEST_VALUE:
        raise ValueError(f"{name} must hold finite numbers, within {_LARGEST_VALUE:g} of zero.")
    return _read_only(matrix)


def _numbers(name: str, values: Any) -> Doubles:
    if np.asarray(values).dtype.kind not in "biuf":
        raise TypeError(f"{name} must be an array of real numbers, not {type(values).__name__}.")
    return np.array(values, np.float64, order="C")


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
