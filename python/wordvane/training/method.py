"""What a way of training gives the epoch loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


class DivergenceError(ArithmeticError):
    """Training has run away, and the vectors are useless."""


@dataclass
class RunState:
    """How far a run has come. With the method's arrays, it is all that a checkpoint holds."""

    epoch: int = 0
    step: int = 0  # within the epoch, in the method's own terms
    work: int = 0  # in all, in the method's unit
    totals: dict[str, float] = field(default_factory=dict)  # the method's running sums
    losses: list[float] = field(default_factory=list)  # the mean of each finished epoch


class Method(ABC):
    """One call's worth of training."""

    epochs: int
    work_per_epoch: int
    unit: str

    @abstractmethod
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Everything that training changes. Resuming writes into these."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """JSON values that, with the starting arrays, decide the result."""

    @abstractmethod
    def begin_epoch(self, state: RunState) -> None:
        """Prepares, in the caller's thread. After resuming, `state.step` may not be 0."""

    @abstractmethod
    def steps(self, state: RunState) -> Iterator[int]:
        """Trains from `state.step` to the epoch's end, in another thread.

        Several times a second it brings `state` up to date and yields the work done since.
        """

    @abstractmethod
    def end_epoch(self, state: RunState) -> None:
        """Appends to `state.losses`, if the loss is known."""

    def meanwhile(self, state: RunState) -> None:  # noqa: B027
        """Work for the caller's thread while `steps` runs."""

    def cancel(self) -> None:  # noqa: B027
        """Cuts short the step that the other thread is taking."""

    def close(self) -> None:  # noqa: B027
        """Called when the run ends, however it does."""


def derive_seed(*numbers: int) -> int:
    """A 64-bit seed for the random stream that these non-negative numbers name."""
    return int(np.random.SeedSequence(numbers).generate_state(1, np.uint64)[0])
