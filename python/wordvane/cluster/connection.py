"""Asking a Dask client for its workers and for results, without ever waiting for ever."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any

Client = Any  # a dask.distributed.Client
Future = Any  # one of its futures

_LOOK_SECONDS = 0.004  # at a future, which costs nothing
_POLL_SECONDS = 0.25  # of the scheduler
_WAIT_FOR_WORKERS = 60.0


class ClusterError(RuntimeError):
    """The cluster cannot go on with the run."""


def check_client(client: Client) -> None:
    """Raises unless it is a client, and connected."""
    is_client = hasattr(client, "nthreads") and hasattr(client, "scatter")
    if not is_client or client.asynchronous:
        raise TypeError(
            f"client must be a dask.distributed.Client that is not asynchronous, not {client!r}. "
            'For an address, write client=Client("tcp://host:8786").'
        )
    threads_by_worker(client)


def threads_by_worker(client: Client) -> dict[str, int]:
    try:
        if client.status == "running":
            return dict(client.nthreads())
    except OSError:
        pass
    raise ClusterError(
        "The connection to the Dask scheduler is closed or lost. Connect again and repeat the "
        "call; with checkpoint=, it goes on from where it was saved."
    )


def live_workers(client: Client) -> dict[str, int]:
    """Each worker's threads, by address. Waits for a while if there is none."""
    deadline = time.monotonic() + _WAIT_FOR_WORKERS
    while not (workers := threads_by_worker(client)):
        if time.monotonic() > deadline:
            raise ClusterError(
                f"The Dask cluster has had no worker for {_WAIT_FOR_WORKERS:.0f} s. Start some "
                f"with: dask worker {client.scheduler.address}"
            )
        time.sleep(_POLL_SECONDS)
    return dict(sorted(workers.items()))


def gather(client: Client, futures: list[Any], check: Callable[[], object]) -> list[Any]:
    """The values of futures, which may be in nested lists.

    Dask would wait for ever for a worker that has gone, so `check` gets chances to raise.
    """
    import asyncio

    async def fetch() -> list[Any]:
        return list(await client.gather(futures, asynchronous=True))

    _await_all(futures, check)  # a fetch that is cancelled while it waits fills the log
    values = asyncio.run_coroutine_threadsafe(fetch(), client.loop.asyncio_loop)
    try:
        while wait([values], _POLL_SECONDS).not_done:
            check()
        return values.result()
    finally:
        values.cancel()


def _await_all(futures: list[Any], check: Callable[[], object]) -> None:
    from dask.core import flatten

    checked = time.monotonic()
    for future in flatten(futures):
        while not future.done():
            time.sleep(_LOOK_SECONDS)
            if time.monotonic() > checked + _POLL_SECONDS:
                check()
                checked = time.monotonic()
