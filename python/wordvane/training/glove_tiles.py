"""A matrix of counts, cut into the tiles that GloVe sweeps. See csrc/glove/tiles.h."""

import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

from wordvane._native.cooccurrence import is_symmetric
from wordvane._native.glove import cut_tiles
from wordvane.corpus.cooccurrence import Band, Counter, Window, band_edges
from wordvane.corpus.count_store import CountStore, Fetch
from wordvane.corpus.encoded import KnownCorpus, ReadOptions
from wordvane.threads import map_in_order

Strip = tuple[NDArray[np.uint32], NDArray[np.int64]]

_WORDS_PER_BLOCK = 8192
_MOST_BLOCK_BITS = 6
STEP_QUADS = 1 << 19  # read from a triangle at a time: 26 MB


@dataclass(frozen=True)
class Tiling:
    """A cell weighs min(1, (count / x_max) ** exponent)."""

    word_count: int
    x_max: float
    exponent: float
    fewest_blocks: int = 8  # one for each thread; but more leave an owner fewer partners

    @property
    def block_bits(self) -> int:
        wanted = max(self.word_count // _WORDS_PER_BLOCK, self.fewest_blocks - 1)
        return min(wanted.bit_length(), _MOST_BLOCK_BITS)

    @property
    def blocks(self) -> int:
        return 1 << self.block_bits


class Cut(NamedTuple):
    """A band's cells up to the diagonal."""

    quads: NDArray[np.uint32]
    starts: NDArray[np.int64]  # of each tile
    cells: float
    cost_scale: float


def cut_band(band: Band, tiling: Tiling, diagonal_share: float = 0.5) -> Cut:
    """As a rule, a cell on the diagonal is in both triangles, and counts half in each."""
    weighing = (tiling.x_max, tiling.exponent, diagonal_share)
    return Cut(*cut_tiles(band, tiling.word_count, tiling.block_bits, *weighing))


def cut_matrix(
    whole: Band, tiling: Tiling, threads: int, diagonal_share: float = 0.5
) -> Iterator[Cut]:
    bands = (whole.rows(*edges) for edges in band_edges(np.diff(whole.starts)))
    cut = partial(cut_band, tiling=tiling, diagonal_share=diagonal_share)
    with ThreadPoolExecutor(threads, "wordvane-tiles") as pool:
        yield from map_in_order(pool, cut, bands, 2 * threads)


@dataclass(frozen=True)
class TiledBand:
    """A `Cut` whose quads are in a store."""

    fetch: Fetch
    starts: NDArray[np.int64]
    cells: float
    cost_scale: float


@dataclass
class Triangle:
    """The cells on one side of the diagonal, with the rarer word of each as its owner."""

    tiling: Tiling
    store: CountStore
    bands: list[TiledBand] = field(default_factory=list)

    @classmethod
    def of_cuts(cls, cuts: Iterable[Cut], tiling: Tiling, store: CountStore) -> "Triangle":
        triangle = cls(tiling, store)
        triangle.bands += map(triangle.hold, cuts)
        return triangle

    def hold(self, cut: Cut) -> TiledBand:
        """For any thread."""
        return TiledBand(self.store.put(cut.quads), cut.starts, cut.cells, cut.cost_scale)

    def strips(self, shift: int, part: int, parts: int) -> list[Strip]:
        """The tiles of one diagonal, from one part of the bands."""
        blocks, count = self.tiling.blocks, len(self.bands)
        strips = []
        for band in self.bands[count * part // parts : count * (part + 1) // parts]:
            starts = band.starts[shift * blocks : (shift + 1) * blocks + 1]
            strips.append((band.fetch(starts[0], starts[-1]), starts))
        return strips


class Tiles:
    """Both triangles of a matrix. For a symmetric matrix they are one object."""

    def __init__(self, lower: Triangle, upper: Triangle) -> None:
        self.tiling, self._lower, self._upper = lower.tiling, lower, upper
        self._bands = lower.bands + upper.bands
        self.cell_count = round(sum(band.cells for band in self._bands))
        self.cost_scale = sum(band.cost_scale for band in self._bands)
        quads = sum(int(band.starts[-1]) for band in self._bands)
        self.parts = 1 + quads // (2 * self.tiling.blocks * STEP_QUADS)  # of each diagonal
        self.step_count = self.tiling.blocks * self.parts

    @classmethod
    def of_corpus(
        cls,
        corpus: KnownCorpus,
        window: Window,
        tiling: Tiling,
        options: ReadOptions,
        store: CountStore,
    ) -> "Tiles":
        def triangle(sides: Window) -> Triangle:
            made = Triangle(tiling, store)
            counter = Counter(corpus, tiling.word_count, sides, options, lower_only=True)
            counter.count(lambda band: made.hold(cut_band(band, tiling)), made.bands.append)
            return made

        lower, mirrored = triangle(window), window.mirrored()
        return cls(lower, lower if mirrored == window else triangle(mirrored))

    @classmethod
    def of_matrix(cls, matrix: Any, tiling: Tiling, threads: int, store: CountStore) -> "Tiles":
        """From a float32 CSR matrix in canonical form."""

        def triangle(whole: Band) -> Triangle:
            return Triangle.of_cuts(cut_matrix(whole, tiling, threads), tiling, store)

        lower = triangle(whole := Band.of_matrix(matrix))
        if is_symmetric(whole):
            return cls(lower, lower)
        return cls(lower, triangle(Band.of_matrix(matrix.T.tocsr())))

    @classmethod
    def of_cuts(cls, lower: list[Cut], upper: list[Cut], tiling: Tiling) -> "Tiles":
        in_memory = CountStore(sys.maxsize)
        return cls(*(Triangle.of_cuts(cuts, tiling, in_memory) for cuts in (lower, upper)))

    def order(self, seed: int) -> list[tuple[int, int]]:
        """The arguments of `diagonal` for an epoch, shuffled."""
        steps = np.random.default_rng(seed).permutation(self.step_count).tolist()
        return [divmod(step, self.parts) for step in steps]

    def diagonal(self, shift: int, part: int) -> tuple[list[Strip], list[Strip]]:
        lower = self._lower.strips(shift, part, self.parts)
        if self._upper is self._lower:
            return lower, lower
        return lower, self._upper.strips(shift, part, self.parts)

    def checksum(self) -> int:
        crc = 0
        for band in self._bands:
            crc = crc32(band.fetch(0, band.starts[-1]).ravel().data, crc)
        return crc
