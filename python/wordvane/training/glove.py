"""GloVe as a `Method`."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from wordvane.training.glove_arena import Arena, Weights
from wordvane.training.glove_tiles import Tiles
from wordvane.training.method import DivergenceError, Method, RunState, derive_seed

_DIVERGED_COST = 25  # times `Tiles.cost_scale`; an untrained model's is under 1
_DIVERGED_NORM = 1e6  # squared; sound vectors stay under 200


@dataclass(frozen=True)
class Schedule:
    epochs: int
    first_epoch: int  # how many the model has had before
    rate: Callable[[], float]  # callbacks may change it
    seed: int
    threads: int


class Fit(NamedTuple):
    """How a sweep of some tiles went."""

    cost: float  # the sum of weight * error^2
    cost_scale: float
    cells: float
    largest_norm: float = 0  # a cost is taken before its step, so it cannot show the last ones

    def is_sound(self) -> bool:
        return self.cost <= _DIVERGED_COST * self.cost_scale and self.largest_norm <= _DIVERGED_NORM

    def mean_cost(self) -> float:
        return self.cost / 2 / self.cells


class GloveMethod(Method):
    """Borrows the weights from `lend` when it needs them, until `give_back` is called.

    An epoch's order depends only on the seed and on the number of epochs before it, so training in
    several calls is the same as in one.
    """

    def __init__(
        self, word_count: int, dim: int, lend: Callable[[], Weights], schedule: Schedule
    ) -> None:
        self._lend, self._schedule, self._shape = lend, schedule, (2, word_count, dim)
        self.epochs = schedule.epochs
        self._borrowed: Weights | None = None

    @abstractmethod
    def _load(self, weights: Weights) -> None:
        """Takes in weights that have just been borrowed."""

    def _borrow(self) -> Weights:
        if self._borrowed is None:
            weights = self._lend()
            if weights.vectors.shape != self._shape:
                raise ValueError("The vocabulary and vector_size cannot change during training.")
            self._load(weights)
            self._borrowed = weights
        return self._borrowed

    def give_back(self) -> Weights | None:
        """The borrowed weights, if there are any, with what was learned written into them."""
        weights, self._borrowed = self._borrowed, None
        return weights

    def identity(self) -> dict[str, Any]:
        return {
            "epochs": [self._schedule.first_epoch, self.epochs],
            "alpha": self._schedule.rate(),
            "seed": self._schedule.seed,
        }

    def _diverged(self, state: RunState) -> DivergenceError:
        return DivergenceError(
            f"Training diverged in epoch {state.epoch + 1} with alpha={self._schedule.rate():g}. "
            "Start again with a lower alpha (the learning rate; 0.05 is usual), and from "
            "vectors of a length under 10 if you supplied any."
        )


class LocalGlove(GloveMethod):
    unit = "cells"

    def __init__(
        self, tiles: Tiles, dim: int, lend: Callable[[], Weights], schedule: Schedule
    ) -> None:
        super().__init__(tiles.tiling.word_count, dim, lend, schedule)
        self._tiles, self.work_per_epoch = tiles, tiles.cell_count
        self._arena = Arena(tiles.tiling.word_count, dim, tiles.tiling.blocks)
        self._sweeper = self._arena.sweeper(tiles, schedule.threads)

    def _load(self, weights: Weights) -> None:
        self._arena.load(weights)

    def give_back(self) -> Weights | None:
        if (weights := super().give_back()) is not None:
            self._arena.unload(weights)
        return weights

    def arrays(self) -> dict[str, NDArray[Any]]:
        self._borrow()
        return {"vectors": self._arena.vectors, "scalars": self._arena.scalars}

    def identity(self) -> dict[str, Any]:
        return {"counts, x_max or exponent": self._tiles.checksum()} | super().identity()

    def begin_epoch(self, state: RunState) -> None:
        self._borrow()
        if state.step == 0:
            state.totals["cost"] = 0.0
            self._sweeper.measure()

    def steps(self, state: RunState) -> Iterator[int]:
        seed = derive_seed(self._schedule.seed, self._schedule.first_epoch + state.epoch)
        order, rate, cells = self._tiles.order(seed), self._schedule.rate(), self._tiles.cell_count
        while (step := state.step) < len(order):
            shift, part = order[step]
            lower, upper = self._tiles.diagonal(shift, part)
            state.totals["cost"] += self._sweeper.sweep(lower, upper, shift, rate)
            self._sound_fit(state)
            state.step += 1
            yield cells * (step + 1) // len(order) - cells * step // len(order)

    def end_epoch(self, state: RunState) -> None:
        state.losses.append(self._sound_fit(state, self._arena.largest_norm()).mean_cost())

    def _sound_fit(self, state: RunState, largest_norm: float = 0) -> Fit:
        tiles = self._tiles
        fit = Fit(state.totals["cost"], tiles.cost_scale, tiles.cell_count, largest_norm)
        if not fit.is_sound():
            self._borrowed = None  # the model keeps the weights that it lent
            raise self._diverged(state)
        return fit
