from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def is_symmetric(matrix: Any) -> bool: ...
def deal_columns(
    matrix: Any, parts: int
) -> list[tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]]: ...

class Shard:
    def __init__(
        self,
        rows: NDArray[np.int32],
        word_count: int,
        size: int,
        weights: NDArray[np.float64],
        left: bool,
        right: bool,
        lower_only: bool,
    ) -> None: ...
    def extend(self, tokens: NDArray[np.uint32]) -> None: ...
    def index(self, map_parts: Callable[..., Iterable[Any]], parts: int) -> None: ...
    def count(self, band: Any, earlier: list[Any]) -> None: ...
    def clear(self) -> None: ...
    def cancel(self) -> None: ...
