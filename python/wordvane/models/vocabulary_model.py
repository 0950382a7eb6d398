"""The part of every model that reads a corpus and keeps a vocabulary."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane.cluster.connection import Client
from wordvane.cluster.corpus import ClusterCorpus, LocalCorpus, read_on_cluster
from wordvane.cores import thread_count
from wordvane.corpus.encoded import EncodedCorpus, KnownCorpus, ReadOptions
from wordvane.corpus.encoding import choose_corpus, encode
from wordvane.corpus.vocabulary import (
    EmptyCorpusError,
    TrimRule,
    Vocabulary,
    Wanted,
    choose_vocabulary,
    count_words,
    require_words,
    trainable_corpus,
)
from wordvane.corpus.word_counts import WordCounts
from wordvane.limits import MAX_VECTOR_SIZE
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.saveload import SaveLoad
from wordvane.models.settings import Setting

logger = logging.getLogger(__name__)


class VocabularyModel(SaveLoad):
    """A subclass says how new words start (`_initial_vectors`) and keeps its own arrays in step
    with `wv` (`_vocabulary_changed`)."""

    vector_size = Setting(parameters.integer, 1, MAX_VECTOR_SIZE)
    min_count = Setting(parameters.integer, 0)
    max_vocab_size = Setting(parameters.optional_integer, 1)
    max_final_vocab = Setting(parameters.optional_integer, 1)
    sorted_vocab = Setting(parameters.switch)
    seed = Setting(parameters.seed)
    workers = Setting(parameters.workers)
    memory = Setting(parameters.byte_size)
    progress = Setting(parameters.optional_flag)
    encoding = Setting(parameters.encoding)

    wv: KeyedVectors
    corpus_count = 0
    corpus_total_words = 0
    effective_min_count = 0
    raw_vocab: dict[Any, int]
    _row_order: list[Any]  # the keys, as the model's other arrays have them
    _spent: tuple[Iterator[Any], EncodedCorpus] | None = None  # an iterator, and what it gave

    def _initial_vectors(self, first: int, count: int) -> NDArray[np.float32]:
        """Rows first .. first + count - 1 of an untrained `wv.vectors`."""
        raise NotImplementedError

    def _vocabulary_changed(self, added: Vocabulary, update: bool) -> None:
        """Called once `wv` has the words of `added`. Without `update`, training starts over."""
        raise NotImplementedError

    def _follow_reordering(self) -> None:
        """Keeps the model's other arrays with their words after `wv` has been sorted anew."""
        old, keys = self._row_order, self.wv.index_to_key
        if old == keys:
            return
        if keys[: len(old)] != old and all(key in self.wv.key_to_index for key in old):
            rows = self._rows_of(old)
            added = np.setdiff1d(np.arange(len(keys)), rows)
            self._reorder(np.argsort(np.concatenate([rows, added])))
        self._row_order = list(keys)

    def _reorder(self, old_rows: NDArray[np.int64]) -> None:
        """Row i of `wv` is now the word that was at `old_rows[i]`. New words count as last."""
        raise NotImplementedError

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        client: Client = None,
    ) -> None:
        """Counts the corpus's words, and gives untrained vectors to those that are kept.

        With `update=True`, known words keep their rows and vectors, and new ones are appended.
        With a Dask `client`, its workers do the counting.
        """
        corpus = choose_corpus(corpus_iterable, corpus_file, self.encoding)
        encoded = self._read_by_workers(corpus, client) or self._read_for_vocabulary(corpus)
        self._learn_vocabulary(encoded, update, keep_raw_vocab, trim_rule)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """`build_vocab`, from a mapping of words to counts."""
        words = WordCounts.of_mapping(word_freq)
        self._keep_words(words, update, keep_raw_vocab, trim_rule)
        self.corpus_count, self.corpus_total_words = corpus_count or 0, int(words.counts.sum())

    def _read_options(self) -> ReadOptions:
        return ReadOptions(thread_count(self.workers), self.memory, self.progress)

    def _read(self, corpus: Any) -> EncodedCorpus:
        """One pass over what `choose_corpus` returned, even if `build_vocab` has spent it."""
        if self._spent is not None and self._spent[0] is corpus:
            return self._spent[1]
        encoded = encode(corpus, self._read_options())
        logger.info("read %d words in %d sentences", len(encoded.tokens), encoded.sentence_count)
        return encoded

    def _read_by_workers(self, corpus: Any, client: Client) -> ClusterCorpus | None:
        return None if client is None else read_on_cluster(client, corpus, self._read_options())

    def _read_for(self, corpus: Any, client: Client) -> EncodedCorpus | ClusterCorpus:
        """`_read`, for training here or on a cluster."""
        if client is None:
            return self._read(corpus)
        shards = self._read_by_workers(corpus, client)
        return shards or LocalCorpus(client, self._read_options(), self._read(corpus))

    def _read_for_vocabulary(self, corpus: Any) -> EncodedCorpus:
        """Keeps what an iterator gave, for the `train` that follows."""
        encoded = self._read(corpus)
        self._spent = (corpus, encoded) if isinstance(corpus, Iterator) else None
        return encoded

    def _learn_vocabulary(
        self,
        corpus: EncodedCorpus | ClusterCorpus,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
    ) -> None:
        known = self.wv.key_to_index if update else None
        wanted = Wanted(self.min_count, self.max_final_vocab, trim_rule, known)
        words = self._count_words(corpus, Wanted(trim_rule=trim_rule) if keep_raw_vocab else wanted)
        self._keep_words(words, update, keep_raw_vocab, trim_rule)
        self.corpus_count, self.corpus_total_words = corpus.sentence_count, corpus.token_count

    def _count_words(self, corpus: EncodedCorpus | ClusterCorpus, wanted: Wanted) -> WordCounts:
        if isinstance(corpus, ClusterCorpus):
            return corpus.count_words(wanted, self.max_vocab_size)
        return count_words(corpus, wanted, self._read_options(), self.max_vocab_size)

    def _trainable(self, corpus: EncodedCorpus) -> KnownCorpus:
        return trainable_corpus(corpus, self.wv.key_to_index, self._read_options())

    def _choose(
        self, words: WordCounts, update: bool, trim_rule: TrimRule | None, min_count: int | None
    ) -> Vocabulary:
        floor = (
            self.min_count if min_count is None else parameters.integer("min_count", min_count, 0)
        )
        sort = bool(self.sorted_vocab) and not update
        return choose_vocabulary(words, floor, self.max_final_vocab, trim_rule, sort)

    def _keep_words(
        self,
        words: WordCounts,
        update: bool,
        keep_raw_vocab: bool,
        trim_rule: TrimRule | None,
        min_count: int | None = None,
    ) -> Vocabulary:
        update = bool(update) and len(self.wv) > 0
        chosen = self._choose(words, update, trim_rule, min_count)
        if update:
            self._append_words(chosen, words)
        else:
            require_words(words, chosen)
            self._start_over(chosen)
        self.raw_vocab = words.as_dict() if keep_raw_vocab else {}
        summary = f"kept {len(chosen.keys)} of {words.distinct} distinct words"
        self.add_lifecycle_event("build_vocab", msg=summary, update=update)
        return chosen

    def _start_over(self, chosen: Vocabulary) -> None:
        vectors = self._initial_vectors(0, len(chosen.keys))
        fresh = KeyedVectors.from_arrays(chosen.keys, vectors, chosen.counts)
        vars(self.wv).clear()  # in place, since users may already hold `wv`
        vars(self.wv).update(vars(fresh))
        self.effective_min_count = chosen.min_count
        self._row_order = list(chosen.keys)
        self._vocabulary_changed(chosen, update=False)

    def _append_words(self, chosen: Vocabulary, seen: WordCounts) -> None:
        """A known word's count grows even if it was too rare this time to be chosen."""
        wv = self.wv
        self._require_matching_size()
        self._follow_reordering()
        new_keys = [key for key in chosen.keys if key not in wv.key_to_index]
        counts = np.pad(self._counts(), (0, len(new_keys)))
        if new_keys:
            wv.add_vectors(new_keys, self._initial_vectors(len(wv), len(new_keys)))
        rows = seen.rows_in(wv.key_to_index)
        counts[rows[rows >= 0]] += seen.counts[rows >= 0]
        wv.expandos["count"] = counts
        self.effective_min_count = chosen.min_count
        self._vocabulary_changed(chosen, update=True)

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(list(self.wv.index_to_key), self._counts(), self.effective_min_count)

    def _rows_of(self, keys: Iterable[Any]) -> NDArray[np.int64]:
        return np.fromiter(map(self.wv.key_to_index.__getitem__, keys), np.int64)

    def _counts(self) -> NDArray[np.int64]:
        """Each word's count, which is 0 if it was added without one."""
        counts = np.asarray(self.wv.expandos.get("count", ()), np.int64)[: len(self.wv)]
        return np.pad(counts, (0, len(self.wv) - len(counts)))

    def _require_matching_size(self) -> None:
        if np.shape(self.wv.vectors) != (len(self.wv), self.vector_size):
            raise ValueError(
                f"wv.vectors has shape {np.shape(self.wv.vectors)}, but there are {len(self.wv)} "
                f"words and vector_size is {self.vector_size}. Make them agree."
            )

    def _require_vocabulary(self) -> None:
        if not len(self.wv):
            raise EmptyCorpusError("The model has no vocabulary yet. Call build_vocab first.")
        self._require_matching_size()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_spent"}
