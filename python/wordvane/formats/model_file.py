"""The model file: one safetensors file that holds a `Record`.

The header's metadata has the format version, the kind of model and the record's JSON values. The
last tensor holds a CRC-32 of the header and one of each array. The layout is written here, not by
the safetensors package, which can neither stream to a file object nor map a NumPy array.
"""

import json
import math
from dataclasses import dataclass, field
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32, crc32_combine

from wordvane.formats.atomic import atomic_write, write_in_pieces
from wordvane.formats.pages import release_pages
from wordvane.formats.pipeline import read_in_pieces
from wordvane.formats.streams import PathOrHandle, bytes_left, name_of, open_for_reading

FORMAT_VERSION = 1
START_BYTES = 16  # enough to tell one kind of file from another
HEADER_START = b'{"__metadata__":{"format":"wordvane"'  # after the header's length
MapMode = Literal["r", "c"] | None

_CHECKSUMS = "__crc32__"
_MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
_CHUNK_BYTES = 1 << 21
_DTYPES: dict[str, np.dtype[Any]] = {"BOOL": np.dtype(bool)} | {
    f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}")
    for kind, sizes in [("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8))]
    for size in sizes
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


class ModelFileError(ValueError):
    """A file is not a model, or is damaged."""


@dataclass
class Record:
    """What a model saves: JSON values and numeric arrays, by name."""

    meta: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def add(self, name: str, child: "Record") -> "Record":
        """Nests `child` under `name`, and returns this record."""
        self.meta[name] = child.meta
        self.arrays.update({f"{name}/{key}": array for key, array in child.arrays.items()})
        return self

    def part(self, name: str) -> "Record":
        """The record nested under `name`. `name in record.meta` says whether there is one."""
        prefix = f"{name}/"
        arrays = {k.removeprefix(prefix): a for k, a in self.arrays.items() if k.startswith(prefix)}
        return Record(self.meta[name], arrays)


class _Tensor(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def write(target: PathOrHandle, kind: str, record: Record) -> None:
    """Saves `record`. A file already at that path stays whole until the new one is."""
    # Widest items first, so that every array is aligned when it is mapped.
    arrays = dict(sorted(record.arrays.items(), key=lambda item: -item[1].itemsize))
    tensors = [_Tensor(name, a.dtype.newbyteorder("<"), a.shape) for name, a in arrays.items()]
    header = _format_header(kind, record.meta, [*tensors, _checksum_tensor(len(tensors))])
    size = 8 + len(header) + sum(t.nbytes for t in [*tensors, _checksum_tensor(len(tensors))])
    with atomic_write(target, size=size) as stream:
        stream.write(len(header).to_bytes(8, "little") + header)
        checksums = [crc32(header)]
        checksums += [_write_array(stream, arrays[t.name], t.dtype) for t in tensors]
        stream.write(np.array(checksums, "<u4").tobytes())


def _checksum_tensor(array_count: int) -> _Tensor:
    return _Tensor(_CHECKSUMS, _DTYPES["U8"], (4 * (1 + array_count),))


def _format_header(kind: str, meta: dict[str, Any], tensors: list[_Tensor]) -> bytes:
    values = json.dumps(meta, default=_plain_number)
    about = {"format": "wordvane", "version": str(FORMAT_VERSION), "kind": kind, "meta": values}
    header: dict[str, Any] = {"__metadata__": about}
    start = 0
    for tensor in tensors:
        if tensor.dtype not in _DTYPE_NAMES:
            raise TypeError(f"Cannot save {tensor.name}: a model file has no {tensor.dtype} type.")
        header[tensor.name] = {
            "dtype": _DTYPE_NAMES[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": [start, start + tensor.nbytes],
        }
        start += tensor.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    if len(text) > _MAX_HEADER_BYTES - 64:
        raise ValueError(f"Cannot save {len(text):,} bytes of settings and lifecycle events.")
    return text + b" " * (-(8 + len(text)) % 64)


def _plain_number(value: object) -> Any:
    if isinstance(value, np.integer | np.floating | np.bool_):
        return value.item()
    raise TypeError(f"Cannot save {value!r}: a model file holds no {type(value).__name__} objects.")


def _write_array(stream: IO[bytes], array: NDArray[Any], dtype: np.dtype[Any]) -> int:
    rows = np.atleast_1d(array)
    row_bytes = max(1, rows[:1].nbytes)
    step = max(1, _CHUNK_BYTES // row_bytes)

    def copy_chunk(offset: int) -> tuple[memoryview, int]:
        # A copy, so that the checksum matches even if another thread is changing the array.
        start = offset // row_bytes
        chunk = _bytes_of(np.array(rows[start : start + step], dtype, order="C"))
        release_pages(rows[start : start + step])
        return chunk, crc32(chunk)

    checksum = 0
    for length, part in write_in_pieces(
        stream, range(0, rows.nbytes, step * row_bytes), copy_chunk
    ):
        checksum = crc32_combine(checksum, part, length)
    return checksum


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def check_map_mode(mmap: object) -> None:
    """Refuses the modes of `numpy.memmap` that would write to the file."""
    if mmap not in (None, "r", "c"):
        raise ValueError(
            f'mmap must be None, "r" (read-only) or "c" (changes stay in memory), not {mmap!r}.'
        )


def read(source: PathOrHandle, mmap: MapMode = None) -> tuple[str, Record]:
    """The kind of model in a file, and its record.

    With `mmap`, matrices are mapped, not read, so theirs are the only checksums not verified.
    """
    with open_for_reading(source) as stream:
        return read_stream(stream, stream.read(START_BYTES), name_of(source), mmap)


def read_stream(stream: IO[bytes], start: bytes, name: str, mmap: MapMode) -> tuple[str, Record]:
    """`read`, for a stream whose first START_BYTES, `start`, have been read."""
    check_map_mode(mmap)
    header_size = int.from_bytes(start[:8], "little")
    is_plausible = 8 <= header_size <= _MAX_HEADER_BYTES
    header = start[8:] + stream.read(header_size - 8) if is_plausible else b""
    kind, meta, tensors = _parse_header(header, name)
    expected, present = sum(tensor.nbytes for tensor in tensors), bytes_left(stream)
    if present is not None and present < expected:
        raise damaged(name, f"it has {present:,} bytes of data, not {expected:,}")
    if mmap and present is None:
        raise OSError(f"Cannot map {name}, which is not a plain local file. Use mmap=None.")

    arrays: dict[str, NDArray[Any]] = {}
    checksums: list[int | None] = [crc32(header)]
    for tensor in tensors:
        if mmap and len(tensor.shape) > 1 and tensor.nbytes:
            arrays[tensor.name], checksum = _map_array(stream, tensor, mmap), None
        else:
            arrays[tensor.name], checksum = _read_array(stream, tensor, name)
        checksums.append(checksum)
    stored = arrays.pop(_CHECKSUMS).view("<u4").tolist()
    for part, found, wanted in zip(["the header", *arrays], checksums[:-1], stored, strict=True):
        if found not in (None, wanted):
            raise damaged(name, f"the checksum of {part} does not match")
    return kind, Record(meta, arrays)


def damaged(name: str, cause: str) -> ModelFileError:
    """The error for a model file that cannot be trusted."""
    return ModelFileError(f"{name} is damaged or cut short: {cause}. Restore it from a copy.")


def _parse_header(header: bytes, name: str) -> tuple[str, dict[str, Any], list[_Tensor]]:
    if not header.startswith(HEADER_START):
        raise ModelFileError(
            f"{name} is not a model saved by wordvane or gensim, or its start is damaged. "
            "For word2vec, GloVe and fastText vectors, use KeyedVectors.load_word2vec_format."
        )
    try:
        entries = json.loads(header)
        about = entries.pop("__metadata__")
        if (version := int(about["version"])) <= FORMAT_VERSION:
            return str(about["kind"]), dict(json.loads(about["meta"])), _parse_tensors(entries)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise damaged(name, "its header cannot be read") from error
    raise ModelFileError(
        f"{name} has format version {version}, and this wordvane reads up to version "
        f"{FORMAT_VERSION}. Upgrade wordvane."
    )


def _parse_tensors(entries: dict[str, Any]) -> list[_Tensor]:
    tensors, start = [], 0
    for name, entry in entries.items():
        tensor = _Tensor(name, _DTYPES[entry["dtype"]], tuple(entry["shape"]))
        np.broadcast_to(np.zeros((), tensor.dtype), tensor.shape)  # NumPy vets the shape
        if entry["data_offsets"] != [start, start + tensor.nbytes]:
            raise ValueError(f"{name} is not where its size puts it")
        tensors.append(tensor)
        start += tensor.nbytes
    if tensors[-1] != _checksum_tensor(len(tensors) - 1):
        raise ValueError("there are no checksums")
    return tensors


def _map_array(stream: IO[bytes], tensor: _Tensor, mode: Literal["r", "c"]) -> NDArray[Any]:
    start = stream.tell()
    array = np.memmap(stream, tensor.dtype, mode, start, tensor.shape)
    stream.seek(start + tensor.nbytes)
    return array


def _read_array(stream: IO[bytes], tensor: _Tensor, name: str) -> tuple[NDArray[Any], int]:
    array = np.empty(tensor.shape, tensor.dtype)
    checksum, unread = 0, tensor.nbytes
    for part, length in read_in_pieces(stream, _bytes_of(array), lambda p: (crc32(p), len(p))):
        checksum, unread = crc32_combine(checksum, part, length), unread - length
    if unread:
        raise damaged(name, f"it ends inside {tensor.name}")
    return array, checksum
