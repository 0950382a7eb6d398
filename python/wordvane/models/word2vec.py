"""Word2Vec: skip-gram and CBOW, with negative sampling or hierarchical softmax."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

from wordvane import parameters
from wordvane.cluster.connection import Client
from wordvane.cluster.corpus import ClusterCorpus
from wordvane.cluster.word2vec import ClusterWord2Vec
from wordvane.corpus.encoded import DEFAULT_MEMORY, EncodedCorpus
from wordvane.corpus.encoding import choose_corpus
from wordvane.corpus.passes import Passes
from wordvane.corpus.readers import (
    MAX_WORDS_IN_BATCH,
    BrownCorpus,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
)
from wordvane.corpus.vocabulary import TrimRule
from wordvane.models.base import PathName, Pretrained
from wordvane.models.keyedvectors import REAL, KeyedVectors
from wordvane.models.word2vec_exchange import GensimExchange
from wordvane.models.word2vec_predictions import Predictions
from wordvane.models.word2vec_steps import VocabularySteps
from wordvane.training import sampling
from wordvane.training.checkpoint import DEFAULT_SECONDS, Checkpoint, optional_checkpoint
from wordvane.training.method import RunState, derive_seed
from wordvane.training.word2vec import LocalWord2Vec, Objective, Schedule, Word2VecMethod, Words

__all__ = [
    "FAST_VERSION",
    "MAX_WORDS_IN_BATCH",
    "REAL",
    "BrownCorpus",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
]

logger = logging.getLogger(__name__)

FAST_VERSION = 1  # scripts check that this is above -1, which meant no compiled code in gensim

_RENAMED = {"size": "vector_size", "iter": "epochs", "sentences": "corpus_iterable"}


class Word2Vec(VocabularySteps, Predictions, GensimExchange):
    """Learns a vector for each word from the words around it.

    Given a corpus, the constructor builds the vocabulary and trains. The vectors are in `wv`.

    Args:
        sentences: lists of words (strings, integers or other hashable keys), as any iterable;
            or a 2-D integer array; or the path of a text file with a sentence a line.
        vector_size: the length of each vector.
        window: the furthest that a context word can be from its word.
        corpus_file: a path, or a pattern such as "shards/*.gz", in place of `sentences`.
        alpha, min_alpha: the learning rate falls linearly from one to the other.
        min_count: words seen fewer times are left out.
        max_vocab_size: rare words are pruned while counting, whenever there are more than this.
        max_final_vocab: `min_count` is raised until no more than this many words are kept.
        trim_rule: `rule(word, count, min_count)` gives RULE_KEEP, RULE_DISCARD or RULE_DEFAULT.
        sorted_vocab: whether rows go by falling count, rather than by first appearance.
        sample: words with more than about this share of the corpus are skipped at random.
        seed, workers: together they fix the result. `workers` defaults to the usable cores.
        sg: 1 for skip-gram, 0 for CBOW.
        hs: 1 for hierarchical softmax.
        negative: the noise words for each prediction, or 0 for no negative sampling.
        ns_exponent: noise words are drawn in proportion to their counts to this power.
        cbow_mean: whether CBOW takes the mean of the context, rather than its sum.
        shrink_windows: whether nearer words weigh more.
        epochs: the passes over the corpus.
        compute_loss: whether to fill in `loss_history` and `get_latest_training_loss`.
        callbacks: `CallbackAny2Vec` instances, for this and later training.
        pretrained, freeze: see `use_pretrained`.
        checkpoint, checkpoint_every: see `train`.
        progress: whether to show a bar. By default, for long work in a terminal or notebook.
        encoding: that of a corpus given as a path.
        memory: a budget for the encoded corpus, at 4 bytes a word, and for counting its words. The
            rest goes to temporary files.
        client: a `dask.distributed.Client`, to read and train on its workers and their threads.
        hashfxn, null_word, batch_words: gensim's, with no effect.
    """

    hashfxn = staticmethod(hash)
    running_training_loss = 0.0
    min_alpha_yet_reached = float("inf")

    def __init__(
        self,
        sentences: Iterable[Any] | PathName | None = None,
        vector_size: int = 100,
        window: int = 5,
        *,
        corpus_file: PathName | None = None,
        alpha: float = 0.025,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        pretrained: Pretrained | None = None,
        freeze: bool | Iterable[Any] = False,
        checkpoint: PathName | None = None,
        checkpoint_every: float = DEFAULT_SECONDS,
        progress: bool | None = None,
        encoding: str = "utf-8",
        memory: int | str = DEFAULT_MEMORY,
        client: Client = None,
        **unknown: Any,
    ) -> None:
        _refuse_unknown(unknown)
        self._set_up(locals(), callbacks)
        self.batch_words, self.null_word = batch_words, null_word
        if sentences is None and corpus_file is None:
            self._refuse_without_corpus(trim_rule, pretrained, checkpoint, client)
            return
        self._require_objective()
        corpus = choose_corpus(sentences, corpus_file, self.encoding)
        saver = optional_checkpoint(checkpoint, checkpoint_every)
        encoded = self._start_on(self._read_for(corpus, client), trim_rule, pretrained, freeze)
        self._train(corpus, encoded, self.epochs, checkpoint=saver)

    def __repr__(self) -> str:
        sizes = f"vocab={len(self.wv)}, vector_size={self.vector_size}"
        return f"{type(self).__name__}<{sizes}, alpha={self.alpha}>"

    @property
    def layer1_size(self) -> int:
        """gensim's other name for `vector_size`."""
        return self.vector_size

    def train(
        self,
        corpus_iterable: Iterable[Any] | PathName | None = None,
        corpus_file: PathName | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool | None = None,
        callbacks: Iterable[Any] = (),
        *,
        checkpoint: PathName | None = None,
        checkpoint_every: float = DEFAULT_SECONDS,
        client: Client = None,
        **unknown: Any,
    ) -> tuple[int, int]:
        """Trains on a corpus. Returns the words trained on and the words read, over all epochs.

        `epochs`, the two alphas, `compute_loss` and `callbacks` default to the model's, and apply
        to this call alone. With `checkpoint`, the run is saved there every `checkpoint_every`
        seconds and at its end, and the same call made again goes on from there. With a Dask
        `client`, its workers do the training. The other arguments are gensim's, and are not needed.
        """
        _refuse_unknown(unknown)
        self._require_objective()
        self._require_vocabulary()
        corpus = choose_corpus(corpus_iterable, corpus_file, self.encoding)
        epochs = self.epochs if epochs is None else parameters.integer("epochs", epochs, 1)
        rates = (_optional_rate("start_alpha", start_alpha), _optional_rate("end_alpha", end_alpha))
        with_loss = parameters.optional_flag("compute_loss", compute_loss)
        saver = optional_checkpoint(checkpoint, checkpoint_every)
        encoded = self._read_for(corpus, client)
        return self._train(corpus, encoded, epochs, rates, with_loss, callbacks, saver)

    def _train(
        self,
        corpus: Any,
        encoded: EncodedCorpus | ClusterCorpus,
        epochs: int,
        rates: tuple[float | None, float | None] = (None, None),
        compute_loss: bool | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: Checkpoint | None = None,
    ) -> tuple[int, int]:
        def current_rates() -> tuple[float, float]:
            start, end = rates
            return self.alpha if start is None else start, self.min_alpha if end is None else end

        def note_loss(state: RunState) -> None:
            self.running_training_loss = state.totals.get("run_loss", 0.0)

        self._warn_of_odd_settings(current_rates()[0])
        seed, has_callbacks = derive_seed(self.seed, self.train_count), callbacks or self._callbacks
        run = (
            Words(self.wv.key_to_index, self._counts(), self._keep_chances()),
            self._weights,
            self._objective(self.compute_loss if compute_loss is None else compute_loss),
            Schedule(epochs, current_rates, seed, self.workers, bool(has_callbacks)),
        )
        method: Word2VecMethod = (
            ClusterWord2Vec(encoded, *run)
            if isinstance(encoded, ClusterCorpus)
            else LocalWord2Vec(Passes(corpus, encoded, self._read_options()), *run)
        )
        self.running_training_loss = 0.0
        state = self._run(method, callbacks, checkpoint, note_loss)
        self.min_alpha_yet_reached = current_rates()[1]
        return int(state.totals.get("run_words", 0)), state.work

    def _objective(self, compute_loss: bool) -> Objective:
        if self.hs and len(self.wv) < 2:
            raise ValueError("hs=1 needs at least two words in the vocabulary. Lower min_count.")
        self._fit_outputs()
        noise = sampling.noise_table(self._counts(), self.ns_exponent) if self.negative else None
        return Objective(
            skip_gram=bool(self.sg),
            window=self.window,
            shrink_windows=self.shrink_windows,
            cbow_mean=bool(self.cbow_mean),
            negative=self.negative,
            noise_table=noise,
            tree_links=self._tree if self.hs else None,
            compute_loss=compute_loss,
        )

    def _require_objective(self) -> None:
        if not self.hs and not self.negative:
            raise ValueError(
                "hs=0 with negative=0 leaves nothing to learn. Set one of them above 0."
            )

    def _warn_of_odd_settings(self, start_alpha: float) -> None:
        if self.hs and self.negative:
            logger.warning(
                "hs=1 and negative=%d train both objectives; negative=0 is faster", self.negative
            )
        if start_alpha > self.min_alpha_yet_reached:
            logger.warning("the learning rate starts above where the last training ended")

    def get_latest_training_loss(self) -> float:
        """The loss summed over the latest training's finished epochs, if `compute_loss` was on."""
        return self.running_training_loss


def _optional_rate(name: str, value: Any) -> float | None:
    return None if value is None else parameters.number(name, value, 0)


def _refuse_unknown(arguments: dict[str, Any]) -> None:
    for name in arguments:
        advice = f" It is now called {_RENAMED[name]}." if name in _RENAMED else ""
        raise TypeError(f"Word2Vec has no argument {name!r}.{advice}")
