"""Passing over arrays that are mapped from files, without keeping them in memory."""

import mmap
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

Item = TypeVar("Item", bound=np.generic)

_SLICE_BYTES = 1 << 22


def release_pages(part: NDArray[Any]) -> None:
    """Lets go of a part of a read-only mapping, once it has been read. Other arrays are left."""
    mapping: Any = part
    while isinstance(mapping, np.ndarray | memoryview):
        mapping = mapping.base if isinstance(mapping, np.ndarray) else mapping.obj
    if not isinstance(mapping, mmap.mmap) or not hasattr(mmap, "MADV_DONTNEED") or not part.size:
        return
    whole = np.frombuffer(mapping, np.uint8)
    if not whole.flags.writeable:  # a copy-on-write mapping would lose its changes
        offset = part.ctypes.data - whole.ctypes.data
        # Reading a page maps its neighbours too, even those let go of before.
        first = max(0, offset - offset % mmap.PAGESIZE - _SLICE_BYTES)
        mapping.madvise(mmap.MADV_DONTNEED, first, offset + part.nbytes - first)


def slices(array: NDArray[Item]) -> Iterator[NDArray[Item]]:
    """All of a flat array, in bounded memory."""
    step = _SLICE_BYTES // array.itemsize
    for start in range(0, len(array), step):
        yield (part := array[start : start + step])
        release_pages(part)


def checksum_of(*arrays: NDArray[Any]) -> int:
    """The CRC-32 of flat arrays, one after another."""
    crc = 0
    for array in arrays:
        for piece in slices(array):
            crc = crc32(piece.data, crc)
    return crc
