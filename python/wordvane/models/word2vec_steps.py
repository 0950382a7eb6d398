"""`build_vocab` a step at a time, as gensim offers it, and related tools."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wordvane.cluster.connection import Client
from wordvane.corpus.encoding import choose_corpus
from wordvane.corpus.vocabulary import TrimRule, Wanted
from wordvane.corpus.word_counts import WordCounts
from wordvane.models.word2vec_weights import Word2VecWeights
from wordvane.training.sampling import keep_chances

_BYTES_PER_KEY = 200  # a short string, its place in a list and a dict, and its attributes


class VocabularySteps(Word2VecWeights):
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
        **options: Any,
    ) -> None:
        """Counts the corpus's words, and gives untrained vectors to those that are kept.

        With `update=True`, known words keep their rows and vectors, and new ones are appended.
        With a Dask `client`, its workers do the counting. `options` are those of `prepare_vocab`.
        """
        if options:
            self.scan_vocab(corpus_iterable, corpus_file, trim_rule=trim_rule, client=client)
            self.prepare_vocab(update, keep_raw_vocab, trim_rule, **options)
        else:
            super().build_vocab(
                corpus_iterable,
                corpus_file,
                update,
                progress_per,
                keep_raw_vocab,
                trim_rule,
                client=client,
            )

    def scan_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
        *,
        client: Client = None,
    ) -> tuple[int, int]:
        """Counts the corpus into `raw_vocab`. Returns its numbers of words and of sentences."""
        source = choose_corpus(corpus_iterable, corpus_file, self.encoding)
        corpus = self._read_by_workers(source, client) or self._read_for_vocabulary(source)
        self.raw_vocab = self._count_words(corpus, Wanted(trim_rule=trim_rule)).as_dict()
        self.corpus_total_words, self.corpus_count = corpus.token_count, corpus.sentence_count
        return self.corpus_total_words, self.corpus_count

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Makes the vocabulary from `raw_vocab`, or with `dry_run` only reports on it."""
        words = WordCounts.of_mapping(self.raw_vocab)
        sample = self.sample if sample is None else sample
        if dry_run:
            kept = self._choose(words, update, trim_rule, min_count)
        else:
            self.sample = sample
            kept = self._keep_words(words, update, keep_raw_vocab, trim_rule, min_count)
        total = int(kept.counts.sum())
        chances = keep_chances(kept.counts, sample, total)
        return {
            "drop_unique": len(words.counts) - len(kept.keys),
            "retain_total": total,
            "downsample_unique": int(np.count_nonzero(chances < 1)),
            "downsample_total": int(chances @ kept.counts),
            "num_retained_words": len(kept.keys),
        }

    def prepare_weights(self, update: bool = False) -> None:
        """Gives rows to any keys that were put in `wv` by hand. `prepare_vocab` leaves none."""
        have = len(self.wv.vectors)
        if have < len(self.wv):
            added = self._initial_vectors(have, len(self.wv) - have)
            self.wv.vectors = np.concatenate([self.wv.vectors, added])
        self._require_vocabulary()
        self._fit_outputs()

    def reset_from(self, other_model: Word2VecWeights) -> None:
        """Starts over, untrained, with a copy of another model's vocabulary."""
        other_model._require_vocabulary()
        self._start_over(other_model._vocabulary())
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """The bytes that the model takes with this many words, by part and in "total"."""
        words = vocab_size or len(self.wv)
        matrices = {"vectors": True, "syn1": self.hs, "syn1neg": self.negative}
        report = {} if report is None else report
        report["vocab"] = words * _BYTES_PER_KEY
        report |= {name: 4 * words * self.vector_size for name, used in matrices.items() if used}
        report["total"] = sum(size for name, size in report.items() if name != "total")
        return report
