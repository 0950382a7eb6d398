"""The epoch loop that every model shares: callbacks, progress, checkpoints and Ctrl-C."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass

from wordvane.progress import Advance, progress_bar
from wordvane.threads import result_of
from wordvane.training.checkpoint import Checkpoint
from wordvane.training.method import Method, RunState

logger = logging.getLogger(__name__)


class StopTraining(Exception):
    """Raise this in a callback to end training early. The model keeps what it has learned."""


@dataclass(frozen=True)
class Observer:
    """What to call along the way."""

    notify: Callable[[str], None]  # with the name of a callback's hook
    record: Callable[[RunState], None]  # whenever the results so far change
    progress: bool | None = None


def run_training(
    method: Method, observer: Observer, checkpoint: Checkpoint | None = None
) -> RunState:
    """Trains to the end, or until a callback raises `StopTraining`."""
    state = RunState()
    with suppress(StopTraining), closing(method):
        observer.notify("on_train_begin")
        if checkpoint is not None:
            state = checkpoint.resume(method)
            observer.record(state)
        total = method.epochs * method.work_per_epoch
        with progress_bar(observer.progress, "training", total, method.unit, state.work) as advance:
            while state.epoch < method.epochs:
                observer.notify("on_epoch_begin")
                _run_epoch(method, state, advance, checkpoint)
                observer.record(state)
                observer.notify("on_epoch_end")
    with suppress(StopTraining):
        observer.notify("on_train_end")
    return state


def _run_epoch(
    method: Method, state: RunState, advance: Advance, checkpoint: Checkpoint | None
) -> None:
    started, work_before = time.perf_counter(), state.work
    method.begin_epoch(state)
    stopping = threading.Event()

    def take_steps() -> None:
        for work in method.steps(state):
            if stopping.is_set():
                return
            state.work += work
            advance(work)
            if checkpoint is not None and checkpoint.is_due():
                checkpoint.save(method, state)

    # The steps get a thread of their own, so that this one can hear Ctrl-C and run users' code.
    with ThreadPoolExecutor(1, "wordvane-train") as pool:
        pool.submit(int).result()  # a pool that is interrupted while starting a thread loses it
        try:
            steps = pool.submit(take_steps)
            method.meanwhile(state)
            result_of(steps)
        except BaseException:
            stopping.set()
            method.cancel()
            raise
    method.end_epoch(state)
    state.epoch, state.step = state.epoch + 1, 0
    if checkpoint is not None and state.epoch == method.epochs:
        checkpoint.save(method, state)
    rate = (state.work - work_before) / (time.perf_counter() - started)
    loss = f", mean loss {state.losses[-1]:.4f}" if state.losses else ""
    logger.info("epoch %d of %d: %.0f %s/s%s", state.epoch, method.epochs, rate, method.unit, loss)
