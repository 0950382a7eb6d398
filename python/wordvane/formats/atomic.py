"""Writing a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from wordvane.formats.streams import PathOrHandle, binary_handle


@contextmanager
def atomic_write(target: PathOrHandle, append: bool = False) -> Iterator[IO[bytes]]:
    """A binary stream whose bytes replace `target` when the block ends without an error.

    The extension chooses the compression. File objects, pipes and URLs cannot be replaced, so
    they are written directly.
    """
    if not isinstance(target, str | os.PathLike):
        yield binary_handle(target, "write")
        return
    import smart_open

    name, mode = os.fspath(target), "ab" if append else "wb"
    path = Path(name.removeprefix("file://")).expanduser()
    if "://" in name.removeprefix("file://") or (path.exists() and not path.is_file()):
        with smart_open.open(name, mode) as stream:
            yield stream
    else:
        with _replacement(path, append) as draft, smart_open.open(str(draft), mode) as stream:
            yield stream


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
