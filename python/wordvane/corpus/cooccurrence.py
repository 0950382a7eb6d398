"""Counts how often words stand near each other, in parallel and in bounded memory.

The corpus is indexed a shard at a time, and the matrix is made a band of rows at a time. The counts
of every shard but the last wait in temporary files.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane._native.cooccurrence import Shard
from wordvane.corpus.count_store import CountStore
from wordvane.corpus.encoded import KnownCorpus, ReadOptions
from wordvane.formats.pages import slices
from wordvane.progress import progress_bar
from wordvane.threads import map_in_order

Result = TypeVar("Result")

WEIGHTINGS: dict[str, Callable[[NDArray[np.float64], int], NDArray[np.float64]]] = {
    "harmonic": lambda distance, window: 1 / distance,
    "flat": lambda distance, window: np.ones_like(distance),
    "linear": lambda distance, window: (window - distance + 1) / window,
}

BAND_CELLS = 1 << 21
MIN_SHARD_TOKENS, MAX_SHARD_TOKENS = 1 << 16, 1 << 30
_BYTES_PER_SHARD_TOKEN = 8  # a row and a place
_BYTES_PER_THREAD = 8 * BAND_CELLS
_MAX_INDEXING_THREADS = 8  # each needs a count for every word
_BANDS_FOR_BALANCE = 16


def weighting_name(name: str, value: Any) -> str:
    """A check for a setting, like those of `parameters`."""
    if not isinstance(value, str) or value not in WEIGHTINGS:
        raise ValueError(
            f"{name} must be one of {', '.join(map(repr, WEIGHTINGS))}, not {value!r}."
        )
    return value


@dataclass(frozen=True)
class Window:
    """Row i counts the words that stand on these sides of word i."""

    size: int
    weighting: str = "harmonic"
    left: bool = True
    right: bool = True

    def mirrored(self) -> "Window":
        """Its counts are the transpose."""
        return Window(self.size, self.weighting, left=self.right, right=self.left)


@dataclass(frozen=True)
class Band:
    """Consecutive rows of a CSR matrix, with each row's columns in order."""

    first_row: int
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]

    @classmethod
    def of_matrix(cls, csr: Any) -> "Band":
        columns = np.require(csr.indices, np.int32, ["C", "A"])
        values = np.require(csr.data, np.float32, ["C", "A"])
        return cls(0, csr.indptr.astype(np.int64), columns, values)

    def rows(self, first: int, end: int) -> "Band":
        return Band(self.first_row + first, self.starts[first : end + 1], self.columns, self.values)


def count_matrix(
    corpus: KnownCorpus,
    word_count: int,
    window: Window,
    options: ReadOptions,
    lower_only: bool = False,
) -> Any:
    """The counts as a float32 `scipy.sparse.csr_array`. Unknown words are dropped first."""
    from scipy.sparse import csr_array

    lengths, columns, values = [np.zeros(1, np.int64)], bytearray(), bytearray()

    def append(band: Band) -> None:
        lengths.append(np.diff(band.starts))
        columns.extend(band.columns.data)
        values.extend(band.values.data)

    Counter(corpus, word_count, window, options, lower_only).count(lambda band: band, append)
    starts = np.concatenate(lengths).cumsum()
    starts = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    arrays = (np.frombuffer(values, np.float32), np.frombuffer(columns, np.int32), starts)
    return csr_array(arrays, (word_count, word_count))


def band_edges(cells_by_row: NDArray[Any]) -> list[tuple[int, int]]:
    """The first and end row of each band."""
    numbers = np.cumsum(cells_by_row, dtype=np.float64) // BAND_CELLS
    cuts = np.flatnonzero(np.diff(numbers)) + 1
    return list(pairwise([0, *cuts.tolist(), len(cells_by_row)]))


class Counter:
    """One count of a corpus. Its index takes up to `options.memory`.

    With `lower_only`, each row stops at the diagonal.
    """

    def __init__(
        self,
        corpus: KnownCorpus,
        word_count: int,
        window: Window,
        options: ReadOptions,
        lower_only: bool = False,
    ) -> None:
        self._corpus, self._progress = corpus, options.progress
        self._threads = min(options.threads, max(2, options.memory // _BYTES_PER_THREAD))
        token_count = max(1, len(corpus.tokens))
        largest = options.memory // _BYTES_PER_SHARD_TOKEN
        self._shard_count = -(-token_count // min(max(largest, MIN_SHARD_TOKENS), MAX_SHARD_TOKENS))
        self._shard_size = -(-token_count // self._shard_count)
        distances = np.arange(1.0, min(window.size, token_count) + 1)
        weights = WEIGHTINGS[window.weighting](distances, window.size)
        rows = corpus.rows
        self._shard = Shard(
            rows, word_count, self._shard_size, weights, window.left, window.right, lower_only
        )
        known = rows >= 0
        pairs = np.bincount(rows[known], corpus.counts[known], word_count) * len(weights)
        pairs *= window.left + window.right
        self._most_cells = np.minimum(
            pairs, np.arange(word_count) + 1 if lower_only else word_count
        )
        # A frequent word's row is slow to count, however few cells it has.
        effort = pairs * min(1 / 8, _BANDS_FOR_BALANCE * BAND_CELLS / max(1, pairs.sum()))
        self._edges = band_edges(self._most_cells + effort)

    def count(self, convert: Callable[[Band], Result], take: Callable[[Result], object]) -> None:
        """Calls `take(convert(band))` for each band in order. `convert` runs in worker threads."""
        steps = self._shard_count * len(self._edges)
        waiting: list[_SavedCounts] = []
        with (
            ExitStack() as files,
            progress_bar(self._progress, "counting", steps, "bands") as advance,
            ThreadPoolExecutor(self._threads, "wordvane-count") as pool,
        ):
            try:
                for number in range(1, self._shard_count + 1):
                    self._load_shard(number - 1, pool)
                    if number == self._shard_count:
                        for result in self._bands(pool, waiting, convert):
                            take(result)
                            advance(1)
                        break
                    # Sums merge as a binary counter carries, so a cell is rewritten log(n) times.
                    kept = number.bit_count() - 1
                    saved = _SavedCounts(files.enter_context(CountStore()))
                    for _ in self._bands(pool, waiting[kept:], saved.put):
                        advance(1)
                    for merged in waiting[kept:]:
                        merged.store.close()
                    waiting[kept:] = [saved]
            finally:
                self._shard.cancel()

    def _load_shard(self, number: int, pool: Executor) -> None:
        self._shard.clear()
        tokens = self._corpus.tokens[number * self._shard_size :][: self._shard_size]
        for part in slices(tokens):
            self._shard.extend(part)
        self._shard.index(pool.map, min(self._threads, _MAX_INDEXING_THREADS))

    def _bands(
        self, pool: Executor, earlier: list["_SavedCounts"], convert: Callable[[Band], Result]
    ) -> Iterator[Result]:
        def make(edges: tuple[int, int]) -> Result:
            first, end = edges
            room = int(self._most_cells[first:end].sum())
            starts = np.zeros(end - first + 1, np.int64)
            band = Band(first, starts, np.empty(room, np.int32), np.empty(room, np.float32))
            self._shard.count(band, [saved.get(first) for saved in earlier])
            size = starts[-1]
            return convert(Band(first, starts, band.columns[:size], band.values[:size]))

        return map_in_order(pool, make, self._edges, 2 * self._threads)


class _SavedCounts:
    """The bands of some shards' sum."""

    def __init__(self, store: CountStore) -> None:
        self.store = store
        self._fetchers: dict[int, list[Callable[[], NDArray[Any]]]] = {}

    def put(self, band: Band) -> None:
        arrays = (band.starts, band.columns, band.values)
        self._fetchers[band.first_row] = [partial(self.store.put(a), 0, len(a)) for a in arrays]

    def get(self, first_row: int) -> Band:
        return Band(first_row, *(fetch() for fetch in self._fetchers[first_row]))
