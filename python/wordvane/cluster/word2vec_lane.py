"""What a Dask worker does for Word2Vec: train a copy of the model, and trade changes to it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._native import changes as native
from wordvane._native.word2vec import Trainer
from wordvane.cluster import residents
from wordvane.cluster.pieces import stretch
from wordvane.corpus.encoded import Tokens
from wordvane.threads import map_on_threads
from wordvane.training.plan import Plan
from wordvane.training.word2vec import EPOCH_TOTALS, Epoch, Matrix, Objective, Weights

# For each matrix: row numbers in order, and what to add to those rows. See changes.h.
Changes = dict[str, tuple[NDArray[np.int32], NDArray[np.int8]]]
News = list[list[Changes]]  # for each part of an exchange, the lanes' changes or their merger


@dataclass(frozen=True)
class Brief:
    """What every lane starts from."""

    weights: Weights
    objective: Objective
    plan: Plan
    rules: NDArray[np.uint32]
    rates: dict[str, NDArray[np.float32]]  # the steps that each row takes for a token


class Stint(NamedTuple):
    """Training on a piece, from share `start` to share `end` of it."""

    seed: int
    alphas: tuple[float, float]  # at its two ends
    start: float
    end: float


class Lane:
    def __init__(self, brief: Brief) -> None:
        given = brief.weights.matrices()
        residents.require_memory(4 * sum(rows.nbytes for rows in given.values()))
        self._agreed = {name: rows.copy() for name, rows in given.items()}  # alike in all lanes
        self._own = {name: rows.copy() for name, rows in given.items()}
        self._brief = replace(brief, weights=replace(brief.weights, **self._own))
        self._trainer, self._threads = Trainer(), residents.own_threads()
        self._totals: dict[str, float] = dict.fromkeys(EPOCH_TOTALS, 0)

    def train(
        self, news: News, pieces: list[Tokens], stints: list[Stint], least_rate: float
    ) -> Changes:
        """Takes in the last exchange, trains, and gives its changes to the rows that are due."""
        return self.train_in_parts(news, pieces, stints, least_rate, parts=1)[0]

    def train_in_parts(
        self, news: News, pieces: list[Tokens], stints: list[Stint], least_rate: float, parts: int
    ) -> list[Changes]:
        """`train`, with the rows dealt into parts, as every lane deals them."""
        apply(news, self._threads, self._agreed, self._own)
        for piece, stint in zip(pieces, stints, strict=True):
            tokens = stretch(piece, round(stint.start * len(piece)), round(stint.end * len(piece)))
            if len(tokens):
                self._train_on(Epoch(tokens, self._brief.rules, stint.seed, stint.alphas))
        due = {name: np.flatnonzero(r >= least_rate) for name, r in self._brief.rates.items()}

        def pack(part: int) -> Changes:
            return {n: native.pack(self._own[n], self._agreed[n], due[n][part::parts]) for n in due}

        return map_on_threads(pack, range(parts), self._threads)

    def _train_on(self, epoch: Epoch) -> None:
        """In jobs of equal size, so that all this worker's threads are busy to the end."""
        brief, plan, tokens = self._brief, self._brief.plan, len(epoch.tokens)
        rounds = math.ceil(tokens / plan.lanes / plan.job_size)
        plan = replace(plan, job_size=math.ceil(tokens / plan.lanes / rounds))
        self._trainer.prepare(brief.weights, brief.objective, plan, epoch)
        self._trainer.run(0, rounds, self._threads, self._totals)

    def end_round(self, news: News) -> dict[str, float]:
        apply(news, self._threads, self._agreed, self._own)
        totals, self._totals = self._totals, dict.fromkeys(EPOCH_TOTALS, 0)
        return totals


def merge(by_lane: list[Changes]) -> Changes:
    """By the rule that merges one machine's lanes."""
    if len(by_lane) == 1:
        return by_lane[0]
    return {name: native.merge([changes[name] for changes in by_lane]) for name in by_lane[0]}


def apply(
    news: News, threads: int, agreed: dict[str, Matrix], own: dict[str, Matrix] | None = None
) -> None:
    """The parts of one exchange share no row."""

    def apply_part(by_lane: list[Changes]) -> None:
        for name, (rows, values) in merge(by_lane).items():
            native.apply(rows, values, agreed[name], None if own is None else own[name])

    map_on_threads(apply_part, news, threads)
