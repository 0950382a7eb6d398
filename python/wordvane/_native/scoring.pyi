import numpy as np
from numpy.typing import NDArray

class TreeScorer:
    def __init__(
        self,
        inputs: NDArray[np.float32],
        nodes: NDArray[np.float32],
        links: NDArray[np.uint32],
        window: int,
        skip_gram: bool,
        cbow_mean: bool,
    ) -> None: ...
    def score(self, rows: NDArray[np.int64]) -> float: ...
