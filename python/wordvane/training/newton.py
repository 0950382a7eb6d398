"""Steps for a matrix of vectors, each of which is scored against the rows of another matrix.

A row's Hessian is near its number of pairs times one d x d matrix that all rows share, so a Newton
step for every row costs two thin products. Where that guess is off, each row's own gain adapts.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_MOMENTUM = 0.7
_LARGEST_CHANGE = 0.5  # root mean square, of the scores that a row's Newton step moves
_GAIN_UP, _GAIN_DOWN, _HIGHEST_GAIN = 1.2, 0.6, 3.0
_FLATTEST = 1e-3  # the least curvature assumed in any direction


@dataclass(frozen=True)
class Stepper:
    """What the steps so far have taught. Its arrays change in place."""

    velocity: Floats
    gains: Floats

    @classmethod
    def at_rest(cls, vectors: Floats) -> Self:
        return cls(np.zeros_like(vectors), np.ones((len(vectors), 1), np.float32))

    def step(self, gradients: Floats, newton: Floats) -> Floats:
        """What to take from the vectors, with Nesterov's momentum.

        A row that has overshot loses its momentum and some gain, and any other gains a little.
        """
        slopes = np.einsum("ij,ij->i", gradients, self.velocity)
        self.velocity[slopes < 0] = 0
        self.gains[slopes < 0] *= _GAIN_DOWN
        self.gains[slopes > 0] *= _GAIN_UP
        np.minimum(self.gains, _HIGHEST_GAIN, out=self.gains)
        push = self.gains * newton
        self.velocity[...] = _MOMENTUM * self.velocity + push
        return _MOMENTUM * self.velocity + push


def second_moments(vectors: Floats, shares: Floats, centred: bool) -> Floats:
    """The mean of the rows' outer products, or their covariance, weighed by `shares`."""
    if centred:
        vectors = vectors - shares @ vectors
    return (vectors.T * shares) @ vectors


def newton_steps(gradients: Floats, pairs: Floats, moments: Floats, l2: float) -> Floats:
    """Solves (pairs[i] * moments + l2) step = gradients[i], and shortens any step that is rash."""
    curvatures, axes = np.linalg.eigh(moments)
    slopes = gradients @ axes / pairs[:, None]
    steps = slopes / (np.maximum(curvatures, _FLATTEST) + l2 / pairs[:, None])
    changes = np.sqrt(np.einsum("ij,ij->i", steps, slopes))
    steps *= (_LARGEST_CHANGE / np.maximum(changes, _LARGEST_CHANGE))[:, None]
    return np.asarray(steps @ axes.T)
