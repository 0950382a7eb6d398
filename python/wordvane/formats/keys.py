"""Lists of keys, or of other plain values, as arrays. Every value keeps its type."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from wordvane.formats.model_file import Record

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_NUMPY_KINDS = "biufUS"


def pack_keys(keys: Sequence[Any]) -> Record:
    """A record of `keys`. Raises TypeError for one that would not come back as it is."""
    types = set(map(type, keys))
    if types == {int} and min(keys) >= -(2**63) and max(keys) < 2**63:
        return Record({"layout": "integers"}, {"data": np.array(keys, np.int64)})
    if types == {str} and (text := "\0".join(keys)).count("\0") == len(keys) - 1:
        layout = "strings"
    else:
        layout, text = "json", json.dumps([_tagged(key) for key in keys], ensure_ascii=False)
    data = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
    return Record({"layout": layout}, {"data": data})


def unpack_keys(record: Record) -> list[Any]:
    """The keys that `pack_keys` was given."""
    layout, data = record.meta["layout"], record.arrays["data"]
    if layout == "integers":
        return list(data.tolist())
    text = str(data.data, "utf-8", "surrogatepass")
    if layout == "strings":
        return text.split("\0")
    return [_untagged(key) for key in json.loads(text)]


def can_pack(value: Any) -> bool:
    """Whether `pack_keys` takes this value."""
    try:
        _tagged(value)
    except (TypeError, RecursionError):
        return False
    return True


def _tagged(value: Any) -> Any:
    """What JSON keeps as it is, or else [tag, contents...]."""
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if kind is bytes:
        return ["bytes", value.hex()]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, *map(_tagged, value)]
    if kind is dict:
        return ["dict", *map(_tagged, value.items())]
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in _NUMPY_KINDS:
        dtype = value.dtype.kind if value.dtype.kind in "US" else value.dtype.str
        return ["numpy", dtype, _tagged(value.tolist())]
    raise TypeError(
        f"Cannot save {value!r}: a model file holds no {kind.__name__} objects. Use strings, "
        "numbers, bytes, or tuples of them."
    )


def _from_numpy(dtype: str, contents: Any) -> Any:
    if dtype not in ("U", "S") and np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"{dtype} is not a type that is saved")
    return np.array(_untagged(contents), dtype)[()]


_BUILDERS: dict[str, Callable[..., Any]] = {
    "bytes": bytes.fromhex,
    "dict": lambda *items: dict(map(_untagged, items)),
    "numpy": _from_numpy,
}


def _untagged(value: Any) -> Any:
    if type(value) is not list:
        return value
    tag, *contents = value
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](map(_untagged, contents))
    return _BUILDERS[tag](*contents)
