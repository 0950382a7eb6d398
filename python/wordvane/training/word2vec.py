"""Skip-gram and CBOW as a `Method`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.word2vec import Trainer
from wordvane.cores import thread_count
from wordvane.corpus.encoded import EncodedCorpus
from wordvane.corpus.passes import Passes
from wordvane.corpus.vocabulary import trainable_corpus
from wordvane.formats.pages import release_pages
from wordvane.training.checkpoint import checksum
from wordvane.training.method import DivergenceError, Method, RunState, derive_seed
from wordvane.training.plan import Plan, make_plan
from wordvane.training.sampling import token_rules

Matrix = NDArray[np.float32]

EPOCH_TOTALS = ("loss", "predictions", "squared_scores", "score_count", "trained_words")
_TOKENS_PER_STEP = 1_000_000
_DIVERGED_SCORE = 1e3  # root mean square; sound training stays under 20


@dataclass(frozen=True)
class Weights:
    inputs: Matrix
    outputs: Matrix | None  # for negative sampling
    tree_nodes: Matrix | None  # for hierarchical softmax
    locks: NDArray[np.float32] | None = None

    def matrices(self) -> dict[str, Matrix]:
        """Those that training changes, by name."""
        named = vars(self).items()
        return {name: rows for name, rows in named if rows is not None and name != "locks"}


@dataclass(frozen=True)
class Objective:
    skip_gram: bool
    window: int
    shrink_windows: bool
    cbow_mean: bool
    negative: int
    noise_table: NDArray[np.uint32] | None
    tree_links: NDArray[np.uint32] | None
    compute_loss: bool


@dataclass(frozen=True)
class Epoch:
    tokens: NDArray[np.uint32]
    rules: NDArray[np.uint32]
    seed: int
    rates: tuple[float, float]  # at its start and its end


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rates: Callable[[], tuple[float, float]]  # at the run's two ends; callbacks may change them
    seed: int
    workers: int
    has_callbacks: bool  # which may change the model, or what the corpus gives next


@dataclass(frozen=True)
class Words:
    key_to_index: Mapping[Any, int]
    counts: NDArray[np.int64]
    keep_chances: NDArray[np.float64]


class Word2VecMethod(Method):
    """What a run has in common, here and on a cluster.

    `weights` is called before each epoch, since a callback may put new arrays in place.
    """

    unit = "words"

    def __init__(
        self,
        token_count: int,
        words: Words,
        weights: Callable[[], Weights],
        objective: Objective,
        schedule: Schedule,
    ) -> None:
        self._words, self._weights = words, weights
        self._objective, self._schedule = objective, schedule
        self.epochs, self.work_per_epoch = schedule.epochs, token_count

    def _plan(self, token_count: int, workers: int) -> Plan:
        words, rate = len(self._words.counts), max(self._schedule.rates())
        return make_plan(token_count * self.epochs, words, workers, self._objective.skip_gram, rate)

    def _alphas(self, first: float, last: float) -> tuple[float, float]:
        """The learning rates after these numbers of epochs."""
        start, end = self._schedule.rates()
        at_first, at_last = np.interp([first, last], [0, self.epochs], [max(start, end), end])
        return at_first, at_last

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self._weights().matrices()

    def identity(self) -> dict[str, Any]:
        objective = {
            name: checksum(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(self._objective).items()
        }
        return objective | {
            "vectors_lockf": checksum(self._weights().locks),
            "epochs": self.epochs,
            "alpha": self._schedule.rates(),
            "seed": self._schedule.seed,
        }

    def begin_epoch(self, state: RunState) -> None:
        if state.step == 0:
            state.totals.update(dict.fromkeys(EPOCH_TOTALS, 0))

    def _check_scores(self, state: RunState) -> None:
        if not state.totals["squared_scores"] <= _DIVERGED_SCORE**2 * state.totals["score_count"]:
            raise DivergenceError(
                f"Training diverged in epoch {state.epoch + 1} with alpha="
                f"{self._schedule.rates()[0]:g}, and the vectors are useless. Start again with a "
                "lower alpha (0.025 is usual), and from finite vectors if you supplied any."
            )

    def end_epoch(self, state: RunState) -> None:
        totals = state.totals
        totals["run_loss"] = totals.get("run_loss", 0.0) + totals["loss"]
        totals["run_words"] = totals.get("run_words", 0) + totals["trained_words"]
        if self._objective.compute_loss:
            state.losses.append(totals["loss"] / max(totals["predictions"], 1))


class LocalWord2Vec(Word2VecMethod):
    def __init__(
        self,
        passes: Passes,
        words: Words,
        weights: Callable[[], Weights],
        objective: Objective,
        schedule: Schedule,
    ) -> None:
        super().__init__(passes.latest.token_count, words, weights, objective, schedule)
        self._passes, self._trainer = passes, Trainer()
        self._use_corpus(passes.latest)

    def _use_corpus(self, corpus: EncodedCorpus) -> None:
        self._pass = corpus
        self._corpus = trainable_corpus(corpus, self._words.key_to_index, self._passes.options)
        self._rules = token_rules(self._corpus.rows, self._words.keep_chances)

    def _own_plan(self) -> Plan:
        return self._plan(len(self._corpus.tokens), self._schedule.workers)

    def identity(self) -> dict[str, Any]:
        plan = self._own_plan()
        return super().identity() | {
            "corpus": self._corpus.checksum(),
            "vocabulary or sample": checksum(self._rules),
            "workers": {"lanes": plan.lanes, "job_size": plan.job_size},  # which make a step
        }

    def begin_epoch(self, state: RunState) -> None:
        if (corpus := self._passes.for_epoch(state.epoch)) is not self._pass:
            self._use_corpus(corpus)
        super().begin_epoch(state)
        seed = derive_seed(self._schedule.seed, state.epoch)
        alphas = self._alphas(state.epoch, state.epoch + 1)
        epoch = Epoch(self._corpus.tokens, self._rules, seed, alphas)
        self._trainer.prepare(self._weights(), self._objective, self._own_plan(), epoch)

    def steps(self, state: RunState) -> Iterator[int]:
        tokens, plan = self._corpus.tokens, self._own_plan()
        round_size = plan.lanes * plan.job_size
        round_count = -(-len(tokens) // round_size)
        threads = thread_count(plan.lanes)
        while (first := state.step) < round_count:
            end = min(first + max(1, _TOKENS_PER_STEP // round_size), round_count)
            self._trainer.run(first, end, threads, state.totals)
            self._check_scores(state)
            trained = tokens[first * round_size : end * round_size]
            release_pages(trained)
            state.step = end
            yield len(trained)

    def meanwhile(self, state: RunState) -> None:
        if not self._schedule.has_callbacks and state.epoch + 1 < self.epochs:
            self._passes.for_epoch(state.epoch + 1)

    def cancel(self) -> None:
        self._trainer.cancel()
