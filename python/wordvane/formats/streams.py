"""Opening paths, URLs and file objects for reading."""

import gzip
import io
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

PathOrHandle = str | os.PathLike[str] | IO[bytes]
DECOMPRESSION_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".lz4")


def name_of(source: PathOrHandle) -> str:
    """What to call a source in a message."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "<file object>"))


def binary_handle(handle: Any, method: str) -> IO[bytes]:
    """`handle`, once it is known to be a binary file object with that method."""
    if isinstance(handle, io.TextIOBase) or not hasattr(handle, method):
        raise TypeError(
            f"Expected a path or a file opened in binary mode, not {type(handle).__name__}."
        )
    checked: IO[bytes] = handle
    return checked


def is_plain_path(name: str) -> bool:
    """Whether smart_open would just open it. Importing smart_open takes longer than most files."""
    registry = sys.modules.get("smart_open.compression")  # a program may have added to it
    extensions = _COMPRESSED if registry is None else tuple(registry.get_supported_extensions())
    return ":" not in os.path.splitdrive(name)[1] and not name.lower().endswith(extensions)


@contextmanager
def open_for_reading(source: PathOrHandle) -> Iterator[IO[bytes]]:
    """The source's bytes, decompressed as its extension says. A file object is left open."""
    if not isinstance(source, str | os.PathLike):
        yield binary_handle(source, "read")
    elif is_plain_path(name := os.fspath(source)):
        with open(os.path.expanduser(name), "rb") as stream:
            yield stream
    else:
        with open_by_extension(name, "rb") as stream:
            yield stream


def open_by_extension(name: str, mode: str) -> Any:
    """Opens a URL or a compressed file."""
    import smart_open

    return smart_open.open(name, mode)


def bytes_left(stream: IO[bytes]) -> int | None:
    """How much of a plain local file is unread. None for any other stream."""
    if not isinstance(getattr(stream, "raw", None), io.FileIO):
        return None
    status = os.fstat(stream.fileno())
    return status.st_size - stream.tell() if stat.S_ISREG(status.st_mode) else None


def read_into(stream: Any, buffer: memoryview) -> int:
    """Fills `buffer` unless the stream ends first, and returns the number of bytes read."""
    filled = 0
    while filled < len(buffer) and (count := stream.readinto(buffer[filled:])):
        filled += count
    return filled
