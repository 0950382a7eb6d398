"""Running work on a pool of threads while the caller's thread still hears Ctrl-C."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_POLL_SECONDS = 0.1  # on Windows, Ctrl-C does not interrupt a wait


def result_of(future: Future[Result]) -> Result:
    while wait([future], _POLL_SECONDS).not_done:
        pass
    return future.result()


def map_on_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> list[Result]:
    """For a few short tasks. One task, or one thread, needs no pool."""
    if min(threads, len(tasks)) < 2:
        return list(map(work, tasks))
    with ThreadPoolExecutor(threads, "wordvane-map") as pool:
        return list(pool.map(work, tasks))


def map_in_order(
    pool: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], most_at_once: int
) -> Iterator[Result]:
    """Few tasks run ahead, so that results do not pile up."""
    running: deque[Future[Result]] = deque()
    for task in tasks:
        if len(running) == most_at_once:
            yield result_of(running.popleft())
        running.append(pool.submit(work, task))
    while running:
        yield result_of(running.popleft())
