"""The full-softmax skip-gram as a `Method`: an epoch is one exact gradient and one step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.training.checkpoint import checksum
from wordvane.training.method import DivergenceError, Method, RunState
from wordvane.training.newton import Stepper, newton_steps, second_moments
from wordvane.vectors.softmax import Doubles, ExactPass, Floats

_DIVERGED_LOSS = 20  # nats above the first epoch's
_DIVERGED_RATE = 20  # one step at this rate moves scores by tens


@dataclass(frozen=True)
class Weights:
    words: Floats
    contexts: Floats
    locks: Floats | None = None


@dataclass(frozen=True)
class Objective:
    counts: Any  # symmetric, float32 and CSR
    pair_counts: Doubles  # its rows' sums
    log_base: Doubles
    l2: float


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: Callable[[], float]  # callbacks may change it
    threads: int


def start_contexts(weights: Weights, log_ratios: Doubles, seed: int) -> None:
    """Random rows, plus what makes p(w | c) near the marginal: log(marginal / base) is given.

    The model has no biases, so this uses the direction that the word vectors have in common.
    """
    words, contexts = weights.words, weights.contexts
    contexts[...] = random_rows([seed], *contexts.shape)
    common = words.mean(axis=0, dtype=np.float64)
    along = words @ common
    if along.any():
        contexts += np.outer(log_ratios - log_ratios.mean(), common * along.sum() / (along @ along))


def random_rows(seeds: list[int], count: int, size: int) -> Floats:
    """Of a length near one half."""
    rows = np.random.default_rng(seeds).standard_normal((count, size), np.float32)
    rows *= 0.5 / size**0.5
    return rows


class SoftmaxMethod(Method):
    """`weights` is called before each epoch, since a callback may put new arrays in place.

    Words that are in no pair keep both their vectors.
    """

    unit = "words"

    def __init__(
        self, objective: Objective, weights: Callable[[], Weights], schedule: Schedule
    ) -> None:
        self._objective, self._weights, self._schedule = objective, weights, schedule
        self.epochs, self.work_per_epoch = schedule.epochs, len(objective.pair_counts)
        self._steppers = {name: Stepper.at_rest(weights().words) for name in ("words", "contexts")}

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {}
        for side, stepper in self._steppers.items():
            arrays[side] = getattr(self._weights(), side)
            arrays |= {f"{side}' {name}": array for name, array in vars(stepper).items()}
        return arrays

    def identity(self) -> dict[str, Any]:
        counts = self._objective.counts
        return {
            "counts": [checksum(part) for part in (counts.indptr, counts.indices, counts.data)],
            "base": checksum(self._objective.log_base),
            "l2": self._objective.l2,
            "vectors_lockf": checksum(self._weights().locks),
            "epochs": self.epochs,
            "alpha": self._schedule.rate(),
        }

    def begin_epoch(self, state: RunState) -> None:
        """A resumed epoch starts again, since the weights change only at its end."""
        self._current = weights = self._weights()
        if weights.words.shape != self._steppers["words"].velocity.shape:
            raise ValueError("The vocabulary and vector_size cannot change during training.")
        self._pass = ExactPass(weights.words, weights.contexts, self._objective.log_base)
        self._word_gradients = np.empty_like(weights.words)
        state.work, state.totals["loss"] = state.epoch * self.work_per_epoch, 0.0

    def steps(self, state: RunState) -> Iterator[int]:
        counts, threads = self._objective.counts, self._schedule.threads
        for block in self._pass.blocks(counts, threads, differentiate=True):
            self._word_gradients[block.rows] = block.word_gradients
            state.totals["loss"] += block.loss
            yield len(block.word_gradients)

    def end_epoch(self, state: RunState) -> None:
        pair_counts, weights = self._objective.pair_counts, self._current
        loss = float(state.totals["loss"] / pair_counts.sum())
        self._check(loss, state)
        state.losses.append(loss)
        shares = (pair_counts / pair_counts.sum()).astype(np.float32)
        word_moments = second_moments(weights.words, shares, centred=False)
        context_moments = second_moments(weights.contexts, shares, centred=True)
        locks = 1 if weights.locks is None else weights.locks
        self._step("words", self._word_gradients, context_moments, locks)
        self._step("contexts", self._pass.context_gradients(), word_moments, 1)
        del self._pass

    def _step(self, side: str, gradients: Floats, moments: Floats, locks: Floats | int) -> None:
        vectors, pairs = getattr(self._current, side), self._objective.pair_counts
        gradients += self._objective.l2 * vectors
        floored = np.where(pairs > 0, pairs, 1).astype(np.float32)
        newton = newton_steps(gradients, floored, moments, self._objective.l2)
        rates = (self._schedule.rate() * locks * (pairs > 0)).astype(np.float32)
        vectors -= rates[:, None] * self._steppers[side].step(gradients, newton)

    def _check(self, loss: float, state: RunState) -> None:
        """The loss is taken before a step, so the rate must vouch for the last one."""
        first, rate = [*state.losses, loss][0], self._schedule.rate()
        if not loss - first < _DIVERGED_LOSS or rate >= _DIVERGED_RATE:
            raise DivergenceError(
                f"Training diverged in epoch {state.epoch + 1} with alpha={rate:g}. Start again "
                "with a lower alpha (0.2 is usual), and from finite vectors if you supplied any."
            )
