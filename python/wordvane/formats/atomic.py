"""Writing a file whole or not at all."""

import errno
import io
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from wordvane._native import disk
from wordvane.formats.pipeline import map_blocks
from wordvane.formats.streams import PathOrHandle, binary_handle, is_plain_path, open_by_extension

Result = TypeVar("Result")

_WRITE_BACK_BYTES = 1 << 23


@contextmanager
def atomic_write(target: PathOrHandle, append: bool = False, size: int = 0) -> Iterator[IO[bytes]]:
    """A binary stream whose bytes replace `target` when the block ends without an error.

    The extension chooses the compression. File objects, pipes and URLs cannot be replaced, so
    they are written directly. `size` is that of the whole file, if it is known.
    """
    if not isinstance(target, str | os.PathLike):
        yield binary_handle(target, "write")
        return
    name, mode = os.fspath(target), "ab" if append else "wb"
    path = Path(name.removeprefix("file://")).expanduser()
    if "://" in name.removeprefix("file://") or (path.exists() and not path.is_file()):
        with open_by_extension(name, mode) as stream:
            yield stream
    else:
        with _replacement(path, append) as draft, _open_draft(str(draft), mode, size) as stream:
            yield stream


def _open_draft(name: str, mode: str, size: int) -> Any:
    if not is_plain_path(name):
        return open_by_extension(name, mode)
    file = _EagerFile(name, mode)
    if size >= _WRITE_BACK_BYTES:
        disk.reserve(file.fileno(), size)
    return io.BufferedWriter(file)


class _EagerFile(io.FileIO):
    """Sets the disk to work on what has been written, so that little is left for the last flush."""

    _unsent = 0

    def write(self, data: Any, /) -> int:
        written = super().write(data)
        self._unsent += written
        if self._unsent >= _WRITE_BACK_BYTES:
            disk.start_writing_back(self.fileno())
            self._unsent = 0
        return written


def write_in_pieces(
    stream: IO[bytes], offsets: Sequence[int], make: Callable[[int], tuple[memoryview, Result]]
) -> Iterator[tuple[int, Result]]:
    """Writes pieces that `make` gives on threads, and yields each one's length and other result.

    The piece for an offset must end at the next. In a new draft of `atomic_write`, the thread that
    makes a piece also writes it, while it is still in that core's cache.
    """
    file = getattr(stream, "raw", None)
    if not (isinstance(file, _EagerFile) and file.mode == "wb" and hasattr(os, "pwrite")):
        for piece, result in map_blocks(make, offsets):
            stream.write(piece)
            yield len(piece), result
        return
    origin = stream.tell()

    def write_piece(offset: int) -> tuple[int, Result]:
        (piece, result), written = make(offset), 0
        while written < len(piece):
            written += os.pwrite(file.fileno(), piece[written:], origin + offset + written)
        if offset:  # a lone piece can wait for the last flush
            disk.start_writing_back(file.fileno())
        return written, result

    yield from map_blocks(write_piece, offsets)
    stream.seek(0, os.SEEK_END)


@contextmanager
def _replacement(path: Path, start_as_copy: bool) -> Iterator[Path]:
    """A new file that takes the place of `path`, or of what it links to, on success."""
    final = path.resolve()
    if final.exists() and not os.access(final, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    draft = final.with_name(f".{final.name[:40]}.{os.urandom(6).hex()}.tmp{path.suffix[:8]}")
    try:
        draft.touch(0o600 if final.exists() else 0o666, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        if start_as_copy and final.exists():
            shutil.copyfile(final, draft)
        yield draft
        _flush_to_disk(draft, os.O_RDWR)
        if final.exists():
            _copy_access(final, draft)
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Windows and some file systems cannot flush a folder
        _flush_to_disk(final.parent, os.O_RDONLY)


def _copy_access(source: Path, target: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        for owner in (-1, status.st_uid):  # only root may give a file away; the group may still go
            with suppress(OSError):
                os.chown(target, owner, status.st_gid)
    with suppress(PermissionError):  # FAT and some network drives have no modes
        shutil.copymode(source, target)


def _flush_to_disk(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
