from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

def original_score(
    a: float, b: float, both: float, min_count: float, key_count: float
) -> float: ...
def npmi_score(a: float, b: float, both: float, min_count: float, word_count: float) -> float: ...

class Table:
    def __len__(self) -> int: ...
    def get(self, key: object, default: Any = None) -> Any: ...
    def put(self, key: str, value: int) -> None: ...
    def remove(self, key: object) -> None: ...
    def prune(self, floor: int) -> None: ...
    def items(self, lowest: float = 0) -> Iterator[tuple[str, int]]: ...
    def to_arrays(self) -> tuple[NDArray[np.uint8], NDArray[np.uint32], NDArray[np.int64]]: ...
    def add_arrays(
        self, text: NDArray[np.uint8], lengths: NDArray[np.uint32], values: NDArray[np.int64]
    ) -> None: ...

def count_phrases(
    words: Iterable[str],
    tokens: NDArray[np.uint32],
    delimiter: str,
    connectors: frozenset[str],
    max_size: int,
    after_step: Callable[[], object],
) -> tuple[Table, int]: ...

class Matcher:
    def __init__(
        self,
        table: Table,
        delimiter: str,
        connectors: frozenset[str],
        scorer: str | Callable[..., float] | None = None,
        threshold: float = 0,
        min_count: float = 0,
        word_count: int = 0,
    ) -> None: ...
    @staticmethod
    def of_phrases(
        scores: dict[str, float], delimiter: str, connectors: frozenset[str]
    ) -> Matcher: ...
    def score(self, word_a: str, word_b: str, phrase: str) -> float | None: ...
    def merge_sentence(
        self, words: Iterable[str], scores: dict[int, float] | None = None
    ) -> list[str]: ...
    def merge_corpus(
        self, words: Iterable[str], tokens: NDArray[np.uint32]
    ) -> Iterator[tuple[NDArray[np.uint32], list[str]]]: ...
