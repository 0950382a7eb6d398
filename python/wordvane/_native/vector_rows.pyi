import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

PADDING: int

def parse_text(
    block: memoryview, dim: int
) -> tuple[list[bytes], _Floats, list[tuple[int, bytes]]]: ...
def parse_binary(block: memoryview, dim: int) -> tuple[list[bytes], _Floats, int]: ...
def format_rows(keys: list[bytes], vectors: _Floats, binary: bool) -> memoryview: ...
