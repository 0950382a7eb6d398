"""When Word2Vec's lanes exchange their changes, and which rows they send.

An epoch is a few *rounds*, and a round several *exchanges*. A round's last exchange carries every
row that has changed. The others carry only the words that are frequent enough to need it. The
constants were set by measuring quality on text.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

_FIRST_TOKENS = 200_000  # in a run's first exchange, when lanes would soon go separate ways
_GROWTH = 0.25  # then an exchange is at most this share of what has gone before
_EXCHANGES = 48  # in a run of two lanes, at the least
_TOKENS_PER_THREAD = 4_000_000  # in an exchange, at the most: about a second's work
_EXCHANGES_PER_ROUND = 12
_STEPS_BEFORE_SENDING = 64  # that a row is expected to have taken, over all lanes


@dataclass(frozen=True)
class Exchange:
    """Each lane trains on its tokens from share `start` to share `end`, and sends the rows that
    take at least `least_rate` steps a token."""

    start: float
    end: float
    least_rate: float


@dataclass(frozen=True)
class Timetable:
    epoch_tokens: int
    epochs: int
    lanes: int
    threads: int

    @property
    def usual_tokens(self) -> float:
        """Of an exchange, over all lanes."""
        exchanges = _EXCHANGES * (self.lanes / 2) ** 0.5
        most = _TOKENS_PER_THREAD * self.lanes * self.threads
        return float(min(self.epoch_tokens * self.epochs / exchanges, most))

    @property
    def first_tokens(self) -> float:
        return min(_FIRST_TOKENS, self.usual_tokens)

    def rounds(self, epoch: int) -> list[list[Exchange]]:
        edges = self._edges(epoch)
        count = -(-self.epoch_tokens // (_EXCHANGES_PER_ROUND * self.usual_tokens))
        cuts = np.unique(np.searchsorted(edges, np.linspace(0, 1, int(count) + 1)))
        return [self._exchanges(edges[first : last + 1]) for first, last in pairwise(cuts)]

    def _edges(self, epoch: int) -> list[float]:
        before, done = epoch * self.epoch_tokens, [0.0]
        while done[-1] < self.epoch_tokens:
            size = max(self.first_tokens, _GROWTH * (before + done[-1]))
            done.append(done[-1] + min(size, self.usual_tokens))
        return [tokens / done[-1] for tokens in done]

    def _exchanges(self, edges: list[float]) -> list[Exchange]:
        """Every second one looks back over two for the steps taken, every fourth over four ..."""
        exchanges = []
        for number, (start, end) in enumerate(pairwise(edges), 1):
            tokens = (end - edges[number - (number & -number)]) * self.epoch_tokens
            is_last = end == edges[-1]
            exchanges.append(Exchange(start, end, 0 if is_last else _STEPS_BEFORE_SENDING / tokens))
        return exchanges
