"""Vectors by truncated SVD of shifted positive PMI (Levy and Goldberg, NeurIPS 2014)."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from wordvane import parameters
from wordvane.cores import thread_count
from wordvane.corpus.encoded import DEFAULT_MEMORY, EncodedCorpus
from wordvane.corpus.encoding import choose_corpus
from wordvane.corpus.vocabulary import TrimRule
from wordvane.models.base import PathName, Pretrained
from wordvane.models.count_model import CountModel, Floats
from wordvane.models.settings import Setting
from wordvane.training.pmi import Factorisation, PmiMethod, positive_pmi

_NO_START = "PMI's vectors follow from the counts alone, so none can be given or frozen."


def _fraction(name: str, value: Any) -> float:
    if parameters.number(name, value, 0) > 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value!r}.")
    return float(value)


class PMI(CountModel):
    """Factorises the matrix of max(0, PMI - log(shift)), with no learning rate and no sampling.

    Given a corpus, the constructor builds the vocabulary, counts and factorises. `wv.vectors @
    context_vectors.T` is the best fit to that matrix of rank `vector_size`, and `loss_history`
    has the share of its sum of squares that is left over.

    Args:
        shift: pairs must be this many times as common as chance to count. It stands for
            word2vec's `negative`.
        smoothing: contexts' counts are raised to this power, which lowers the PMI of rare ones.
            1 gives plain PMI.
        singular_exponent: `wv` takes the singular values to this power, and `context_vectors` the
            rest.
        weighting: see `cooccurrence`.
        seed: the solver's start, which changes the vectors only within its tolerance.
        epochs: it has no effect, and callbacks see one epoch.

    The other arguments are as for `Word2Vec`.
    """

    shift = Setting(parameters.positive)
    smoothing = Setting(_fraction)
    singular_exponent = Setting(_fraction)

    def __init__(
        self,
        sentences: Iterable[Any] | PathName | None = None,
        vector_size: int = 100,
        window: int = 5,
        shift: float = 1,
        *,
        corpus_file: PathName | None = None,
        smoothing: float = 0.75,
        singular_exponent: float = 0.5,
        weighting: str = "flat",
        epochs: int = 1,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        max_final_vocab: int | None = None,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        seed: int | None = 1,
        workers: int | None = None,
        callbacks: Iterable[Any] = (),
        comment: Any = None,
        progress: bool | None = None,
        encoding: str = "utf-8",
        memory: int | str = DEFAULT_MEMORY,
    ) -> None:
        self._set_up(locals(), callbacks)
        if sentences is None and corpus_file is None:
            self._refuse_without_corpus(trim_rule, None, None)
            return
        corpus = choose_corpus(sentences, corpus_file, self.encoding)
        self._train(self._start_on(self._read(corpus), trim_rule, None, False))

    def train(
        self,
        corpus_iterable: Iterable[Any] | PathName | None = None,
        corpus_file: PathName | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        *,
        callbacks: Iterable[Any] = (),
    ) -> None:
        """Factorises this corpus's counts. The result replaces the vectors.

        So that nothing learned is lost unawares, a trained model refuses a corpus that lacks some
        of its words. The totals and `epochs` are gensim's, and have no effect.
        """
        self._train(self._read_for_training(corpus_iterable, corpus_file), callbacks)

    def context_model(self) -> NoReturn:
        """Raises an error, since clipped PMI defines no probabilities."""
        raise RuntimeError(
            "PMI has no context model: it fits only the positive part of PMI, so its scores are "
            "not log-probabilities. Use SoftmaxSkipGram, GloVe or Word2Vec with negative > 0."
        )

    def use_pretrained(self, vectors: Pretrained, freeze: bool | Iterable[Any] = False) -> NoReturn:
        """Raises an error, since the factorisation starts from no vectors."""
        raise ValueError(f"{_NO_START} Use another model with pretrained vectors.")

    def _initial_vectors(self, first: int, count: int) -> Floats:
        return np.zeros((count, self.vector_size), np.float32)

    def _train(self, corpus: EncodedCorpus, callbacks: Iterable[Any] = ()) -> None:
        def deliver(words: Floats, contexts: Floats) -> None:
            self.wv.vectors, self._contexts = words, contexts

        if self._locks() is not None:
            raise ValueError(f"{_NO_START} Set wv.vectors_lockf to 1.")
        self._follow_reordering()
        threads = thread_count(self.workers)
        plan = Factorisation(self.vector_size, self.singular_exponent, self.seed, threads)
        bands = positive_pmi(self._every_words_counts(corpus), self.shift, self.smoothing)
        self._run(PmiMethod(bands, plan, deliver), callbacks, None)

    def _every_words_counts(self, corpus: EncodedCorpus) -> Any:
        counts = self._count(corpus)
        lost = np.flatnonzero((np.diff(counts.indptr) == 0) & self.wv.vectors.any(axis=1))
        if len(lost):
            raise ValueError(
                f"The corpus has no pair with {len(lost):,} of the model's words, such as "
                f"{self.wv.index_to_key[lost[0]]!r}, which would lose their vectors. PMI cannot "
                "add to what it has learned: train it on the old text and the new together."
            )
        return counts
