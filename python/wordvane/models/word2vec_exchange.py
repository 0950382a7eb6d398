"""Word2Vec to and from gensim's class of that name."""

from typing import Any, Self

import numpy as np

from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.word2vec_weights import Word2VecWeights
from wordvane.training import tree
from wordvane.vectors.columns import column_for

_SETTINGS = (
    "vector_size", "window", "alpha", "min_alpha", "min_count", "max_vocab_size", "sample", "seed",
    "workers", "sg", "hs", "negative", "ns_exponent", "cbow_mean", "epochs", "sorted_vocab",
    "compute_loss", "max_final_vocab", "shrink_windows", "batch_words", "comment",
)  # fmt: skip
_HISTORY = (
    "corpus_count", "corpus_total_words", "effective_min_count", "train_count", "total_train_time",
    "running_training_loss", "min_alpha_yet_reached",
)  # fmt: skip


class GensimExchange(Word2VecWeights):
    @classmethod
    def _from_gensim_state(cls, state: dict[str, Any]) -> Self:
        settings = {name: state[name] for name in _SETTINGS if name in state}
        # Loops that lower the rates by hand often leave them at or under zero.
        if settings["alpha"] <= 0 or settings["min_alpha"] < 0:
            del settings["alpha"], settings["min_alpha"]
        model = cls(**settings)
        vars(model).update({name: state[name] for name in _HISTORY if state.get(name) is not None})
        model.raw_vocab = dict(state.get("raw_vocab") or {})
        model.wv = KeyedVectors._from_gensim_state(state["wv"])
        model._row_order, model._sample_used = list(model.wv.index_to_key), model.sample
        vars(model).update({n: state[n] for n in ("syn1neg", "syn1") if state.get(n) is not None})
        nodes, branches = (model.wv.expandos.pop(name, None) for name in ("point", "code"))
        if nodes is not None and branches is not None:
            model._tree = tree.from_paths(list(nodes), list(branches))
        return model

    def to_gensim(self) -> Any:
        """A copy as gensim's own Word2Vec, for libraries that check types. It can train on."""
        from gensim.models import Word2Vec

        other = Word2Vec(**{name: getattr(self, name) for name in _SETTINGS})
        if not len(self.wv):
            return other
        self._fit_outputs()
        vars(other).update({name: getattr(self, name) for name in _HISTORY})
        other.wv = self.wv.to_gensim()
        other.wv.vectors = np.ascontiguousarray(other.wv.vectors, np.float32)
        other.wv.vectors_lockf = np.array(self.wv.vectors_lockf, np.float32)
        other.wv.expandos["count"] = np.maximum(self._counts(), 1)
        other.wv.expandos["sample_int"] = self._sample_ints(self._keep_chances())
        if self.negative:
            other.syn1neg = np.array(self.syn1neg, np.float32)
            other.make_cum_table()
        if self.hs and self._tree is not None:
            other.syn1 = np.array(self.syn1, np.float32)
            nodes, branches = tree.to_paths(self._tree)
            other.wv.expandos.update(point=column_for(nodes), code=column_for(branches))
        return other
