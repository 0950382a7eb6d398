"""What a trained Word2Vec says about words in context."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.scoring import TreeScorer
from wordvane.corpus.encoding import choose_corpus
from wordvane.keys import check_sentence
from wordvane.models.context_model import ContextModel
from wordvane.models.word2vec_weights import Word2VecWeights
from wordvane.training.sampling import noise_weights
from wordvane.vectors import search

logger = logging.getLogger(__name__)


class Predictions(Word2VecWeights):
    def context_model(self) -> ContextModel:
        """The probabilities that negative sampling estimates, for the text after subsampling.

        The base is the noise distribution. CBOW predicts from the mean of a window, so there U is
        a word's share of that mean, and the probabilities are approximate.
        """
        if not self.negative:
            raise RuntimeError(
                "With negative=0 there is no context model, since hierarchical softmax has no "
                "context vector for a word. Train with negative > 0, or use score()."
            )
        self._require_vocabulary()
        self._fit_outputs()
        counts = np.maximum(self._counts(), 1)
        base, marginal = noise_weights(counts, self.ns_exponent), counts * self._keep_chances()
        usual_context = self.window + 1 if self.shrink_windows else 2 * self.window
        words = (
            self.wv.vectors / usual_context if self.cbow_mean and not self.sg else self.wv.vectors
        )
        return ContextModel(self.wv.index_to_key, words, self.syn1neg, base, marginal)

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The likeliest words amid these, by a softmax over `syn1neg`. None if none is known."""
        if not self.negative or not hasattr(self, "syn1neg"):
            raise RuntimeError("predict_output_word needs a model trained with negative > 0.")
        context = [word for word in check_sentence(context_words_list, 1) if word in self.wv]
        if not context:
            logger.warning("none of the context words is in the vocabulary")
            return None
        self._fit_outputs()
        vectors = self.wv[context]
        scores = self.syn1neg @ (vectors.mean(axis=0) if self.cbow_mean else vectors.sum(axis=0))
        best = search.best(scores, topn)
        scores -= scores.max()
        chances = np.exp(scores, out=scores)[best] / scores.sum()
        keys = [self.wv.index_to_key[row] for row in best]
        return list(zip(keys, chances.tolist(), strict=True))

    def score(
        self,
        sentences: Iterable[Any],
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> NDArray[np.float32]:
        """The log-probability of each sentence, leaving out unknown words. It needs `hs=1`.

        The other arguments are gensim's, and have no effect: every sentence is scored.
        """
        if not self.hs:
            raise RuntimeError("score needs a model trained with hs=1.")
        self._require_vocabulary()
        self._fit_outputs()
        assert self._tree is not None
        inputs, nodes = (np.require(a, np.float32, ["C"]) for a in (self.wv.vectors, self.syn1))
        scorer = TreeScorer(
            inputs, nodes, self._tree, self.window, bool(self.sg), bool(self.cbow_mean)
        )
        known = self.wv.key_to_index
        scores = [
            scorer.score(
                self._rows_of(word for word in check_sentence(sentence, number) if word in known)
            )
            for number, sentence in enumerate(choose_corpus(sentences, None, self.encoding), 1)
        ]
        return np.array(scores, np.float32)
