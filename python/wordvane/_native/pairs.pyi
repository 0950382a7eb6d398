import numpy as np
from numpy.typing import NDArray

class PairReader:
    def __init__(
        self, tokens: NDArray[np.uint32], rows: NDArray[np.int32], window: int
    ) -> None: ...
    def read(self, most: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
