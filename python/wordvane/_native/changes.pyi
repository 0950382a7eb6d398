import numpy as np
from numpy.typing import NDArray

_Matrix = NDArray[np.float32]
_Changes = tuple[NDArray[np.int32], NDArray[np.int8]]

def pack(own: _Matrix, agreed: _Matrix, rows: NDArray[np.integer]) -> _Changes: ...
def merge(by_lane: list[_Changes]) -> _Changes: ...
def apply(
    rows: NDArray[np.int32], values: NDArray[np.int8], agreed: _Matrix, own: _Matrix | None
) -> None: ...
