"""What the ways of training on a cluster have in common."""

from typing import Any

from wordvane.cluster.connection import live_workers
from wordvane.cluster.corpus import ClusterCorpus
from wordvane.cluster.crew import MAX_LANES, Crew
from wordvane.training.method import Method, RunState


class ClusterMethod(Method):
    _corpus: ClusterCorpus
    _crew: Crew | None = None
    _supply: Any = None  # makes the lanes' data, and remakes what is lost
    _placed: Any = None  # the futures of that data, by lane

    def _hire(self, state: RunState) -> tuple[Crew, int]:
        """The crew, and the threads of each lane. A resumed run keeps those it began with."""
        threads = live_workers(self._corpus.client).values()
        lanes = state.totals.setdefault("lanes", min(len(threads), MAX_LANES))
        self._crew = Crew(self._corpus.client, int(lanes))
        return self._crew, int(state.totals.setdefault("threads", min(threads)))

    def cancel(self) -> None:
        if self._crew is not None:
            self._crew.cancel()

    def close(self) -> None:
        """Frees the workers now, since a traceback may keep this object for long."""
        if self._crew is not None:
            self._crew.close()
        self._supply = self._placed = None
        self._corpus.release()
