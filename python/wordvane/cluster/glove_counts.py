"""Co-occurrence counts that are added up on a cluster, and stay there as tiles.

Words are dealt to lanes by `row % lanes`. A *patch* is the cells of a lower triangle that have one
lane's words as rows and one lane's as columns. It is a lower triangle too, of the size of a lane.
"""

from dataclasses import dataclass, replace
from itertools import product
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from wordvane._native.cooccurrence import deal_columns
from wordvane._native.tokens import ID_MASK
from wordvane.cluster import residents
from wordvane.cluster.connection import Future
from wordvane.cluster.crew import Crew
from wordvane.cluster.pieces import Pieces
from wordvane.corpus.cooccurrence import Band, Window, count_matrix
from wordvane.corpus.encoded import KnownCorpus, ReadOptions, Tokens, own_rows
from wordvane.training.glove_tiles import Cut, Tiling, cut_matrix

Patch = list[Cut]


@dataclass(frozen=True)
class Counting:
    word_count: int
    window: Window
    memory: int


class _Name(NamedTuple):
    window: Window
    row_lane: int
    column_lane: int


class Patches:
    """Each patch is on two workers, so that the death of one costs no counting."""

    def __init__(self, crew: Crew, pieces: Pieces, counting: Counting, tiling: Tiling) -> None:
        """`tiling` is that of a patch."""
        self._crew, self._pieces, self._counting, self._tiling = crew, pieces, counting, tiling
        self._windows = counting.window, counting.window.mirrored()
        self._copies: dict[_Name, dict[str, Future]] = {}  # by host

    def place(self) -> list[list[list[Future]]]:
        """For each lane's words against each lane's contexts, the two triangles, on the first."""
        for copies in self._copies.values():
            for host in [h for h, copy in copies.items() if copy.status != "finished"]:
                del copies[host]
        if not self._copies or not all(self._copies.values()):
            self._count()
        crew, lanes = self._crew, range(self._crew.lanes)
        placed = [[self._both_triangles(i, j) for j in lanes] for i in lanes]
        for name, copies in self._copies.items():
            if len(copies) == 1:
                hosts = crew.hosts[name.row_lane :] + crew.hosts
                self._copy(name, next((h for h in hosts if h not in copies), hosts[0]))
        crew.wait_for([copy for copies in self._copies.values() for copy in copies.values()])
        self._pieces.release()
        return placed

    def _both_triangles(self, word_lane: int, context_lane: int) -> list[Future]:
        lower, upper = self._windows
        names = _Name(lower, word_lane, context_lane), _Name(upper, context_lane, word_lane)
        return [self._copy(name, self._crew.hosts[word_lane]) for name in names]

    def _copy(self, name: _Name, host: str) -> Future:
        copies = self._copies[name]
        if host not in copies:
            copies[host] = self._crew.submit_to(host, _aligned, next(iter(copies.values())))
        return copies[host]

    def _count(self) -> None:
        crew, lanes = self._crew, range(self._crew.lanes)
        pieces = self._pieces.place()
        for window in dict.fromkeys(self._windows):
            sums = count(crew, pieces, replace(self._counting, window=window))
            cut = [crew.submit(i, _cut, sums[i], i, crew.lanes, self._tiling) for i in lanes]
            for i, j in product(lanes, lanes):
                patch = crew.submit(i, getitem, cut[i], j)
                self._copies[_Name(window, i, j)] = {crew.hosts[i]: patch}


def count(crew: Crew, pieces: list[list[Future]], counting: Counting) -> list[Future]:
    """Each lane's rows of the lower triangle, as a CSR matrix."""
    return _total(crew, [(lane, p) for lane, own in enumerate(pieces) for p in own], counting)


def _total(crew: Crew, pieces: list[tuple[int, Future]], counting: Counting) -> list[Future]:
    """By halves, so that a lane adds up its own pieces before it sends anything."""
    lanes, first_lane = range(crew.lanes), pieces[0][0]
    if len(pieces) == 1:
        dealt = crew.submit(first_lane, _count_piece, pieces[0][1], counting, crew.lanes)
        return [crew.submit(first_lane, getitem, dealt, i) for i in lanes]
    middle, is_local = len(pieces) // 2, first_lane == pieces[-1][0]
    left, right = (_total(crew, h, counting) for h in (pieces[:middle], pieces[middle:]))
    return [crew.submit(first_lane if is_local else i, _add, left[i], right[i]) for i in lanes]


def _count_piece(piece: Tokens, counting: Counting, lanes: int) -> list[Any]:
    words = counting.word_count
    corpus = KnownCorpus(piece, own_rows(words), np.bincount(piece & ID_MASK, minlength=words + 1))
    options = ReadOptions(residents.own_threads(), counting.memory, progress=False)
    matrix = count_matrix(corpus, words, counting.window, options, lower_only=True)
    return [matrix[lane::lanes] for lane in range(lanes)]


def _add(left: Any, right: Any) -> Any:
    return left + right


def _cut(rows: Any, lane: int, lanes: int, tiling: Tiling) -> list[Patch]:
    threads = residents.own_threads()
    return [
        # Only a lane against itself has cells that are in both triangles.
        list(cut_matrix(Band(0, *arrays), tiling, threads, 0.5 if other == lane else 1))
        for other, arrays in enumerate(deal_columns(Band.of_matrix(rows), lanes))
    ]


def _aligned(patch: Patch) -> Patch:
    """Arrays arrive wherever they fell in a message."""
    return [
        Cut(np.require(quads, requirements="A"), np.require(starts, requirements="A"), *sums)
        for quads, starts, *sums in patch
    ]
