import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.cooccurrence import Band

BLOCK: int

class Softmax:
    def __init__(self, contexts: NDArray[np.float32], log_base: NDArray[np.float32]) -> None: ...
    def run(
        self, given: NDArray[np.float32], band: Band, threads: int, differentiate: bool
    ) -> tuple[float, NDArray[np.float64], NDArray[np.float32]]: ...
    def context_gradients(self) -> NDArray[np.float32]: ...
