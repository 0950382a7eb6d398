import numpy as np
from numpy.typing import NDArray

SENTENCE_START: int
ID_MASK: int

def renumber(tokens: NDArray[np.uint32], new_ids: NDArray[np.uint32]) -> None: ...
def count_ids(tokens: NDArray[np.uint32], counts: NDArray[np.int64]) -> None: ...
def mark_sentences(
    tokens: NDArray[np.uint32], max_length: int, open_length: int
) -> tuple[int, int]: ...
def count_until_crowded(
    tokens: NDArray[np.uint32],
    counts: NDArray[np.int64],
    arrivals: NDArray[np.int64],
    size: int,
    max_size: int,
) -> tuple[int, int]: ...
def has_neighbours(tokens: NDArray[np.uint32], rows: NDArray[np.int32]) -> bool: ...
