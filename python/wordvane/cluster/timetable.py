"""When Word2Vec's lanes exchange their changes, and which rows they send.

An epoch is a few *rounds*, and a round several *exchanges*. A round's last exchange carries every
row that has changed. The others carry only the words that are frequent enough to need it. The
constants were set by measuring quality on text.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

# The more lanes there are, the more of their common progress a merge gives up. So the numbers of
# exchanges grow with the lanes.
_EXCHANGES_PER_LANE = 24  # in a run, at the usual size
_ROUND_EXCHANGES_PER_LANE = 5
_TOKENS_PER_THREAD = 4_000_000  # in an exchange, at the most: about a second's work

# Vectors change fastest at the start, and what lanes lose by working apart then is lost for good.
_FIRST_SHARE = 0.02  # of the usual size
_MAX_FIRST_TOKENS = 100_000  # for a lane
_GROWTH = 0.085  # over the root of the lanes: an exchange's largest share of the tokens before it

# A row is sent once it is expected to have taken this many steps.
_FIRST_STEPS = 24  # over the lanes, at the start of a run
_LAST_STEPS = 50  # at its end, when they are smaller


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
    def _usual_tokens(self) -> float:
        """Of an exchange, over all lanes."""
        exchanges = _EXCHANGES_PER_LANE * self.lanes
        most = _TOKENS_PER_THREAD * self.lanes * self.threads
        return float(min(self.epoch_tokens * self.epochs / exchanges, most))

    @property
    def _first_tokens(self) -> float:
        return min(_FIRST_SHARE * self._usual_tokens, _MAX_FIRST_TOKENS * self.lanes)

    def rounds(self, epoch: int) -> list[list[Exchange]]:
        edges = self._edges(epoch)
        count = math.ceil(
            self.epoch_tokens / self._usual_tokens / _ROUND_EXCHANGES_PER_LANE / self.lanes
        )
        cuts = np.unique(np.searchsorted(edges, np.linspace(0, 1, count + 1)))
        return [self._exchanges(epoch, edges[first : last + 1]) for first, last in pairwise(cuts)]

    def _edges(self, epoch: int) -> list[float]:
        before, done = epoch * self.epoch_tokens, [0.0]
        while done[-1] < self.epoch_tokens:
            size = max(self._first_tokens, _GROWTH * (before + done[-1]) / self.lanes**0.5)
            done.append(done[-1] + min(size, self._usual_tokens))
        return [tokens / done[-1] for tokens in done]

    def _exchanges(self, epoch: int, edges: list[float]) -> list[Exchange]:
        """Every second one looks back over two for the steps taken, every fourth over four ..."""
        exchanges = []
        for number, (start, end) in enumerate(pairwise(edges), 1):
            tokens = (end - edges[number - (number & -number)]) * self.epoch_tokens
            progress = ((epoch + start) / self.epochs) ** 2
            steps = np.interp(progress, (0, 1), (_FIRST_STEPS / self.lanes, _LAST_STEPS))
            exchanges.append(Exchange(start, end, 0 if end == edges[-1] else float(steps / tokens)))
        return exchanges
