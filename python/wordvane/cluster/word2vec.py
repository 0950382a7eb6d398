"""Word2Vec on a cluster, as a `Method`.

The client follows the merged changes a round at a time. Its model is therefore always whole, and
is what the lanes start again from when a worker dies.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from operator import getitem
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.cluster import word2vec_lane
from wordvane.cluster.connection import Future
from wordvane.cluster.corpus import ClusterCorpus
from wordvane.cluster.crew import Crew
from wordvane.cluster.method import ClusterMethod
from wordvane.cluster.pieces import Pieces
from wordvane.cluster.timetable import Exchange, Timetable
from wordvane.cluster.word2vec_lane import Brief, Lane, Stint
from wordvane.cores import thread_count
from wordvane.corpus.encoded import own_rows
from wordvane.training import tree
from wordvane.training.checkpoint import checksum
from wordvane.training.method import RunState, derive_seed
from wordvane.training.sampling import token_rules
from wordvane.training.word2vec import Matrix, Objective, Schedule, Weights, Word2VecMethod, Words

PIECE_TOKENS = 1 << 25
_SMALL_EXCHANGE = 1 << 22  # bytes over all lanes, which each merges sooner than it could share out
_EXCHANGES_PER_FETCH = 3


class ClusterWord2Vec(ClusterMethod, Word2VecMethod):
    def __init__(
        self,
        corpus: ClusterCorpus,
        words: Words,
        weights: Callable[[], Weights],
        objective: Objective,
        schedule: Schedule,
    ) -> None:
        super().__init__(corpus.token_count, words, weights, objective, schedule)
        self._corpus = corpus
        self._rules = token_rules(own_rows(len(words.counts)), words.keep_chances)
        self._rates = _step_rates(words, objective)

    def identity(self) -> dict[str, Any]:
        return super().identity() | {
            "corpus": self._corpus.checksum,
            "vocabulary or sample": checksum(self._rules),
            "client": True,
        }

    def begin_epoch(self, state: RunState) -> None:
        super().begin_epoch(state)
        self._current = self._weights()
        if self._crew is None:
            crew, threads = self._hire(state)
            self._mergers = cycle(range(crew.lanes))
            self._timetable = Timetable(self.work_per_epoch, self.epochs, crew.lanes, threads)
            keys = self._words.key_to_index
            self._supply = Pieces(self._corpus, keys, crew, PIECE_TOKENS, whole_sentences=False)
        elif self._schedule.has_callbacks:  # they may have changed the model
            self._crew.close()

    def steps(self, state: RunState) -> Iterator[int]:
        assert self._crew is not None
        for exchanges in self._timetable.rounds(state.epoch)[state.step :]:
            work = partial(self._run_round, self._crew, state.epoch, exchanges)
            trained, totals = self._crew.persist(work)
            for name in totals[0]:
                state.totals[name] += sum(lane[name] for lane in totals)
            self._check_scores(state)
            for name, rows in self._current.matrices().items():
                rows[...] = trained.pop(name)
            state.step += 1
            tokens = self.work_per_epoch
            yield round(exchanges[-1].end * tokens) - round(exchanges[0].start * tokens)

    def _run_round(
        self, crew: Crew, epoch: int, exchanges: list[Exchange]
    ) -> tuple[dict[str, Matrix], list[dict[str, float]]]:
        """The matrices as the round leaves them, and each lane's totals."""
        if not crew.is_open:
            self._open_lanes(crew)
        latest: list[list[Future]] = []
        waiting: deque[list[list[Future]]] = deque()
        for exchange in exchanges:
            waiting.append(latest := self._submit(crew, epoch, exchange, latest))
        totals = [crew.call(lane, Lane.end_round, latest) for lane in range(crew.lanes)]
        draft = {name: rows.copy() for name, rows in self._current.matrices().items()}
        while waiting:  # while later exchanges run, and so that the workers can forget these
            batch = [waiting.popleft() for _ in range(min(_EXCHANGES_PER_FETCH, len(waiting)))]
            for news in crew.gather(batch):
                word2vec_lane.apply(news, thread_count(self._schedule.workers), draft)
        return draft, crew.gather(totals)

    def _open_lanes(self, crew: Crew) -> None:
        self._placed = self._supply.place()
        plan = self._plan(self.work_per_epoch, self._timetable.threads)
        brief = crew.send(0, Brief(self._current, self._objective, plan, self._rules, self._rates))
        crew.open(Lane, [(brief,)] * crew.lanes)

    def _submit(
        self, crew: Crew, epoch: int, exchange: Exchange, latest: list[list[Future]]
    ) -> list[list[Future]]:
        """The tasks of one exchange. Returns its `News`."""
        lanes, least_rate = range(crew.lanes), exchange.least_rate
        work = [(latest, *self._stints(lane, epoch, exchange), least_rate) for lane in lanes]
        due = sum(int(np.count_nonzero(rates >= least_rate)) for rates in self._rates.values())
        size = due * self._current.inputs.shape[1] * crew.lanes
        if (parts := min(crew.lanes, -(-size // _SMALL_EXCHANGE))) < 2:
            return [[crew.call(lane, Lane.train, *work[lane]) for lane in lanes]]
        dealt = [crew.call(lane, Lane.train_in_parts, *work[lane], parts) for lane in lanes]
        shares = ([crew.submit(n, getitem, dealt[n], part) for n in lanes] for part in range(parts))
        return [[crew.submit(next(self._mergers), word2vec_lane.merge, each)] for each in shares]

    def _stints(
        self, lane: int, epoch: int, exchange: Exchange
    ) -> tuple[list[Future], list[Stint]]:
        count, pieces, stints = self._supply.per_lane, [], []
        start, end = exchange.start * count, exchange.end * count
        for n in range(math.floor(start), math.ceil(end)):
            first, last = max(start, n), min(end, n + 1)
            seed = derive_seed(self._schedule.seed, epoch, lane, int(first * 2**40))
            alphas = self._alphas(epoch + first / count, epoch + last / count)
            pieces.append(self._placed[lane][n])
            stints.append(Stint(seed, alphas, first - n, last - n))
        return pieces, stints


def _step_rates(words: Words, objective: Objective) -> dict[str, NDArray[np.float32]]:
    """How often each row is trained, for a token of the corpus that the vocabulary came from."""
    rates = (words.counts * words.keep_chances / max(1, words.counts.sum())).astype(np.float32)
    by_matrix = {"inputs": rates} | ({"outputs": rates} if objective.negative else {})
    if objective.tree_links is not None:
        nodes = by_matrix["tree_nodes"] = np.zeros_like(rates)
        for climbing, node, _ in tree.climb(objective.tree_links, np.arange(len(rates))):
            np.add.at(nodes, node, rates[climbing])
    return by_matrix
