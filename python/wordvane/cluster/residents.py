"""Objects that stay in a Dask worker from one task to the next.

Dask's own results must not change, and are rebuilt from their whole history when lost. A lane's
matrices change in place, so they are kept here, for as long as the client holds their *ticket*.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wordvane.cores import thread_count

_WATCH_SECONDS = 0.5
_USABLE_MEMORY = 0.7  # of its limit; a little past this, a worker stops taking tasks


class OutOfTurn(Exception):
    """Dask has repeated a call, or the resident has gone, because a worker died."""


@dataclass
class _Resident:
    value: Any
    turn: int = 0


_residents: dict[str, _Resident] = {}


def move_in(ticket: str, make: Callable[..., Any], *args: Any) -> None:
    """`ticket` is the value of a future, and that future's key with a mark after it."""
    from distributed import get_worker

    if ticket in _residents:
        raise OutOfTurn
    _residents[ticket] = _Resident(make(*args))
    threading.Thread(target=_evict_later, args=(ticket, get_worker()), daemon=True).start()


def _evict_later(ticket: str, worker: Any) -> None:
    while ticket[:-1] in worker.data:  # Dask drops it when the client lets go, or dies
        time.sleep(_WATCH_SECONDS)
    del _residents[ticket]


def call(ticket: str, turn: int, after: object, method: Callable[..., Any], *args: Any) -> Any:
    resident = _residents.get(ticket)
    if resident is None or resident.turn != turn:
        raise OutOfTurn
    resident.turn += 1
    return method(resident.value, *args)


def own_threads() -> int:
    """Those that this worker was given, as far as it has the cores."""
    from distributed import get_worker

    return thread_count(get_worker().state.nthreads)


def require_memory(needed: int) -> None:
    """A worker that is too full would wait for ever for memory that Dask cannot free."""
    from distributed import get_worker

    limit = get_worker().memory_manager.memory_limit
    if limit and needed > _USABLE_MEMORY * limit:
        raise MemoryError(
            f"Each Dask worker needs a memory limit over {needed / _USABLE_MEMORY / 2**20:,.0f} MB "
            f"for this model, and one has {limit / 2**20:,.0f} MB. Raise --memory-limit, or lower "
            "vector_size or max_final_vocab."
        )
