"""Where counts wait: in memory up to a budget, and past it in a temporary file."""

import tempfile
import threading
from collections.abc import Callable
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.streams import read_into

Fetch = Callable[[int, int], NDArray[Any]]  # gives array[start:stop]


class CountStore:
    """Any thread may use it. The file has no name, so it is gone however the process ends."""

    def __init__(self, memory: int = 0) -> None:
        self._room = max(0, memory)
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def keep_nothing_in_memory(self) -> None:
        self._room = 0

    def put(self, array: NDArray[Any]) -> Fetch:
        """Takes a contiguous array, and returns the way to get its slices back."""
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                return lambda start, stop: array[start:stop]
            offset = self._write(array.reshape(-1).view(np.uint8).data)
        dtype, shape, step = array.dtype, array.shape[1:], array[:1].nbytes
        return lambda start, stop: self._read(
            offset + start * step, np.empty((stop - start, *shape), dtype)
        )

    def _write(self, data: memoryview) -> int:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            offset = self._file.seek(0, 2)
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise OSError(
                error.errno,
                f"Could not write co-occurrence counts in {tempfile.gettempdir()}: "
                f"{error.strerror}. Free some space, set TMPDIR to another folder, "
                "or raise memory=.",
            ) from error
        return offset

    def _read(self, offset: int, array: NDArray[Any]) -> NDArray[Any]:
        assert self._file is not None
        with self._lock:
            self._file.seek(offset)
            if read_into(self._file, array.reshape(-1).view(np.uint8).data) < array.nbytes:
                raise OSError("The temporary file of co-occurrence counts has been cut short.")
        return array
