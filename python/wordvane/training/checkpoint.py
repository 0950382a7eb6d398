"""Saves a run now and then, so that the same call, made again, goes on to the same bits."""

import json
import logging
import os
import time
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

from wordvane import parameters
from wordvane.formats import model_file
from wordvane.formats.model_file import Record
from wordvane.training.method import Method, RunState

logger = logging.getLogger(__name__)

DEFAULT_SECONDS = 300.0
_KIND = "training checkpoint"


def checksum(array: NDArray[Any] | None) -> int | None:
    """For `Method.identity`."""
    return None if array is None else crc32(np.ascontiguousarray(array).data)


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str], seconds: float = DEFAULT_SECONDS) -> None:
        self._path = os.fspath(path)
        self._seconds = parameters.number("checkpoint_every", seconds, 0)
        self._saved_at = time.monotonic()
        self._identity: dict[str, Any] = {}

    def resume(self, method: Method) -> RunState:
        """Restores the saved run. If there is none, saves the start, to fail early if it cannot."""
        starts = {name: checksum(array) for name, array in method.arrays().items()}
        self._identity = json.loads(json.dumps({**method.identity(), "starting vectors": starts}))
        if not os.path.exists(self._path):
            self.save(method, RunState())
            return RunState()
        kind, record = model_file.read(self._path)
        if kind != _KIND:
            raise ValueError(f"{self._path} holds a {kind}. Give checkpoint= a path of its own.")
        self._require_same_run(record.meta["identity"])
        for name, array in method.arrays().items():
            array[...] = record.arrays[name]
        state = RunState(**record.meta["state"])
        logger.info("resuming from %s, after %d whole epochs", self._path, state.epoch)
        return state

    def _require_same_run(self, saved: dict[str, Any]) -> None:
        names = saved | self._identity
        different = [
            name for name in names if not _agrees(saved.get(name), self._identity.get(name))
        ]
        if different:
            raise ValueError(
                f"{self._path} is the checkpoint of another run, which differs in: "
                f"{', '.join(different)}. Repeat that run's call, or delete the file to start anew."
            )

    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._seconds

    def save(self, method: Method, state: RunState) -> None:
        record = Record({"identity": self._identity, "state": asdict(state)}, method.arrays())
        model_file.write(self._path, _KIND, record)
        self._saved_at = time.monotonic()


def _agrees(saved: Any, wanted: Any) -> bool:
    """Another version may have noted more of a thing than this one asks."""
    if isinstance(saved, dict) and isinstance(wanted, dict):
        return wanted.items() <= saved.items()
    return bool(saved == wanted)


def optional_checkpoint(path: str | os.PathLike[str] | None, seconds: float) -> Checkpoint | None:
    return None if path is None else Checkpoint(path, seconds)
