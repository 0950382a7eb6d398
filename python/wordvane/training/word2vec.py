"""Skip-gram and CBOW as a `Method`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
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
    rates: Callable[
        [], tuple[float, float]
    ]  # at the run's start and end; callbacks may change them
    seed: int
    workers: int
    read_ahead: bool  # whether the next pass may be read during this epoch


@dataclass(frozen=True)
class Words:
    key_to_index: Mapping[Any, int]
    keep_chances: NDArray[np.float64]


class Word2VecMethod(Method):
    """`weights` is called before each epoch, since a callback may put new arrays in place."""

    unit = "words"

    def __init__(
        self,
        passes: Passes,
        words: Words,
        weights: Callable[[], Weights],
        objective: Objective,
        schedule: Schedule,
    ) -> None:
        self._passes, self._words, self._weights = passes, words, weights
        self._objective, self._schedule = objective, schedule
        self._trainer = Trainer()
        self._use_corpus(passes.latest)
        self.epochs, self.work_per_epoch = schedule.epochs, len(passes.latest.tokens)

    def _use_corpus(self, corpus: EncodedCorpus) -> None:
        self._pass = corpus
        self._corpus = trainable_corpus(corpus, self._words.key_to_index, self._passes.options)
        self._rules = token_rules(self._corpus.rows, self._words.keep_chances)

    def _plan(self) -> Plan:
        return make_plan(
            len(self._corpus.tokens) * self.epochs,
            len(self._words.key_to_index),
            self._schedule.workers,
            self._objective.skip_gram,
            max(self._schedule.rates()),
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        matrices = vars(self._weights()).items()
        return {name: rows for name, rows in matrices if rows is not None and name != "locks"}

    def identity(self) -> dict[str, Any]:
        objective = {
            name: checksum(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(self._objective).items()
        }
        return objective | {
            "corpus": self._corpus.checksum(),
            "vocabulary or sample": checksum(self._rules),
            "vectors_lockf": checksum(self._weights().locks),
            "epochs": self.epochs,
            "alpha": self._schedule.rates(),
            "seed": self._schedule.seed,
            "workers": asdict(self._plan()),
        }

    def begin_epoch(self, state: RunState) -> None:
        if (corpus := self._passes.for_epoch(state.epoch)) is not self._pass:
            self._use_corpus(corpus)
        if state.step == 0:
            state.totals.update(dict.fromkeys(EPOCH_TOTALS, 0))
        start, end = self._schedule.rates()
        first, last = np.interp(
            [state.epoch, state.epoch + 1], [0, self.epochs], [max(start, end), end]
        )
        seed = derive_seed(self._schedule.seed, state.epoch)
        epoch = Epoch(self._corpus.tokens, self._rules, seed, (first, last))
        self._trainer.prepare(self._weights(), self._objective, self._plan(), epoch)

    def steps(self, state: RunState) -> Iterator[int]:
        corpus, plan = self._corpus, self._plan()
        round_size = plan.lanes * plan.job_size
        round_count = -(-len(corpus.tokens) // round_size)
        threads = thread_count(plan.lanes)
        while (first := state.step) < round_count:
            end = min(first + max(1, _TOKENS_PER_STEP // round_size), round_count)
            self._trainer.run(first, end, threads, state.totals)
            self._check_scores(state)
            trained = corpus.tokens[first * round_size : end * round_size]
            release_pages(trained)
            state.step = end
            yield len(trained)

    def _check_scores(self, state: RunState) -> None:
        if not state.totals["squared_scores"] <= _DIVERGED_SCORE**2 * state.totals["score_count"]:
            raise DivergenceError(
                f"Training diverged in epoch {state.epoch + 1} with alpha="
                f"{self._schedule.rates()[0]:g}, and the vectors are useless. Start again with a "
                "lower alpha (0.025 is usual), and from finite vectors if you supplied any."
            )

    def meanwhile(self, state: RunState) -> None:
        if self._schedule.read_ahead and state.epoch + 1 < self.epochs:
            self._passes.for_epoch(state.epoch + 1)

    def cancel(self) -> None:
        self._trainer.cancel()

    def end_epoch(self, state: RunState) -> None:
        totals = state.totals
        totals["run_loss"] = totals.get("run_loss", 0.0) + totals["loss"]
        totals["run_words"] = totals.get("run_words", 0) + totals["trained_words"]
        if self._objective.compute_loss:
            state.losses.append(totals["loss"] / max(totals["predictions"], 1))
