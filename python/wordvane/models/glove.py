"""GloVe: vectors whose dot products fit the logarithms of co-occurrence counts."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from wordvane import parameters
from wordvane.cluster.connection import Client
from wordvane.cluster.corpus import ClusterCorpus
from wordvane.cluster.glove import ClusterGlove
from wordvane.cores import thread_count
from wordvane.corpus.cooccurrence import Window
from wordvane.corpus.count_matrix import checked_counts, key_counts, moved_to_rows
from wordvane.corpus.count_store import CountStore
from wordvane.corpus.encoded import DEFAULT_MEMORY, EncodedCorpus, ReadOptions
from wordvane.corpus.encoding import choose_corpus
from wordvane.corpus.vocabulary import TrimRule, Vocabulary
from wordvane.formats.streams import PathOrHandle
from wordvane.models.base import PathName, Pretrained
from wordvane.models.context_model import ContextModel
from wordvane.models.glove_weights import GloVeWeights
from wordvane.models.saveload import class_only
from wordvane.training.checkpoint import DEFAULT_SECONDS, Checkpoint, optional_checkpoint
from wordvane.training.glove import GloveMethod, LocalGlove, Schedule
from wordvane.training.glove_tiles import Tiles, Tiling
from wordvane.training.method import RunState

logger = logging.getLogger(__name__)

MethodMaker = Callable[[Tiling, CountStore, Schedule], GloveMethod]


class GloVe(GloVeWeights):
    """Learns a vector for each word from how often it stands near each other word.

    Given a corpus, the constructor builds the vocabulary, counts and trains. `wv` holds the sums of
    `word_vectors` and `context_vectors`, and `loss_history` the mean cost of each epoch.

    Args:
        sentences: lists of words (strings, integers or other hashable keys), as any iterable;
            or a 2-D integer array; or the path of a text file with a sentence a line.
        vector_size: the length of each vector.
        window, weighting, symmetric: how to count. See `cooccurrence`.
        corpus_file: a path, in place of `sentences`.
        x_max, exponent: a cell weighs `min(1, (count / x_max) ** exponent)` in the cost.
        epochs: the passes over the counts. The corpus is read once.
        alpha: AdaGrad's learning rate, which Stanford's program calls eta.
        seed: it alone fixes the result, whatever `workers` is.
        workers: the number of threads. It defaults to the usable cores.
        memory: a budget for the encoded corpus and its counts. The rest goes to temporary files.

    The other arguments are as for `Word2Vec`.
    """

    def __init__(
        self,
        sentences: Iterable[Any] | PathName | None = None,
        vector_size: int = 100,
        window: int = 10,
        *,
        corpus_file: PathName | None = None,
        x_max: float = 10.0,
        exponent: float = 0.75,
        epochs: int = 15,
        alpha: float = 0.05,
        weighting: str = "harmonic",
        symmetric: bool = True,
        min_count: int = 5,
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
        client: Client = None,
    ) -> None:
        self._set_up(locals(), callbacks)
        if sentences is None and corpus_file is None:
            self._refuse_without_corpus(trim_rule, pretrained, checkpoint, client)
            return
        corpus = choose_corpus(sentences, corpus_file, self.encoding)
        saver = optional_checkpoint(checkpoint, checkpoint_every)
        encoded = self._start_on(self._read_for(corpus, client), trim_rule, pretrained, freeze)
        self._train(self._on_corpus(encoded), checkpoint=saver)

    def __repr__(self) -> str:
        sizes = f"vocab={len(self.wv)}, vector_size={self.vector_size}"
        return f"{type(self).__name__}<{sizes}, alpha={self.alpha}>"

    @class_only
    def from_cooccurrence(
        cls,
        matrix: Any,
        index_to_key: Iterable[Any] | None = None,
        *,
        word_counts: Iterable[int] | None = None,
        pretrained: Pretrained | None = None,
        freeze: bool | Iterable[Any] = False,
        checkpoint: PathName | None = None,
        checkpoint_every: float = DEFAULT_SECONDS,
        **settings: Any,
    ) -> Self:
        """Trains on a square matrix of counts, sparse or dense, which need not be symmetric.

        Row i and column i are both `index_to_key[i]`, by default the integer i. Every key is kept,
        in that order. `word_counts` gives each key's "count", by default the sum of its row.
        `settings` are the constructor's.
        """
        model = cls(**settings)
        saver = optional_checkpoint(checkpoint, checkpoint_every)
        matrix, keys = checked_counts(matrix, index_to_key)
        model._start_over(Vocabulary(keys, key_counts(matrix, keys, word_counts), min_count=0))
        model._start_from(pretrained, freeze)
        model._train(model._on_matrix(matrix), checkpoint=saver)
        return model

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
        client: Client = None,
    ) -> None:
        """Counts a corpus, and trains on those counts from where the model stands.

        `epochs` and `callbacks` default to the model's, and apply to this call alone. With
        `checkpoint`, the run is saved there every `checkpoint_every` seconds and at its end, and
        the same call made again goes on from there. With a Dask `client`, its workers count and
        train. The totals are gensim's, and are not needed.
        """
        self._require_vocabulary()
        corpus = choose_corpus(corpus_iterable, corpus_file, self.encoding)
        saver = optional_checkpoint(checkpoint, checkpoint_every)
        self._train(self._on_corpus(self._read_for(corpus, client)), epochs, callbacks, saver)

    def train_on_cooccurrence(
        self,
        matrix: Any,
        index_to_key: Iterable[Any] | None = None,
        *,
        epochs: int | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: PathName | None = None,
        checkpoint_every: float = DEFAULT_SECONDS,
    ) -> None:
        """`train`, on a matrix of counts. Its keys are the model's, or those of them given."""
        self._require_vocabulary()
        saver = optional_checkpoint(checkpoint, checkpoint_every)
        keys = self.wv.index_to_key if index_to_key is None else index_to_key
        matrix = moved_to_rows(*checked_counts(matrix, keys), self.wv.key_to_index)
        self._train(self._on_matrix(matrix), epochs, callbacks, saver)

    def context_model(self) -> ContextModel:
        """The probabilities that the fitted counts imply. The base is exp(`context_biases`)."""
        base = np.exp(self.context_biases - self.context_biases.max(), dtype=np.float64)
        vectors = self.word_vectors, self.context_vectors
        return ContextModel(self.wv.index_to_key, *vectors, base, np.maximum(self._counts(), 1))

    def save_stanford_format(
        self, vectors_file: PathOrHandle, vocab_file: PathOrHandle | None = None
    ) -> None:
        """Writes `wv` as Stanford's vectors.txt, and the words' counts as its vocab.txt."""
        self.wv.save_word2vec_format(vectors_file, vocab_file, write_header=False)

    def _read_options(self) -> ReadOptions:
        """The corpus and its index get a quarter of the budget each, and training half."""
        return replace(super()._read_options(), memory=self.memory // 4)

    def _on_corpus(self, corpus: EncodedCorpus | ClusterCorpus) -> MethodMaker:
        window = Window(self.window, self.weighting, left=self.symmetric)
        if isinstance(corpus, ClusterCorpus):
            keys, size = self.wv.key_to_index, self.vector_size
            return lambda tiling, store, schedule: ClusterGlove(
                corpus, keys, window, tiling, size, self._lend_weights, schedule
            )
        known, options = self._trainable(corpus), self._read_options()

        def here(tiling: Tiling, store: CountStore, schedule: Schedule) -> GloveMethod:
            index = options
            if known.tokens.nbytes > options.memory:
                # Each shard costs a pass over the counts, so the index takes the others' shares.
                index = replace(options, memory=self.memory * 3 // 4)
                store.keep_nothing_in_memory()
            return self._on_tiles(Tiles.of_corpus(known, window, tiling, index, store), schedule)

        return here

    def _on_matrix(self, matrix: Any) -> MethodMaker:
        return lambda tiling, store, schedule: self._on_tiles(
            Tiles.of_matrix(matrix, tiling, schedule.threads, store), schedule
        )

    def _on_tiles(self, tiles: Tiles, schedule: Schedule) -> GloveMethod:
        logger.info("counted %d cells", tiles.cell_count)
        return LocalGlove(tiles, self.vector_size, self._lend_weights, schedule)

    def _train(
        self,
        make_method: MethodMaker,
        epochs: int | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: Checkpoint | None = None,
    ) -> None:
        def note_results(state: RunState) -> None:
            self.trained_epochs = schedule.first_epoch + state.epoch
            if callbacks or self._callbacks:
                self._take_back(method.give_back())

        epochs = self.epochs if epochs is None else parameters.integer("epochs", epochs, 1)
        threads = thread_count(self.workers)
        schedule = Schedule(epochs, self.trained_epochs, lambda: self.alpha, self.seed, threads)
        arena_bytes = 2 * self.wv.vectors.nbytes
        with CountStore(self.memory // 2 - arena_bytes) as store:
            method = make_method(Tiling(len(self.wv), self.x_max, self.exponent), store, schedule)
            try:
                self._run(method, callbacks, checkpoint, note_results)
            finally:
                self._take_back(method.give_back())
