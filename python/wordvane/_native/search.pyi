import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

CODE_STEP: int
HIT: np.dtype[np.void]

def cosines(rows: _Floats, queries: _Floats, threads: int) -> _Floats: ...
def code_dots(
    codes: NDArray[np.int8], scales: _Floats, query: _Floats, threads: int
) -> _Floats: ...
def best(scores: _Floats, count: int) -> NDArray[np.void]: ...
def nearest_many(rows: _Floats, queries: _Floats, count: int, threads: int) -> NDArray[np.void]: ...
