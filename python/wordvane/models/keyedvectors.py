"""Vectors looked up by key: what training produces, and what vector files hold."""

import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane import parameters
from wordvane.formats import evaluation_sets, vector_reader, vector_writer
from wordvane.formats.keys import pack_keys, unpack_keys
from wordvane.formats.model_file import Record
from wordvane.formats.streams import PathOrHandle, name_of
from wordvane.formats.vector_reader import ReadOptions
from wordvane.formats.vector_writer import WriteOptions
from wordvane.models.indexer import Int8Indexer
from wordvane.models.saveload import SaveLoad, class_only, plain_attributes
from wordvane.models.vector_queries import Neighbours, VectorQueries
from wordvane.models.vector_table import Key
from wordvane.vectors import evaluation
from wordvane.vectors.columns import object_column, pseudorandom_rows

__all__ = [
    "REAL",
    "Int8Indexer",
    "KeyedVectors",
    "load_word2vec_format",
    "prep_vectors",
    "pseudorandom_weak_vector",
]

REAL = np.float32
prep_vectors = pseudorandom_rows


class _Removed:
    """A name that gensim 4 dropped. Reading or assigning it says what took its place."""

    def __init__(self, replacement: str) -> None:
        self.replacement = replacement

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        if instance is not None:
            self.__set__(instance, None)
        return self

    def __set__(self, instance: object, value: object) -> None:
        raise AttributeError(f"KeyedVectors.{self.name} is from gensim 3. Use {self.replacement}.")


class KeyedVectors(VectorQueries, SaveLoad):
    """A vector for each key, with similarity queries, evaluation, and vector files.

    Attributes:
        vectors: the matrix, with a row for each key.
        index_to_key: the list of keys, in row order.
        key_to_index: the row of each key.
        expandos: per-key attributes by name, such as "count".
        vectors_lockf: how freely training moves each row, from 0 (frozen) to 1.
    """

    vocab = _Removed('key_to_index, index_to_key, and get_vecattr(key, "count")')
    index2word = _Removed("index_to_key")
    index2entity = _Removed("index_to_key")
    syn0 = _Removed("vectors")
    syn0norm = _Removed("get_normed_vectors()")
    vectors_norm = _Removed("get_normed_vectors()")
    word_vec = _Removed("get_vector(key, norm=...)")
    words_closer_than = _Removed("closer_than")
    init_sims = _Removed("unit_normalize_all() for replace=True; otherwise nothing is needed")
    accuracy = _Removed("evaluate_word_analogies")
    add = _Removed("add_vectors")

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def _to_record(self) -> Record:
        keys, used = self.index_to_key, len(self._keyed_rows())
        arrays = {"vectors": self.vectors, "vectors_lockf": np.asarray(self.vectors_lockf)}
        record = Record({"attributes": list(self.expandos)}, arrays)
        for number, column in enumerate(map(np.asarray, self.expandos.values())):
            if column.dtype.kind in "biuf":
                arrays[f"attribute{number}"] = column
            else:
                record.add(f"attribute{number}", pack_keys(column.tolist()))
        record.add("extras", plain_attributes(self, _is_extra))
        return record.add("keys", pack_keys(keys if used == len(keys) else keys[:used]))

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        keys, vectors = unpack_keys(record.part("keys")), record.arrays["vectors"]
        columns = {}
        for number, attr in enumerate(record.meta["attributes"]):
            name = f"attribute{number}"
            if name in record.arrays:
                columns[attr] = record.arrays[name]
            else:
                columns[attr] = object_column(unpack_keys(record.part(name)))
        table = cls._assemble(keys, vectors, columns, record.arrays["vectors_lockf"])
        extras = unpack_keys(record.part("extras"))
        vars(table).update((name, value) for name, value in extras if _is_extra(name))
        return table

    @classmethod
    def _assemble(
        cls, keys: list[Key], vectors: NDArray[Any], columns: dict[str, Any], locks: NDArray[Any]
    ) -> Self:
        """A table from saved parts. Rows past the last key are free, as `count` leaves them."""
        if len(vectors) > max(len(keys), vectors.size):
            raise ValueError("there are rows with neither a key nor values")
        table = cls.from_arrays(keys, vectors[: len(keys)])
        table.index_to_key += [None] * (len(vectors) - len(keys))
        table.vectors, table.expandos, table.vectors_lockf = vectors, columns, locks
        return table

    @classmethod
    def _from_gensim_state(cls, state: dict[str, Any]) -> Self:
        keys = list(state["index_to_key"])
        while len(keys) > len(state["key_to_index"]) and keys[-1] is None:  # rows never filled
            keys.pop()
        columns = {attr: np.asarray(column) for attr, column in state["expandos"].items()}
        locks = np.asarray(state.get("vectors_lockf", np.ones(1, REAL)))
        return cls._assemble(keys, state["vectors"], columns, locks)

    def to_gensim(self) -> Any:
        """A copy as gensim's own KeyedVectors, for libraries that check types. Needs gensim."""
        from gensim.models import KeyedVectors as GensimVectors

        copy = GensimVectors(self.vector_size)
        copy.next_index = len(self._keyed_rows())
        copy.index_to_key, copy.key_to_index = list(self.index_to_key), dict(self.key_to_index)
        copy.vectors, copy.vectors_lockf = np.array(self.vectors), np.array(self.vectors_lockf)
        copy.expandos = {attr: np.array(column) for attr, column in self.expandos.items()}
        return copy

    @class_only
    def load_word2vec_format(
        cls,
        fname: PathOrHandle,
        fvocab: PathOrHandle | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = REAL,
        no_header: bool = False,
    ) -> Self:
        """Loads a word2vec text or `binary` file, a GloVe text file or a fastText .vec file.

        `limit` reads only the first rows. Counts come from `fvocab`, a file of "key count" lines;
        without it they only reflect the order. A missing header is noticed without `no_header`.
        """
        limit = parameters.optional_integer("limit", limit, 0)
        options = ReadOptions(binary, encoding, unicode_errors, limit, datatype, no_header)
        known = None if fvocab is None else vector_reader.read_counts(fvocab, options)
        keys, vectors = vector_reader.read_vectors(fname, options)
        keys, vectors = vector_reader.drop_repeats(keys, vectors, name_of(fname))
        counts = np.arange(len(keys), 0, -1)
        if known is not None:
            if missing := [key for key in keys if key not in known]:
                message = f"fvocab lacks {len(missing):,} of the keys, such as {missing[0]!r}."
                warnings.warn(f"{message} Their count is taken as 1.", stacklevel=2)
            counts = np.array([known.get(key, 1) for key in keys])
        loaded = cls.from_arrays(keys, vectors, counts)
        loaded.add_lifecycle_event("load_word2vec_format", fname=name_of(fname), binary=binary)
        return loaded

    def intersect_word2vec_format(
        self,
        fname: PathOrHandle,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Takes from a vector file the vectors of the keys that are already here.

        Their `vectors_lockf` becomes `lockf`: 0 freezes them in training, and 1 lets them move.
        """
        lockf = parameters.number("lockf", lockf, 0)
        options = ReadOptions(binary, encoding, unicode_errors, datatype=self.vectors.dtype)
        keys, vectors = vector_reader.read_vectors(fname, options, self.key_to_index)
        keys, vectors = vector_reader.drop_repeats(keys, vectors, name_of(fname))
        if vectors.shape[1] != self.vector_size:
            raise ValueError(
                f"{name_of(fname)} has vectors of size {vectors.shape[1]}, but vector_size is "
                f"{self.vector_size}."
            )
        if not keys:
            warnings.warn(f"{name_of(fname)} has none of these keys.", stacklevel=2)
        locks = np.resize(np.asarray(self.vectors_lockf, REAL), len(self))
        locks[self._rows_of(keys)] = lockf
        self.add_vectors(keys, vectors, replace=True)
        self.vectors_lockf = locks
        self.add_lifecycle_event("intersect_word2vec_format", fname=name_of(fname), rows=len(keys))

    def save_word2vec_format(
        self,
        fname: PathOrHandle,
        fvocab: PathOrHandle | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Writes a word2vec text or `binary` file, in descending order of `sort_attr`.

        `fvocab` also gets each key with that attribute. `write_header=False` gives GloVe's layout.
        To put several tables in one file, give the first `total_vec`, the number of rows in all,
        and the others `append=True, write_header=False` and perhaps a `prefix` for their keys.
        """
        order = np.arange(len(self._keyed_rows()))
        vocabulary = None
        if sort_attr in self.expandos:
            values = np.asarray(self.expandos[sort_attr])[order]
            order = order[-1:] - np.argsort(values[::-1], kind="stable")[::-1]  # ties keep order
            vocabulary = None if fvocab is None else (fvocab, values[order].tolist())
        elif fvocab is not None:
            raise ValueError(f"Cannot write fvocab: the keys have no {sort_attr!r} attribute.")
        words = [f"{prefix}{self.index_to_key[row]}" for row in order.tolist()]
        total_vec = parameters.optional_integer("total_vec", total_vec, 0)
        options = WriteOptions(binary, total_vec, write_header, append)
        vector_writer.write_vectors(fname, words, self.vectors, order, options, vocabulary)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """A new KeyedVectors of those `keys` that are present, in their order."""
        present = [key for key in dict.fromkeys(keys) if key in self]
        subset = KeyedVectors.from_arrays(present, self[present], np.arange(len(present), 0, -1))
        if copy_vecattrs:
            rows = self._rows_of(present)
            subset.expandos |= {attr: column[rows] for attr, column in self.expandos.items()}
        return subset

    def evaluate_word_analogies(
        self,
        analogies: PathOrHandle,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str | Callable[..., Neighbours] = "most_similar",
    ) -> tuple[float, list[evaluation.Section]]:
        """The accuracy on a file of "a b c d" questions, and the results of each section.

        Only the first `restrict_vocab` keys take part. A question with an unknown word is skipped,
        or with `dummy4unknown` is wrong. `similarity_function` is "most_similar",
        "most_similar_cosmul", or a function with their arguments.
        """
        vectors = self._keyed_rows()[:restrict_vocab]
        solver = self._analogy_solver(similarity_function, vectors)
        lexicon = evaluation.Lexicon(self.index_to_key[: len(vectors)], case_insensitive)
        sections = evaluation_sets.read_analogies(analogies)
        return evaluation.score_analogies(sections, lexicon, solver, dummy4unknown)

    def _analogy_solver(self, function: Any, vectors: NDArray[Any]) -> evaluation.Solver:
        if function in ("most_similar", "3CosAdd"):
            return partial(evaluation.solve_by_addition, vectors)
        if function in ("most_similar_cosmul", "3CosMul"):
            return partial(evaluation.solve_by_multiplication, vectors)
        if not callable(function):
            raise ValueError(
                'similarity_function must be "most_similar", "most_similar_cosmul" or a '
                f"function, not {function!r}."
            )

        def solve(triples: NDArray[np.int64], count: int) -> Iterator[list[int]]:
            for rows in triples.tolist():
                a, b, c = (self.index_to_key[row] for row in rows)
                found = function(
                    positive=[b, c], negative=[a], topn=count, restrict_vocab=len(vectors)
                )
                yield [row for row in self._rows_of(k for k, _ in found) if row < len(vectors)]

        return solve

    def evaluate_word_pairs(
        self,
        pairs: PathOrHandle,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """How cosines correlate with the scores in a file of "word, word, score" lines.

        Returns SciPy's Pearson and Spearman results, and the percentage of pairs with an unknown
        word. Those pairs are skipped, or with `dummy4unknown` have a cosine of 0.
        """
        vectors = self._keyed_rows()[:restrict_vocab]
        lexicon = evaluation.Lexicon(self.index_to_key[: len(vectors)], case_insensitive)
        scored = evaluation_sets.read_word_pairs(pairs, delimiter, encoding)
        result = evaluation.score_word_pairs(scored, lexicon, vectors, dummy4unknown)
        self.log_evaluate_word_pairs(*result, name_of(pairs))
        return result

    log_accuracy = staticmethod(evaluation.log_accuracy)
    log_evaluate_word_pairs = staticmethod(evaluation.log_word_pairs)


_OWN_ATTRIBUTES = frozenset([*vars(KeyedVectors(1)), *dir(KeyedVectors)])


def _is_extra(name: str) -> bool:
    return name not in _OWN_ATTRIBUTES


load_word2vec_format = KeyedVectors.load_word2vec_format


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[str], int] = hash
) -> NDArray[np.float32]:
    """A small random vector. The same `seed_string` gives the same one, in any process."""
    seed = None
    if seed_string:
        seed = zlib.crc32(seed_string.encode()) if hashfxn is hash else hashfxn(seed_string) % 2**32
    vector: NDArray[np.float32] = pseudorandom_rows((1, size), seed=seed)[0] / 2
    return vector
