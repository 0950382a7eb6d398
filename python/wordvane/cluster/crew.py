"""A run's lanes, the Dask workers that host them, and starting again when one of those dies."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from wordvane.cluster import residents
from wordvane.cluster.connection import (
    Client,
    ClusterError,
    Future,
    gather,
    live_workers,
    threads_by_worker,
)

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

MAX_LANES = 64
_NOTICE_SECONDS = 1.0  # for the scheduler to learn of a death that a transfer has run into
_MAX_ATTEMPTS = 5  # at one piece of work


class _WorkerLost(Exception):
    pass


class Crew:
    """The lanes are fixed, whichever workers come and go, so the result is too."""

    def __init__(self, client: Client, lanes: int) -> None:
        self.client, self.lanes = client, lanes
        self.hosts = [""] * lanes
        self._tickets: list[Future] = []
        self._turns = [0] * lanes
        self._cancelled = threading.Event()

    def persist(self, work: Callable[[], Result]) -> Result:
        """Calls `work`, and again with the lanes closed and rehoused if a worker dies meanwhile."""
        from distributed import KilledWorker

        losses = (_WorkerLost, residents.OutOfTurn, KilledWorker, CancelledError)
        for _ in range(_MAX_ATTEMPTS):
            if not self.is_open or len(set(self.hosts)) < self.lanes:
                self._rehouse()
            try:
                return work()
            except Exception as error:
                is_loss = isinstance(error, losses) or self._lost_hosts(_NOTICE_SECONDS)
                if self._cancelled.is_set() or not is_loss:
                    raise
                cause = error.with_traceback(None)  # which would keep the attempt's futures
            logger.warning("a Dask worker was lost; repeating the round without it")
            self.close()
        raise ClusterError(
            f"Dask workers were lost {_MAX_ATTEMPTS} times in one round. Their logs say why; the "
            "usual cause is too low a --memory-limit."
        ) from cause

    def _rehouse(self) -> None:
        """Moves lanes whose worker has gone, and those that share one while another is idle."""
        workers = list(live_workers(self.client))
        for lane, host in enumerate(self.hosts):
            idlest = min(workers, key=self.hosts.count)
            if host not in workers or (self.hosts.count(host) > 1 and idlest not in self.hosts):
                self.hosts[lane] = idlest
                self.close()

    def _lost_hosts(self, after_seconds: float = 0) -> set[str]:
        time.sleep(after_seconds)
        return set(self.hosts).difference(threads_by_worker(self.client))

    def submit(self, lane: int, function: Callable[..., Any], *args: Any) -> Future:
        """Runs a function on the lane's worker. Futures among `args` become their values."""
        return self.submit_to(self.hosts[lane], function, *args)

    def submit_to(self, host: str, function: Callable[..., Any], *args: Any) -> Future:
        return self.client.submit(function, *args, workers=[host], pure=False)

    def send(self, lane: int, value: Any) -> Future:
        """Puts a large value on the lane's worker."""
        return self.client.scatter([value], workers=[self.hosts[lane]], hash=False)[0]

    @property
    def is_open(self) -> bool:
        return bool(self._tickets)

    def open(self, make: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> None:
        """Makes `make(*arguments[lane])` each lane's resident, which stays on its worker."""
        names = [f"wordvane-lane-{os.urandom(16).hex()}" for _ in self.hosts]
        self._tickets = [
            self.client.submit(str, f"{name}!", key=name, workers=[host])
            for name, host in zip(names, self.hosts, strict=True)
        ]
        self._turns = [0] * self.lanes
        self.gather(
            [
                self.submit(lane, residents.move_in, ticket, make, *arguments[lane])
                for lane, ticket in enumerate(self._tickets)
            ]
        )

    def call(self, lane: int, method: Callable[..., Any], *args: Any, after: Any = None) -> Future:
        """Calls a method of the lane's resident. It must depend on the call before, if that has
        not been gathered: through `args`, or else through the future `after`."""
        turn, self._turns[lane] = self._turns[lane], self._turns[lane] + 1
        key = f"{method.__name__}-{os.urandom(16).hex()}"
        arguments = (self._tickets[lane], turn, after, method, *args)
        return self.client.submit(residents.call, *arguments, key=key, workers=[self.hosts[lane]])

    def gather(self, futures: list[Any]) -> list[Any]:
        def check() -> None:
            if self._cancelled.is_set() or self._lost_hosts():
                raise _WorkerLost

        return gather(self.client, futures, check)

    def wait_for(self, futures: list[Future]) -> None:
        """Leaves their values on the workers."""
        self.gather(self.client.map(bool, futures, pure=False))

    def cancel(self) -> None:
        """From any thread: makes `persist` raise soon."""
        self._cancelled.set()

    def close(self) -> None:
        """Lets the residents go."""
        self._tickets = []
