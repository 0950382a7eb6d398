"""The storage half of KeyedVectors: looking up and editing rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wordvane import parameters
from wordvane.limits import MAX_VECTOR_SIZE, MAX_WORDS
from wordvane.vectors import search
from wordvane.vectors.columns import Headroom, column_for, pseudorandom_rows

Key = Any
_INTEGERS = (int, np.integer)


class VectorTable:
    """Keys, a matrix with a row for each, and per-key attributes.

    `index_to_key`, `key_to_index`, `vectors` and `expandos` are the whole state. Users and models
    rebind them and write into them, so nothing derived from them is trusted later.
    """

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        vector_size = parameters.integer("vector_size", vector_size, 0, MAX_VECTOR_SIZE)
        count = parameters.integer("count", count, 0, MAX_WORDS)
        self.vectors: NDArray[Any] = np.zeros((count, vector_size), dtype)
        self.index_to_key: list[Key] = [None] * count
        self.key_to_index: dict[Key, int] = {}
        self.expandos: dict[str, NDArray[Any]] = {}
        self.vectors_lockf: NDArray[Any] = np.ones(1, np.float32)
        self.mapfile_path = mapfile_path
        self._reset_scratch()

    def _reset_scratch(self) -> None:
        self._headroom = Headroom()
        self._integer_check: tuple[object, object, bool] = (None, None, False)
        self._edit_count = 0

    def __getstate__(self) -> dict[str, Any]:
        scratch = ("_headroom", "_integer_check", "_edit_count")
        return {name: value for name, value in vars(self).items() if name not in scratch}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._reset_scratch()

    @classmethod
    def from_arrays(
        cls, keys: Iterable[Key], vectors: NDArray[Any], counts: ArrayLike | None = None
    ) -> Self:
        """Wraps distinct keys and a matrix with a row for each. Neither is copied."""
        keys, vectors = _as_list(keys), np.asanyarray(vectors)
        if vectors.ndim != 2 or len(vectors) != len(keys):
            raise ValueError(f"{len(keys)} keys need as many rows, not the shape {vectors.shape}.")
        table = cls(vectors.shape[1])
        table.vectors = vectors
        table._set_keys(keys)
        if counts is not None:
            table.expandos["count"] = np.asarray(counts, np.int64).reshape(len(keys))
        return table

    def _set_keys(self, keys: list[Key]) -> None:
        rows = {key: row for row, key in enumerate(keys)}
        if len(rows) < len(keys):
            repeated = next(key for row, key in enumerate(keys) if rows[key] != row)
            raise ValueError(f"Keys must be distinct, and {repeated!r} is repeated.")
        self.index_to_key, self.key_to_index = keys, rows

    @property
    def vector_size(self) -> int:
        """The length of each vector. It follows `vectors`."""
        return int(self.vectors.shape[1])

    @vector_size.setter
    def vector_size(self, size: int) -> None:
        if not len(self.vectors):
            self.vectors = self.vectors.reshape(0, size)

    @property
    def next_index(self) -> int:
        """The first row without a key. Only the constructor's `count` leaves such rows."""
        used, rows = len(self.key_to_index), len(self.index_to_key)
        return used if used < rows and self.index_to_key[used] is None else rows

    def _keyed_rows(self) -> NDArray[Any]:
        """The rows that have keys, once the matrix is known to fit the keys."""
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.index_to_key):
            raise ValueError(
                f"vectors has the shape {self.vectors.shape}, but there are "
                f"{len(self.index_to_key)} keys. Give it one row for each key."
            )
        return self.vectors[: self.next_index]

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: Key) -> bool:
        return key in self.key_to_index or self._is_row_number(key)

    def has_index_for(self, key: Key) -> bool:
        """The same as `key in self`."""
        return key in self

    def _is_row_number(self, key: Key) -> bool:
        return isinstance(key, _INTEGERS) and 0 <= int(key) < len(self) and not self._has_integers()

    def _has_integers(self) -> bool:
        """Whether any key is an integer. Any change of keys changes a dict's size or last key."""
        keys = self.key_to_index
        mark = (len(keys), next(reversed(keys), None))
        checked_keys, checked_mark, found = self._integer_check
        if checked_keys is not keys or checked_mark != mark:
            found = any(isinstance(key, _INTEGERS) for key in keys)
            self._integer_check = (keys, mark, found)
        return found

    def _is_one_key(self, value: object) -> bool:
        """Tells a key from a collection of keys. A tuple is a key only if it is present."""
        if (kind := type(value)) is str or kind is list:
            return kind is str
        if isinstance(value, tuple | frozenset):
            try:
                return value in self.key_to_index
            except TypeError:  # it holds an array
                return False
        return isinstance(value, str | bytes) or not isinstance(value, Iterable)

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The row of `key`. An integer is itself a row number, unless some key is an integer."""
        row = self.key_to_index.get(key)
        if row is not None:
            return row
        if self._is_row_number(key):
            return int(key)
        if default is None:
            raise KeyError(f"Key {key!r} not present")
        return default

    def _rows_of(self, keys: Iterable[Key]) -> list[int]:
        keys = _as_list(keys)
        try:
            return list(map(self.key_to_index.__getitem__, keys))
        except KeyError:
            return list(map(self.get_index, keys))

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> NDArray[Any]:
        """A read-only view of one key's vector, or a new matrix for a list of keys."""
        if type(key_or_keys) is str or self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return search.take(self.vectors, self._rows_of(key_or_keys))

    def __iter__(self) -> Any:
        # Without this Python would count up through __getitem__ and end in a KeyError.
        raise TypeError("KeyedVectors is not iterable. Loop over .index_to_key or .vectors.")

    def get_vector(self, key: Key, norm: bool = False) -> NDArray[Any]:
        """The vector of `key`, read-only. With `norm`, it is scaled to unit length."""
        row = self.key_to_index.get(key)
        vector: NDArray[Any] = self.vectors[self.get_index(key) if row is None else row]
        if norm:
            vector = search.unit(vector)
        # write=False. Naming it would take as long as the lookup.
        vector.setflags(False)  # type: ignore[call-arg]
        return vector

    @property
    def norms(self) -> NDArray[Any]:
        """The length of every vector, computed on each access so that it is never stale."""
        return search.norms(self.vectors)

    @norms.setter
    def norms(self, _: object) -> None:
        """gensim programs assign None to drop its cached norms."""

    def fill_norms(self, force: bool = False) -> None:
        """Does nothing: gensim programs call it to refresh cached norms, and there are none."""

    def get_normed_vectors(self) -> NDArray[Any]:
        """A copy of `vectors` with every row at unit length. Zero rows stay zero."""
        return search.unit_rows(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scales every vector to unit length. Their lengths are lost."""
        self.vectors = search.unit_rows(self.vectors, out=self._writable(self.vectors))

    def _writable(self, array: NDArray[Any]) -> NDArray[Any]:
        return array if array.flags.writeable else np.array(array)

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """One key's value of an attribute, such as "count"."""
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Sets one key's value of an attribute, which is added or widened to hold it."""
        row = self.get_index(key)
        column = self._column(attr, column_for([val]).dtype, len(self))
        column[row] = val
        self.expandos[attr] = column

    def _column(self, attr: str, dtype: np.dtype[Any], size: int) -> NDArray[Any]:
        """The attribute's array, or a copy that can hold `size` values of that type."""
        column = self.expandos.get(attr, np.zeros(0, dtype))
        if not np.can_cast(dtype, column.dtype):
            column = column.astype(np.promote_types(dtype, column.dtype))
        return self._writable(self._headroom.resized(("expandos", attr), column, size))

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[DTypeLike] | None = None
    ) -> None:
        """Gives these attributes, or all that exist, a value for every key. New ones are zero."""
        attrs = list(self.expandos if attrs is None else attrs)
        types = [self.expandos[attr].dtype for attr in attrs] if types is None else types
        for attr, kind in zip(attrs, types, strict=True):
            dtype = np.dtype(object if kind is str else kind)
            self.expandos[attr] = self._column(attr, dtype, len(self))

    def resize_vectors(self, seed: int = 0) -> None:
        """Fits `vectors` and the attributes to `index_to_key`. New rows are small and random."""
        self.vectors = pseudorandom_rows((len(self), self.vector_size), self.vectors, seed)
        self.allocate_vecattrs()

    def __setitem__(self, keys: Key | Iterable[Key], weights: ArrayLike) -> None:
        """Adds or replaces the vector of one key, or those of a list of keys."""
        self.add_vectors(keys, weights, replace=True)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Adds one vector unless its key is present, and returns the key's row."""
        self.add_vectors([key], np.asarray(vector)[np.newaxis])
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: ArrayLike,
        extras: Mapping[str, Sequence[Any]] | None = None,
        replace: bool = False,
    ) -> None:
        """Adds a row of `weights` for each key. On an error, nothing changes.

        A key that is present keeps its vector unless `replace` is set. `extras` maps attribute
        names to a value for each key.
        """
        keys, weights = self._paired(keys, weights)
        values = {attr: column_for(column) for attr, column in (extras or {}).items()}
        for attr, column in values.items():
            if len(column) != len(keys):
                raise ValueError(f"extras[{attr!r}] has {len(column)} values for {len(keys)} keys.")
        first_new = len(self._keyed_rows())
        new_rows, sources = self._place(keys, first_new, replace)
        size = max(len(self), first_new + len(new_rows))
        parameters.integer("The number of keys", size, 0, MAX_WORDS)

        vectors = self._writable(self._headroom.resized("vectors", self.vectors, size))
        dtypes = {attr: column.dtype for attr, column in (self.expandos | values).items()}
        columns = {attr: self._column(attr, dtype, size) for attr, dtype in dtypes.items()}
        locks = self.vectors_lockf
        if np.size(locks) == len(self) and (len(self) > 1 or np.any(locks != 1)):
            locks = self._headroom.resized("locks", np.asarray(locks), size, fill=1)
        rows = list(sources)
        picks = slice(None) if len(rows) == len(keys) else list(sources.values())
        vectors[rows] = weights[picks]
        for attr, column in values.items():
            columns[attr][rows] = column[picks]
        self.vectors, self.vectors_lockf = vectors, locks
        self.expandos.update(columns)
        self.index_to_key[first_new : first_new + len(new_rows)] = new_rows
        self.key_to_index.update(new_rows)
        self._edit_count += 1

    def _paired(self, keys: Any, weights: ArrayLike) -> tuple[list[Key], NDArray[Any]]:
        """A list of keys, and a matrix of this table's type with a row for each."""
        matrix = np.asarray(weights, self.vectors.dtype)
        if self._is_one_key(keys) or (isinstance(keys, tuple) and keys and matrix.ndim == 1):
            keys = [keys]
        keys = _as_list(keys)
        shape = (len(keys), self.vector_size)
        if matrix.shape != shape and (
            matrix.ndim > 1 or len(keys) > 1 or matrix.size != np.prod(shape)
        ):
            raise ValueError(
                f"{len(keys)} keys need vectors of the shape {shape}, not {matrix.shape}."
            )
        return keys, matrix.reshape(shape)

    def _place(
        self, keys: list[Key], first_new: int, replace: bool
    ) -> tuple[dict[Key, int], dict[int, int]]:
        """The row for each new key, and for each row to write, its position in `keys`."""
        new_rows: dict[Key, int] = {}
        sources: dict[int, int] = {}
        for position, key in enumerate(keys):
            row = self.key_to_index.get(key, new_rows.get(key))
            if row is None:
                row = new_rows[key] = first_new + len(new_rows)
            elif not replace:
                continue
            sources[row] = position
        return new_rows, sources

    def sort_by_descending_frequency(self) -> None:
        """Reorders the keys by their "count", highest first. Ties are reversed, as in gensim."""
        used = len(self._keyed_rows())
        if not used:
            return
        order = np.arange(len(self))
        order[:used] = np.argsort(self.expandos["count"][:used], kind="stable")[::-1]
        vectors = self.vectors[order]
        columns = {attr: column[order] for attr, column in self.expandos.items()}
        keys = [self.index_to_key[row] for row in order[:used].tolist()]
        if np.size(self.vectors_lockf) == len(self):
            self.vectors_lockf = np.asarray(self.vectors_lockf)[order]
        self._set_keys(keys)
        self.index_to_key += [None] * (len(order) - used)
        self.vectors, self.expandos = vectors, columns


def _as_list(keys: Iterable[Key]) -> list[Key]:
    if isinstance(keys, np.ndarray):
        return list(keys.tolist())
    return keys if isinstance(keys, list) else list(keys)
