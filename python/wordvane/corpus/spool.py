"""An array that grows in memory up to a budget, and past it in a temporary file."""

import mmap
import tempfile
from typing import IO, Any, Generic, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.pages import Item

_SMALL = 1 << 20
_ROOMY_CAPACITY = 1 << 25  # items; pages that are never written cost nothing, and copies do


class Spool(Generic[Item]):
    """The file, in `folder` or else TMPDIR, has no name, so it is gone however the process ends."""

    def __init__(self, dtype: type[Item], memory: int, folder: str | None = None) -> None:
        self._buffer: NDArray[Item] = np.empty(0, dtype)
        self._capacity_limit = memory // self._buffer.itemsize
        self._folder = folder
        self._length = 0
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._file is not None:
            self._file.close()

    def __len__(self) -> int:
        return self._length

    def append(self, items: NDArray[Item], spent_elsewhere: int = 0) -> None:
        """`spent_elsewhere` is the bytes of the budget that something else has taken for now."""
        room = self._capacity_limit - spent_elsewhere // self._buffer.itemsize
        if self._file is None and self._length + len(items) <= room:
            self._keep(items)
        elif len(items):
            self._write(self._buffer[: self._length], items)
            self._buffer = np.empty(0, self._buffer.dtype)
        self._length += len(items)

    def _keep(self, items: NDArray[Item]) -> None:
        start, end = self._length, self._length + len(items)
        if end > len(self._buffer):
            # The budget, halved while that fits: the old and new copies together stay within it.
            capacity = self._capacity_limit
            while capacity // 2 >= (end if end <= _SMALL else max(end, _ROOMY_CAPACITY)):
                capacity //= 2
            old, self._buffer = self._buffer, np.empty(capacity, self._buffer.dtype)
            self._buffer[:start] = old[:start]
        self._buffer[start:end] = items

    def _write(self, *arrays: NDArray[Any]) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.writelines(array.data for array in arrays)
            self._file.flush()
        except OSError as error:
            elsewhere = "" if self._folder else " set TMPDIR to another folder,"
            raise OSError(
                error.errno,
                f"Could not write the encoded corpus in {self._folder or tempfile.gettempdir()}: "
                f"{error.strerror}. Free some space,{elsewhere} or raise memory=.",
            ) from error

    def finish(self) -> NDArray[Item]:
        """All the items. They outlast the spool."""
        if self._file is None:
            return self._buffer[: self._length]
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapping, self._buffer.dtype)
