"""The query half of KeyedVectors: similarities and nearest neighbours."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane._native import vector_math
from wordvane.models.vector_table import Key, VectorTable
from wordvane.vectors import search

logger = logging.getLogger(__name__)

Neighbours = list[tuple[Key, float]]
_QUERIES_PER_PASS = 1024


class Indexer(Protocol):
    """What `most_similar(indexer=...)` accepts, such as gensim's Annoy and NMSLIB indexers."""

    def most_similar(self, vector: NDArray[Any], num_neighbors: int, /) -> Neighbours: ...


class VectorQueries(VectorTable):
    """Cosine queries over a table. A zero vector has a cosine of 0 with everything."""

    def _checked(self, vector: ArrayLike) -> NDArray[Any]:
        array = np.asarray(vector)
        if array.shape != (self.vector_size,):
            raise ValueError(
                f"A query vector must have the shape ({self.vector_size},), not {array.shape}."
            )
        return array

    def _terms(self, terms: Any) -> list[Any]:
        """A list of keys, vectors and (term, weight) pairs, from such a list or from one term."""
        if terms is None:
            return []
        one_vector = (
            isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind not in "UO"
        )
        return [terms] if one_vector or self._is_one_key(terms) else list(terms)

    def _split_weight(self, term: Any, default: float) -> tuple[Any, float]:
        if isinstance(term, np.ndarray) or self._is_one_key(term):
            return term, default
        if len(term) == 2 and isinstance(term[1], Real):
            return term[0], float(term[1])
        raise KeyError(f"{term!r} is not a key, a NumPy vector or a (key, weight) pair")

    def _term_vector(self, term: Any, rows: set[int]) -> NDArray[Any]:
        """A vector as it is, or a key's at unit length. A key's row is added to `rows`."""
        if isinstance(term, np.ndarray):
            vector = self._checked(term)
        else:
            rows.add(row := self.get_index(term))
            vector = search.unit(self.vectors[row])
        if not vector_math.is_finite(vector):
            which = "A query vector" if vector is term else f"The vector of {term!r}"
            raise ValueError(f"{which} holds NaN or infinity, so it has no neighbours.")
        return vector

    def _query(self, positive: Any, negative: Any = None) -> tuple[NDArray[np.float32], set[int]]:
        """The unit vector that the terms add up to, and the rows of the keys among them."""
        terms = [self._split_weight(term, 1.0) for term in self._terms(positive)]
        terms += [self._split_weight(term, -1.0) for term in self._terms(negative)]
        if not terms:
            raise ValueError("A query needs at least one positive or negative key or vector.")
        rows: set[int] = set()
        term, weight = terms[0]
        if len(terms) == 1 and weight == 1 and not isinstance(term, np.ndarray):
            return self._term_vector(term, rows).astype(np.float32, copy=False), rows
        total = np.zeros(self.vector_size)
        for term, weight in terms:
            if not math.isfinite(weight):
                raise ValueError(f"The weight of {term!r} is {weight}. It must be finite.")
            total += weight * self._term_vector(term, rows)
        return search.unit(total).astype(np.float32), rows

    def _scope(
        self, start: int, end: int | None, candidates: Iterable[Key] | None
    ) -> tuple[NDArray[Any], Sequence[int]]:
        """The vectors to search, and the row number of each."""
        vectors = self._keyed_rows()
        rows = range(len(vectors))[start : end or None]
        if candidates is None:
            return vectors[rows.start : rows.stop], rows
        chosen = [row for row in dict.fromkeys(self._rows_of(_many(candidates))) if row in rows]
        return vectors[chosen], chosen

    def _named(
        self, rows: Iterable[int], scores: NDArray[Any], excluded: set[int], topn: int
    ) -> Neighbours:
        keys = self.index_to_key
        found = zip(rows, scores.tolist(), strict=True)
        return [(keys[row], score) for row, score in found if row not in excluded][:topn]

    def _ranked(
        self, rows: Sequence[int], scores: NDArray[Any], excluded: set[int], topn: int
    ) -> Neighbours:
        best = search.best(scores, int(topn) + len(excluded))
        return self._named([rows[i] for i in best.tolist()], scores[best], excluded, topn)

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
        *,
        candidates: Iterable[Key] | None = None,
    ) -> Any:
        """The `topn` (key, cosine) pairs nearest to the positive terms minus the negative ones.

        A term is a key, a vector or a (term, weight) pair. Keys count at unit length, and are left
        out of the result. `topn=None` returns the cosine of every row searched, as an array.
        `restrict_vocab`, `clip_start` and `clip_end` limit the search to a range of rows, and
        `candidates` to a list of keys. `indexer` speeds up a search that has no such limit.
        """
        if _wants_nothing(topn):
            return []
        query, excluded = self._query(positive, negative)
        start, end = (0, restrict_vocab) if restrict_vocab else (clip_start, clip_end)
        if indexer is not None and topn is not None and not (start or end) and candidates is None:
            if getattr(indexer, "_table", None) is self:  # an Int8Indexer
                return cast(Any, indexer)._nearest(query, excluded, int(topn))
            return indexer.most_similar(query, int(topn))  # gensim leaves the query's keys in
        vectors, rows = self._scope(start, end, candidates)
        scores = search.cosines(vectors, query)
        return scores if topn is None else self._ranked(rows, scores, excluded, topn)

    def most_similar_batch(
        self,
        keys_or_vectors: Iterable[Any],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        candidates: Iterable[Key] | None = None,
    ) -> list[Neighbours]:
        """The result of `most_similar(query)` for each query, many times sooner than a loop.

        A query is a key, a vector, or a list of terms. Working memory does not grow with the
        number of queries.
        """
        queries = list(_many(keys_or_vectors))
        if topn is None:
            raise TypeError("most_similar_batch needs an integer topn, not None.")
        if _wants_nothing(topn):
            return [[] for _ in queries]
        vectors, rows = self._scope(0, restrict_vocab, candidates)
        results = []
        for start in range(0, len(queries), _QUERIES_PER_PASS):
            batch = [self._query(query) for query in queries[start : start + _QUERIES_PER_PASS]]
            count = int(topn) + max(len(excluded) for _, excluded in batch)
            found = search.nearest_many(vectors, np.array([query for query, _ in batch]), count)
            for (_, excluded), (best, scores) in zip(batch, found, strict=True):
                results.append(
                    self._named([rows[i] for i in best.tolist()], scores, excluded, topn)
                )
        return results

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` for one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` for one word."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` for one vector."""
        term = vector if self._is_one_key(vector) else np.asarray(vector)
        return self.similar_by_key(term, topn, restrict_vocab)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """`most_similar` by the multiplicative 3CosMul rule of Levy and Goldberg (2014)."""
        if _wants_nothing(topn):
            return []
        excluded: set[int] = set()
        vectors, rows = self._scope(0, restrict_vocab, None)
        towards, away = (
            [self._term_vector(term, excluded) for term in self._terms(terms)]
            for terms in (positive, negative)
        )
        if not towards:
            raise ValueError("most_similar_cosmul needs at least one positive key or vector.")
        cosines = search.cosines_of_each(vectors, np.array(towards + away))
        scores = search.cosmul(cosines[: len(towards)], cosines[len(towards) :])
        return scores if topn is None else self._ranked(rows, scores, excluded, topn)

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Key:
        """The one of `keys_list` that is nearest to `key1`."""
        keys = list(_many(keys_list))
        if not keys:
            raise ValueError("keys_list is empty, so there is nothing to choose from.")
        return keys[int(np.nanargmin(self.distances(key1, keys)))]

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        """The cosine of two keys' vectors."""
        return search.cosine(self[w1], self[w2])

    def distance(self, w1: Key, w2: Key) -> np.float32:
        """One minus the cosine of two keys' vectors."""
        return np.float32(1) - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Iterable[Key] = ()) -> NDArray[Any]:
        """One minus the cosine of a key or vector with each of `other_words`, or with all keys."""
        term = word_or_vector if self._is_one_key(word_or_vector) else np.asarray(word_or_vector)
        others = list(_many(other_words))
        vectors = self[others] if others else self._keyed_rows()
        return 1 - search.cosines(vectors, self._query([term])[0])

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> NDArray[Any]:
        """The cosine of a vector with each row of a matrix."""
        return search.cosines(np.asarray(vectors_all), search.unit(np.asarray(vector_1)))

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.float32:
        """The cosine of the means of two lists of keys. Missing keys are skipped."""
        if not (len(ws1) and len(ws2)):
            raise ZeroDivisionError("n_similarity needs at least one key in each list.")
        return search.cosine(*(self.get_mean_vector(keys, None, False) for keys in (ws1, ws2)))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The cosine of two keys over the summed cosines of the first one's `topn` neighbours."""
        total = sum(score for _, score in self.similar_by_key(wa, topn))
        if not total:
            raise ValueError(f"{wa!r} has no similar keys to compare {wb!r} with.")
        return float(self.similarity(wa, wb)) / float(total)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are nearer to `key1` than `key2` is."""
        distances, own_row = self.distances(key1), self.get_index(key1)
        nearer = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [self.index_to_key[row] for row in nearer.tolist() if row != own_row]

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[float, Key]]:
        """(score, word) pairs, from the nearest to the words' mean to the farthest."""
        words = list(_many(words))
        known = [word for word in words if word in self]
        if missing := [word for word in words if word not in self]:
            logger.warning("ignoring keys that are not present: %s", missing)
        if not known:
            raise ValueError(f"None of these keys is present: {words}.")
        vectors = search.unit_rows(self[known]) if use_norm else self[known]
        scores = vectors @ search.unit(vectors.mean(axis=0))
        return sorted(zip(scores, known, strict=True), key=lambda pair: -pair[0])

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The word that is farthest from the words' mean."""
        return self.rank_by_centrality(words)[-1][1]

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> NDArray[Any]:
        """The weighted mean of keys' vectors, and of any vectors given among the keys.

        `pre_normalize` scales each key's vector to unit length first, and `post_normalize` scales
        the mean. It is zero if every key is missing.
        """
        keys = list(_many(keys))
        if not keys:
            raise ValueError("get_mean_vector needs at least one key.")
        shares = [1.0] * len(keys) if weights is None else np.asarray(weights, float).tolist()
        if len(shares) != len(keys):
            raise ValueError(f"There are {len(keys)} keys but {len(shares)} weights.")
        total, total_share = self._weighted_sum(keys, shares, pre_normalize, ignore_missing)
        mean = search.unit(total) if post_normalize else total / (total_share or 1)
        return mean.astype(self.vectors.dtype)

    def _weighted_sum(
        self, keys: list[Any], shares: list[float], as_units: bool, ignore_missing: bool
    ) -> tuple[NDArray[Any], float]:
        """The sum over the vectors and the keys that are present, and the size of their shares."""
        rows, row_shares, given, total_share = [], [], [], 0.0
        for key, share in zip(keys, shares, strict=True):
            if type(key) is not str and isinstance(key, np.ndarray):
                given.append(share * self._checked(key))
            elif (row := self.get_index(key, -1 if ignore_missing else None)) >= 0:
                rows.append(row)
                row_shares.append(share)
            else:
                continue
            total_share += abs(share)
        total = sum(given, vector_math.weighted_sum(self.vectors, rows, row_shares, as_units))
        return total, total_share

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """The Word Mover's Distance of two lists of words (Kusner et al. 2015). Needs POT.

        Missing words are skipped. If that leaves a document empty, the distance is infinite.
        """
        try:
            from ot import emd2
        except ImportError as error:
            raise ImportError("wmdistance needs POT: pip install 'wordvane[wmd]'") from error
        from scipy.spatial.distance import cdist

        bags = [Counter(w for w in _many(doc) if w in self) for doc in (document1, document2)]
        if not all(bags):
            logger.warning("a document has no word that is present, so the distance is infinite")
            return math.inf
        points = [search.unit_rows(self[bag]) if norm else self[bag] for bag in bags]
        masses = [np.array(list(bag.values())) / bag.total() for bag in bags]
        return float(emd2(*masses, cdist(*points)))


def _many(keys: Iterable[Key]) -> Iterable[Key]:
    """Refuses a string where keys are expected, since its letters may well be keys."""
    if isinstance(keys, str):
        raise TypeError(f"Expected a list of keys, not the string {keys[:40]!r}. Split it first.")
    return keys


def _wants_nothing(topn: int | None) -> bool:
    if topn is not None and not isinstance(topn, int | np.integer):
        raise TypeError(f"topn must be an integer or None, not {topn!r}.")
    return topn is not None and topn < 1
