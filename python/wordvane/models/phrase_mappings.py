"""What users see as `Phrases.vocab` and `FrozenPhrases.phrasegrams`."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, MutableMapping, ValuesView
from functools import wraps
from itertools import islice
from operator import itemgetter
from typing import Any, Self

import numpy as np

from wordvane import parameters
from wordvane._native.phrases import Table
from wordvane.formats.model_file import Record

_ARRAYS = ("text", "lengths", "counts")


class PhraseCounts(MutableMapping[str, int]):
    """The counts of words and candidate phrases, in order of first appearance.

    It reads and edits the native table in place. `copy()` gives a plain dict.
    """

    def __init__(self, table: Table | None = None) -> None:
        self.table = Table() if table is None else table

    @classmethod
    def of(cls, name: str, counts: Mapping[str, int]) -> Self:
        """`counts` itself if it is of this class, or else a copy."""
        if isinstance(counts, cls):
            return counts
        copy = cls()
        if isinstance(counts, dict) and set(map(type, counts.values())) == {int}:
            copy.table.put_all(list(counts), np.fromiter(counts.values(), np.int64, len(counts)))
        else:
            copy.update(counts)
        return copy

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[str]:
        return map(itemgetter(0), self.table.items())

    def __getitem__(self, key: str) -> int:
        count: int | None = self.table.get(key)
        if count is None:
            raise KeyError(key)
        return count

    def __setitem__(self, key: str, count: int) -> None:
        whole = count if type(count) is int else parameters.integer("A count", count, 0)
        self.table.put(key, whole)

    def __delitem__(self, key: str) -> None:
        self.table.remove(key)

    def __contains__(self, key: object) -> bool:
        return self.table.get(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        return self.table.get(key, default)

    def items(self) -> ItemsView[str, int]:
        return _Items(self)

    def values(self) -> ValuesView[int]:
        return _Values(self)

    def clear(self) -> None:
        self.table.prune(2**63 - 1)

    def copy(self) -> dict[str, int]:
        return dict(self.table.items())

    def __repr__(self) -> str:
        return f"<{len(self):,} counts, starting {dict(islice(self.items(), 5))}>"

    def to_record(self) -> Record:
        return Record({}, dict(zip(_ARRAYS, self.table.to_arrays(), strict=True)))

    @classmethod
    def from_record(cls, record: Record) -> Self:
        counts = cls()
        counts.table.add_arrays(*(record.arrays[name] for name in _ARRAYS))
        return counts

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_record, (self.to_record(),)


class _Items(ItemsView[str, int]):
    _mapping: PhraseCounts

    def __iter__(self) -> Iterator[tuple[str, int]]:
        return self._mapping.table.items()


class _Values(ValuesView[int]):
    _mapping: PhraseCounts

    def __iter__(self) -> Iterator[int]:
        return map(itemgetter(1), self._mapping.table.items())


def _counted(edit: Callable[..., Any]) -> Any:
    @wraps(edit)
    def counted_edit(self: "PhraseScores", /, *args: Any, **kwargs: Any) -> Any:
        try:
            return edit(self, *args, **kwargs)
        finally:
            self.edit_count += 1

    return counted_edit


class PhraseScores(dict[str, float]):
    """A dict that counts its edits, so that a native copy of its keys is never stale."""

    edit_count = 0

    __setitem__ = _counted(dict.__setitem__)
    __delitem__ = _counted(dict.__delitem__)
    __ior__ = _counted(dict.__ior__)
    clear = _counted(dict.clear)
    pop = _counted(dict.pop)
    popitem = _counted(dict.popitem)
    setdefault = _counted(dict.setdefault)
    update = _counted(dict.update)

    @classmethod
    def of(cls, name: str, scores: Mapping[str, float]) -> Self:
        """`scores` itself if it is of this class, or else a copy."""
        return scores if isinstance(scores, cls) else cls(scores)
