from typing import Any

import numpy as np
from numpy.typing import NDArray

_Strip = tuple[NDArray[np.uint32], NDArray[np.int64]]

ALIGNMENT: int
SCALAR_COUNT: int

def cut_tiles(
    band: Any,
    word_count: int,
    block_bits: int,
    x_max: float,
    exponent: float,
    diagonal_share: float,
) -> tuple[NDArray[np.uint32], NDArray[np.int64], float, float]: ...

class Sweeper:
    def __init__(
        self,
        vectors: NDArray[np.float32],
        scalars: NDArray[np.float32],
        word_count: int,
        dim: int,
        threads: int,
    ) -> None: ...
    def measure(self) -> None: ...
    def sweep(self, lower: list[_Strip], upper: list[_Strip], shift: int, rate: float) -> float: ...
