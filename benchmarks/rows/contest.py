"""Timing wordvane and its peer in turns."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any

import gensim
import numpy as np
from threadpoolctl import threadpool_limits

import wordvane

LIBRARIES = (gensim, wordvane)

Call = Callable[[], Any]
Judge = Callable[[Any, Any], str]  # from the peer's result and wordvane's

SHORTEST_TIMING = 0.04  # seconds; quicker calls are timed in a loop
PATIENCE = 3.0  # seconds a row may spend on repeats
MOST_TURNS = 5


@dataclass(frozen=True)
class Contest:
    peer: Call
    ours: Call
    judge: Judge
    bare: Call | None = None  # only the user's iterator, or only the disk
    settle: Call = lambda: None  # before each timing, so that neither pays for the other
    most_turns: int = MOST_TURNS

    @classmethod
    def of(cls, work: Callable[[Any], Any], pair: Sequence[Any], judge: Judge, **more: Any):
        """The same work on the peer's subject and on wordvane's."""
        return cls(partial(work, pair[0]), partial(work, pair[1]), judge, **more)


@dataclass(frozen=True)
class Outcome:
    peer: float
    ours: float
    bare: float | None
    verdict: str


def scores(measure: Callable[[Any], float], unit: str = "") -> Judge:
    return lambda *results: " / ".join(f"{measure(result):.1f}" for result in results) + unit


def same(digest: Callable[[Any], Any] = lambda result: result) -> Judge:
    return lambda theirs, ours: "equal" if digest(theirs) == digest(ours) else "DIFFERENT"


def close(digest: Callable[[Any], Any] = lambda result: result) -> Judge:
    return lambda theirs, ours: (
        "equal" if np.allclose(digest(theirs), digest(ours), atol=1e-5) else "DIFFERENT"
    )


def timed(call: Call, settle: Call, loops: int = 1) -> tuple[float, Any]:
    settle()
    gc.freeze()  # or full collections would walk the benchmark's own data
    started = time.perf_counter()
    for _ in repeat(None, loops):
        result = call()
    seconds = (time.perf_counter() - started) / loops
    gc.unfreeze()
    return seconds, result


def run(contest: Contest) -> Outcome:
    """Each side's best time. Both get the same number of turns, so a slow row gets one."""
    calls = [contest.peer, contest.ours, *filter(None, [contest.bare])]
    best, results = map(list, zip(*(timed(call, contest.settle) for call in calls), strict=True))
    with threadpool_limits(1):  # BLAS threads would spin on into the next timing
        verdict = contest.judge(*results[:2])
    del results
    for _ in range(min(contest.most_turns - 1, int(PATIENCE / sum(best)))):
        for side, call in enumerate(calls):
            loops = 1 + int(SHORTEST_TIMING / best[side])
            best[side] = min(best[side], timed(call, contest.settle, loops)[0])
    return Outcome(best[0], best[1], best[2] if contest.bare else None, verdict)


def duration(seconds: float) -> str:
    if seconds < 0.9995e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
