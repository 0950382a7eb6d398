"""How many threads to run."""

import os
import sys


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(workers: int) -> int:
    """Threads for `workers` lanes of work. More threads than cores would only wait."""
    return min(workers, usable_cores())
