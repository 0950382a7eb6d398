"""Tables of words and their counts, and a shelf that holds such tables out of memory."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.spool import Spool
from wordvane.formats.keys import pack_keys, unpack_keys
from wordvane.formats.model_file import Record
from wordvane.formats.pages import release_pages

Indices = NDArray[np.int64]

PAGE_WORDS = 1 << 16


@dataclass(frozen=True)
class WordCounts:
    """Counts in order of first appearance. Keys are made only for the words asked about."""

    counts: NDArray[np.int64]
    keys_at: Callable[[Indices], list[Any]]
    left_out: int = 0  # distinct words that were counted, and were too rare to list
    find: Callable[[list[Any]], NDArray[np.int32] | None] | None = None  # see `Lexicon.find`

    @classmethod
    def of_lists(cls, keys: list[Any], counts: NDArray[np.int64], left_out: int = 0) -> Self:
        return cls(counts, lambda indices: [keys[i] for i in indices.tolist()], left_out)

    @classmethod
    def of_mapping(cls, frequencies: Mapping[Any, int]) -> Self:
        keys = list(frequencies)
        values = np.array([frequencies[key] for key in keys])
        if keys and not (values.dtype.kind in "iuf" and np.all((values >= 0) & (values < 2**63))):
            raise ValueError("Every word's count must be a number from 0 to 2**63.")
        counts = np.ceil(values) if values.dtype.kind == "f" else values
        return cls.of_lists(keys, counts.astype(np.int64))

    @property
    def distinct(self) -> int:
        return len(self.counts) + self.left_out

    def keys(self) -> list[Any]:
        return self.keys_at(np.arange(len(self.counts)))

    def as_dict(self) -> dict[Any, int]:
        return dict(zip(self.keys(), self.counts.tolist(), strict=True))

    def pages(self) -> Iterator[tuple[list[Any], NDArray[np.int64]]]:
        """The keys and counts, in bounded memory."""
        for first in range(0, len(self.counts), PAGE_WORDS):
            counts = self.counts[first : first + PAGE_WORDS]
            yield self.keys_at(np.arange(first, first + len(counts))), counts
            release_pages(counts)

    def rows_in(self, key_to_index: Mapping[Any, int]) -> NDArray[np.int32]:
        """For each word, its value in the mapping, or -1."""
        is_quicker = len(key_to_index) < len(self.counts)
        if self.find and is_quicker and (places := self.find(list(key_to_index))) is not None:
            found = np.full(len(self.counts) + 1, -1, np.int32)  # the last is for those not here
            found[places] = np.fromiter(key_to_index.values(), np.int32)
            return found[:-1]
        rows = (map(key_to_index.get, keys, repeat(-1)) for keys, _ in self.pages())
        return np.concatenate([np.empty(0, np.int32), *(np.fromiter(r, np.int32) for r in rows)])


class Page(NamedTuple):
    first_word: int
    first_byte: int
    end_byte: int
    layout: str | list[Any]  # as `pack_keys` has it; or the keys, if it cannot take them


@dataclass(frozen=True)
class Shelf:
    """Tables one after another, as two flat arrays that may be mapped."""

    counts: NDArray[np.int64]
    packed_keys: NDArray[np.uint8]
    pages: list[Page]

    def table(self, first: int, end: int) -> WordCounts:
        return WordCounts(self.counts[first:end], lambda indices: self._keys_at(first + indices))

    @cached_property
    def _first_words(self) -> Indices:
        return np.array([page.first_word for page in self.pages], np.int64)

    def _keys_at(self, places: Indices) -> list[Any]:
        firsts = self._first_words
        numbers = np.searchsorted(firsts, places, "right") - 1
        if len(places) and numbers[0] == numbers[-1] and (np.diff(places) == 1).all():
            start = places[0] - firsts[numbers[0]]  # as on a pass, which is most of the work
            return self._unpack(self.pages[numbers[0]])[start : start + len(places)]
        keys, order = np.empty(len(places), object), np.argsort(numbers, kind="stable")
        for group in filter(len, np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)):
            page = self.pages[numbers[group[0]]]
            keys[group] = np.fromiter(self._unpack(page), object)[places[group] - page.first_word]
        return list(keys.tolist())

    def _unpack(self, page: Page) -> list[Any]:
        if isinstance(page.layout, list):
            return page.layout
        stored = self.packed_keys[page.first_byte : page.end_byte]
        data: NDArray[Any] = stored.copy()
        release_pages(stored)
        data = data.view("<i8") if page.layout == "integers" else data
        return unpack_keys(Record({"layout": page.layout}, {"data": data}))


class ShelfBuilder(ExitStack):
    """Past `memory` bytes, tables go to temporary files in `folder`."""

    def __init__(self, memory: int, folder: str | None = None) -> None:
        super().__init__()
        self._counts = self.enter_context(Spool(np.int64, memory // 2, folder))
        self._keys = self.enter_context(Spool(np.uint8, memory // 2, folder))
        self._pages: list[Page] = []

    def put(self, words: WordCounts) -> tuple[int, int]:
        """Returns the arguments of `Shelf.table`."""
        first = len(self._counts)
        for keys, counts in words.pages():
            first_byte = len(self._keys)
            layout = self._pack(keys)
            self._pages.append(Page(len(self._counts), first_byte, len(self._keys), layout))
            self._counts.append(counts)
        return first, len(self._counts)

    def _pack(self, keys: list[Any]) -> str | list[Any]:
        try:
            packed = pack_keys(keys)
        except TypeError:
            return keys
        self._keys.append(packed.arrays["data"].view(np.uint8))
        return str(packed.meta["layout"])

    def finish(self) -> Shelf:
        return Shelf(self._counts.finish(), self._keys.finish(), self._pages)
