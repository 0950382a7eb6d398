"""GloVe on a cluster, as a `Method`.

A lane keeps the word vectors of its words. The context vectors, dealt in the same way, go round the
lanes once an epoch. No two lanes hold a row at once, so there is nothing to merge. An epoch is a
round: the client then takes the vectors, and lanes start again from those when a worker dies.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from operator import getitem
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.cluster import residents
from wordvane.cluster.connection import Future
from wordvane.cluster.corpus import ClusterCorpus
from wordvane.cluster.crew import Crew
from wordvane.cluster.glove_counts import Counting, Patch, Patches
from wordvane.cluster.method import ClusterMethod
from wordvane.cluster.pieces import Pieces
from wordvane.corpus.cooccurrence import MIN_SHARD_TOKENS, Window
from wordvane.training.glove import Fit, GloveMethod, Schedule
from wordvane.training.glove_arena import Arena, Side, Weights, unload
from wordvane.training.glove_tiles import Tiles, Tiling
from wordvane.training.method import RunState, derive_seed

_WORDS, _CONTEXTS = 0, 1
_BYTES_PER_PIECE_TOKEN = 16  # of `memory`: the counts of a piece take up to about that


class Lane:
    def __init__(self, words: Side, contexts: Side, tiling: Tiling, dim: int) -> None:
        residents.require_memory(8 * words[0].nbytes)
        self._tiling, self._arena = tiling, Arena(tiling.word_count, dim, tiling.blocks)
        self._put(_WORDS, words)
        self._put(_CONTEXTS, contexts)

    def _put(self, side: int, arrays: Side) -> None:
        self._arena.vectors[side], self._arena.scalars[side] = arrays

    def _get(self, side: int) -> Side:
        return self._arena.vectors[side].copy(), self._arena.scalars[side].copy()

    def sweep(
        self, contexts: Side | None, patches: list[Patch], rate: float, seed: int, is_last: bool
    ) -> tuple[Fit, Side, Side | None]:
        """Trains on these contexts, or else on those it has. Gives them, and at last its words."""
        if contexts is not None:
            self._put(_CONTEXTS, contexts)
        tiles = Tiles.of_cuts(patches[0], patches[1], self._tiling)
        sweeper = self._arena.sweeper(tiles, residents.own_threads())
        sweeper.measure()
        cost = sum(
            sweeper.sweep(*tiles.diagonal(shift, part), shift, rate)
            for shift, part in tiles.order(seed)
        )
        fit = Fit(cost, tiles.cost_scale, tiles.cell_count, self._arena.largest_norm())
        return fit, self._get(_CONTEXTS), self._get(_WORDS) if is_last else None


class ClusterGlove(ClusterMethod, GloveMethod):
    unit = "words"

    def __init__(
        self,
        corpus: ClusterCorpus,
        key_to_index: Mapping[Any, int],
        window: Window,
        tiling: Tiling,
        dim: int,
        lend: Callable[[], Weights],
        schedule: Schedule,
    ) -> None:
        super().__init__(tiling.word_count, dim, lend, schedule)
        self._corpus, self._key_to_index, self._dim = corpus, key_to_index, dim
        self._window, self._whole = window, tiling
        self.work_per_epoch = corpus.token_count

    def _load(self, weights: Weights) -> None:
        if self._crew is not None:  # a callback has had the weights, and may have changed them
            self._crew.close()

    def arrays(self) -> dict[str, NDArray[Any]]:
        weights = self._borrow()
        return {"vectors": weights.vectors, "scalars": weights.scalars}

    def identity(self) -> dict[str, Any]:
        counts = [self._corpus.checksum, vars(self._window), vars(self._whole)]
        return super().identity() | {"counts, x_max or exponent": counts, "client": True}

    def begin_epoch(self, state: RunState) -> None:
        self._borrow()
        if self._crew is None:
            crew, threads = self._hire(state)
            words, memory = self._whole.word_count, self._corpus.options.memory
            share = -(-words // crew.lanes)
            self._tiling = replace(self._whole, word_count=share, fewest_blocks=threads)
            most = max(MIN_SHARD_TOKENS, memory // _BYTES_PER_PIECE_TOKEN)
            pieces = Pieces(self._corpus, self._key_to_index, crew, most, whole_sentences=True)
            self._supply = Patches(
                crew, pieces, Counting(words, self._window, memory), self._tiling
            )

    def steps(self, state: RunState) -> Iterator[int]:
        assert self._crew is not None
        if state.step == 0:
            epoch = self._schedule.first_epoch + state.epoch
            fits, contexts, words = self._crew.persist(partial(self._run_round, self._crew, epoch))
            costs, scales, cells, norms = zip(*fits, strict=True)
            fit = Fit(sum(costs), sum(scales), sum(cells), np.max(norms))
            if not fit.is_sound():
                raise self._diverged(state)
            for lane, sides in enumerate(zip(words, contexts, strict=True)):
                unload(list(sides), self._share(lane, len(words)))
            state.totals["cost"], state.step = fit.mean_cost(), 1
            yield self.work_per_epoch

    def end_epoch(self, state: RunState) -> None:
        state.losses.append(state.totals["cost"])

    def _run_round(self, crew: Crew, epoch: int) -> tuple[list[Fit], list[Side], list[Side]]:
        """At turn t, lane i has the contexts of lane i + t - epoch. So an epoch starts with them
        where the last one left them."""
        lanes = crew.lanes
        if not crew.is_open:
            self._open_lanes(crew, epoch)
        fits: list[Future] = []
        contexts: list[Future] = [None] * lanes  # by the lane whose words they are
        words: list[Future] = []
        for turn in range(lanes):
            for lane in range(lanes):
                other, is_last = (lane + turn - epoch) % lanes, turn == lanes - 1
                seed = derive_seed(self._schedule.seed, epoch, lane, turn)
                work = (contexts[other], self._placed[lane][other], self._schedule.rate(), seed)
                previous = fits[-lanes] if turn else None
                result = crew.call(lane, Lane.sweep, *work, is_last, after=previous)
                fits.append(crew.submit(lane, getitem, result, 0))
                contexts[other] = crew.submit(lane, getitem, result, 1)
                words += [crew.submit(lane, getitem, result, 2)] if is_last else []
        return tuple(crew.gather([fits, contexts, words]))

    def _open_lanes(self, crew: Crew, epoch: int) -> None:
        self._placed = self._supply.place()
        words, contexts = [], []
        for lane in range(crew.lanes):
            arena = Arena(self._tiling.word_count, self._dim, self._tiling.blocks)
            arena.load(self._share(lane, crew.lanes))
            sides = arena.sides()
            words.append(crew.send(lane, sides[_WORDS]))
            contexts.append(crew.send((lane + epoch) % crew.lanes, sides[_CONTEXTS]))
        held = [contexts[(lane - epoch) % crew.lanes] for lane in range(crew.lanes)]
        crew.open(Lane, [(*s, self._tiling, self._dim) for s in zip(words, held, strict=True)])

    def _share(self, lane: int, lanes: int) -> Weights:
        """Views of the rows of a lane's words."""
        whole = self._borrow()
        locks = None if whole.locks is None else whole.locks[lane::lanes]
        return Weights(whole.vectors[:, lane::lanes], whole.scalars[:, lane::lanes], locks)
