"""Vectors looked up by key: what training produces, and what vector files hold."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.formats import evaluation_sets
from wordvane.formats.keys import pack_keys, unpack_keys
from wordvane.formats.model_file import Record
from wordvane.formats.streams import PathOrHandle, name_of
from wordvane.models.saveload import SaveLoad
from wordvane.models.vector_queries import Neighbours, VectorQueries
from wordvane.models.vector_table import Key
from wordvane.vectors import evaluation
from wordvane.vectors.columns import column_for, pseudorandom_rows

REAL = np.float32
prep_vectors = pseudorandom_rows


class KeyedVectors(VectorQueries, SaveLoad):
    """A vector for each key, with similarity queries, evaluation, and vector files.

    Attributes:
        vectors: the matrix, with a row for each key.
        index_to_key: the list of keys, in row order.
        key_to_index: the row of each key.
        expandos: per-key attributes by name, such as "count".
        vectors_lockf: how freely training moves each row, from 0 (frozen) to 1.
    """

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def _to_record(self) -> Record:
        used = len(self._keyed_rows())
        arrays = {"vectors": self.vectors, "vectors_lockf": np.asarray(self.vectors_lockf)}
        record = Record({"attributes": list(self.expandos)}, arrays)
        for number, column in enumerate(map(np.asarray, self.expandos.values())):
            if column.dtype.kind in "biuf":
                arrays[f"attribute{number}"] = column
            else:
                record.add(f"attribute{number}", pack_keys(column.tolist()))
        return record.add("keys", pack_keys(self.index_to_key[:used]))

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        keys, vectors = unpack_keys(record.part("keys")), record.arrays["vectors"]
        columns = {}
        for number, attr in enumerate(record.meta["attributes"]):
            name = f"attribute{number}"
            if name in record.arrays:
                columns[attr] = record.arrays[name]
            else:
                columns[attr] = column_for(unpack_keys(record.part(name))).astype(object)
        return cls._assemble(keys, vectors, columns, record.arrays["vectors_lockf"])

    @classmethod
    def _assemble(
        cls, keys: list[Key], vectors: NDArray[Any], columns: dict[str, Any], locks: NDArray[Any]
    ) -> Self:
        """A table from saved parts. Rows past the last key are free, as `count` leaves them."""
        table = cls.from_arrays(keys, vectors[: len(keys)])
        table.index_to_key += [None] * (len(vectors) - len(keys))
        table.vectors, table.expandos, table.vectors_lockf = vectors, columns, locks
        return table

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


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[str], int] = hash
) -> NDArray[np.float32]:
    """A small random vector. The same `seed_string` gives the same one, in any process."""
    seed = None
    if seed_string:
        seed = zlib.crc32(seed_string.encode()) if hashfxn is hash else hashfxn(seed_string) % 2**32
    vector: NDArray[np.float32] = pseudorandom_rows((1, size), seed=seed)[0] / 2
    return vector
