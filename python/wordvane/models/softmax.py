"""Skip-gram with the full softmax, trained on its exact likelihood."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane import parameters
from wordvane.cores import thread_count
from wordvane.corpus.encoded import DEFAULT_MEMORY, EncodedCorpus
from wordvane.corpus.encoding import choose_corpus
from wordvane.corpus.vocabulary import TrimRule
from wordvane.formats.model_file import Record
from wordvane.models.base import PathName, Pretrained, trainable
from wordvane.models.context_model import ContextModel, distribution
from wordvane.models.count_model import CountModel, Floats
from wordvane.models.settings import Setting
from wordvane.training.checkpoint import DEFAULT_SECONDS, Checkpoint
from wordvane.training.softmax import (
    Objective,
    Schedule,
    SoftmaxMethod,
    Weights,
    random_rows,
    start_contexts,
)
from wordvane.vectors.softmax import Doubles


def _default_l2(pair_counts: Doubles) -> float:
    """Held-out text is best predicted with about 15, but that would flatten a toy corpus."""
    return float(min(15, pair_counts.mean() / 10, pair_counts.sum() / 10_000))


def _optional_penalty(name: str, value: Any) -> float | None:
    return None if value is None else parameters.number(name, value, 0)


class SoftmaxSkipGram(CountModel):
    """p(w | c) = base(w) exp(T(w).U(c)) / Z(c), with Z(c) summed over the whole vocabulary.

    Given a corpus, the constructor builds the vocabulary, counts and trains. U is `wv.vectors`, T
    is `context_vectors`, and `loss_history` has the exact mean of -log p(w | c) over the pairs as
    each epoch began. An epoch takes time in proportion to the vocabulary's size squared, whatever
    the corpus's length, so bound a large one with `max_final_vocab`.

    Args:
        base: "uniform", as in the textbook model; "unigram", each word's share of the pairs, with
            which words compose by plain sums; or a positive weight for each word of `wv`.
        weighting: see `cooccurrence`.
        epochs: the passes over the counts, each of which makes one step. The corpus is read once.
        alpha: the learning rate, as a share of each vector's Newton step.
        l2: the loss summed over the pairs gains l2 / 2 times each vector's squared length, which
            keeps rare words from overfitting. 0 gives plain maximum likelihood. The default is 15,
            and less for a corpus of very few pairs.
        seed: it alone fixes the result, whatever `workers` is.

    The other arguments are as for `Word2Vec`.
    """

    alpha = Setting(parameters.positive)
    l2 = Setting(_optional_penalty)

    _base: str | Doubles

    def __init__(
        self,
        sentences: Iterable[Any] | PathName | None = None,
        vector_size: int = 100,
        window: int = 5,
        base: str | ArrayLike = "uniform",
        min_count: int = 5,
        *,
        corpus_file: PathName | None = None,
        weighting: str = "flat",
        epochs: int = 30,
        alpha: float = 0.2,
        l2: float | None = None,
        max_vocab_size: int | None = None,
        max_final_vocab: int | None = None,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        seed: int | None = 1,
        workers: int | None = None,
        callbacks: Iterable[Any] = (),
        comment: Any = None,
        pretrained: Pretrained | None = None,
        freeze: bool | Iterable[Any] = False,
        checkpoint: PathName | None = None,
        checkpoint_every: float = DEFAULT_SECONDS,
        progress: bool | None = None,
        encoding: str = "utf-8",
        memory: int | str = DEFAULT_MEMORY,
    ) -> None:
        self._set_up(locals(), callbacks)
        self.base, self.comment = base, comment
        if sentences is not None or corpus_file is not None:
            corpus = choose_corpus(sentences, corpus_file, self.encoding)
            saver = None if checkpoint is None else Checkpoint(checkpoint, checkpoint_every)
            self._train(
                self._start_on(self._read(corpus), trim_rule, pretrained, freeze),
                self.epochs,
                saver,
            )
        else:
            self._refuse_without_corpus(trim_rule, pretrained, checkpoint)

    @property
    def base(self) -> str | Doubles:
        """The name of the base measure, or its weights as shares of 1 in the order of `wv`."""
        self._follow_reordering()
        return self._base

    @base.setter
    def base(self, base: str | ArrayLike) -> None:
        if isinstance(base, str) and base not in ("uniform", "unigram"):
            raise ValueError(f'base must be "uniform", "unigram" or an array, not {base!r}.')
        self._follow_reordering()
        self._base = base if isinstance(base, str) else distribution("base", base)

    def train(
        self,
        corpus_iterable: Iterable[Any] | PathName | None = None,
        corpus_file: PathName | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        *,
        callbacks: Iterable[Any] = (),
        checkpoint: PathName | None = None,
        checkpoint_every: float = DEFAULT_SECONDS,
    ) -> None:
        """Fits this corpus's pairs, from where the model stands. Arguments are as for `GloVe`."""
        epochs = self.epochs if epochs is None else parameters.integer("epochs", epochs, 1)
        saver = None if checkpoint is None else Checkpoint(checkpoint, checkpoint_every)
        self._train(self._read_for_training(corpus_iterable, corpus_file), epochs, saver, callbacks)

    def context_model(self) -> ContextModel:
        """The model's probabilities. The marginal is that of the pairs that it last trained on."""
        contexts, marginal = self.context_vectors, self._marginal()
        base = self._base_weights(marginal)
        return ContextModel(self.wv.index_to_key, self.wv.vectors, contexts, base, marginal)

    def _marginal(self) -> Doubles:
        """A word that is in no pair counts as the rarest that is."""
        counts = np.asarray(self.wv.expandos.get("pair_count", self._counts()), np.float64)
        return _without_zeros(np.pad(counts, (0, len(self.wv)))[: len(self.wv)])

    def _base_weights(self, marginal: Doubles) -> Doubles:
        weights = self.base
        if isinstance(weights, str):
            weights = marginal if weights == "unigram" else np.ones(len(self.wv))
        return distribution("base", weights, len(self.wv))

    def _initial_vectors(self, first: int, count: int) -> Floats:
        rows = random_rows([self.seed, first, 1], count, self.vector_size)
        if not (isinstance(self._base, str) and self._base == "unigram"):
            rows[:, 0] = 1  # so that the first column of T can act as a bias
        return rows

    def _reorder(self, old_rows: NDArray[np.int64]) -> None:
        super()._reorder(old_rows)
        if not isinstance(self._base, str) and len(self._base) == len(old_rows):
            self._base = self._base[old_rows]

    def _weights(self) -> Weights:
        self._contexts, self.wv.vectors = (
            trainable(self.context_vectors),
            trainable(self.wv.vectors),
        )
        return Weights(self.wv.vectors, self._contexts, self._locks())

    def _train(
        self,
        corpus: EncodedCorpus,
        epochs: int,
        checkpoint: Checkpoint | None,
        callbacks: Iterable[Any] = (),
    ) -> None:
        counts = self._count(corpus)
        totals = counts @ np.ones(len(self.wv))
        marginal = _without_zeros(totals)
        log_base = np.log(self._base_weights(marginal))
        if not self.context_vectors.any():
            start_contexts(self._weights(), np.log(marginal) - log_base, self.seed)
        l2 = _default_l2(totals) if self.l2 is None else self.l2
        schedule = Schedule(epochs, lambda: self.alpha, thread_count(self.workers))
        method = SoftmaxMethod(Objective(counts, totals, log_base, l2), self._weights, schedule)
        self.wv.expandos["pair_count"] = totals
        self._run(method, callbacks, checkpoint)

    def _to_record(self) -> Record:
        record, base = super()._to_record(), self.base
        if isinstance(base, str):
            record.meta["base"] = base
        else:
            record.arrays["base"] = base
        return record

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        model = super()._from_record(record)
        model._base = (record.meta | record.arrays)["base"]
        return model


def _without_zeros(counts: Doubles) -> Doubles:
    return np.where(counts > 0, counts, counts[counts > 0].min() if counts.any() else 1)
