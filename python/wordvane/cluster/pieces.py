"""A corpus cut into equal pieces, the same number for each lane, whatever its shards' sizes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wordvane._native.tokens import SENTENCE_START, has_neighbours
from wordvane.cluster.connection import Future
from wordvane.cluster.corpus import ClusterCorpus
from wordvane.cluster.crew import Crew
from wordvane.corpus.encoded import Tokens, own_rows
from wordvane.corpus.vocabulary import no_pairs, require_tokens

_SEARCH_TOKENS = 1 << 14


class Pieces:
    """Pieces hold the model's rows, as `EncodedCorpus.in_rows` numbers them, and may be empty.

    They end where sentences do. Without `whole_sentences`, a very long one is cut instead.
    """

    def __init__(
        self,
        corpus: ClusterCorpus,
        key_to_index: Mapping[Any, int],
        crew: Crew,
        most_tokens: int,
        whole_sentences: bool,
    ) -> None:
        require_tokens(corpus.token_count)
        self._corpus, self._key_to_index, self._crew = corpus, key_to_index, crew
        self._whole_sentences = whole_sentences
        self.per_lane = -(-corpus.token_count // (crew.lanes * most_tokens))
        self._placed: dict[tuple[int, str], Future] = {}  # by number and host

    def place(self) -> list[list[Future]]:
        """Each lane's pieces, on its worker. Only those that are not there already are made."""
        wanted = [(n, self._crew.hosts[n // self.per_lane]) for n in range(self._count)]
        whole = {at: piece for at, piece in self._placed.items() if piece.status == "finished"}
        kept = {at: whole[at] for at in wanted if at in whole}
        self._placed = kept | self._make([at for at in wanted if at not in kept])
        pieces = [self._placed[at] for at in wanted]
        words = len(self._key_to_index)
        checks = [self._crew.submit_to(at[1], _has_pairs, self._placed[at], words) for at in wanted]
        if not any(self._crew.gather(checks)):
            raise no_pairs(self._corpus.token_count, self._corpus.sentence_count)
        self._corpus.release()
        return [pieces[at : at + self.per_lane] for at in range(0, self._count, self.per_lane)]

    def release(self) -> None:
        self._placed.clear()

    @property
    def _count(self) -> int:
        return self._crew.lanes * self.per_lane

    def _make(self, places: list[tuple[int, str]]) -> dict[tuple[int, str], Future]:
        stretches = {at: self._stretches(at[0]) for at in places}
        numbers = sorted({shard for found in stretches.values() for shard, _, _ in found})
        tokens = self._corpus.in_rows(self._crew, numbers, self._key_to_index) if numbers else []
        shards = dict(zip(numbers, tokens, strict=True))
        return {
            (number, host): self._crew.submit_to(
                host, _join, [self._cut(number, shards[shard], *ends) for shard, *ends in found]
            )
            for (number, host), found in stretches.items()
        }

    def _stretches(self, number: int) -> list[tuple[int, int, int]]:
        """A piece, as shards with the first and end token of each."""
        first, end = (self._corpus.token_count * n // self._count for n in (number, number + 1))
        sizes = np.array(self._corpus.shard_sizes)
        starts = np.cumsum(sizes) - sizes
        firsts, ends = np.clip(first - starts, 0, sizes), np.clip(end - starts, 0, sizes)
        return [(int(n), int(firsts[n]), int(ends[n])) for n in np.flatnonzero(firsts < ends)]

    def _cut(self, number: int, tokens: Future | Tokens, first: int, end: int) -> Future:
        arguments = (tokens, first, end, self._whole_sentences)
        if isinstance(tokens, np.ndarray):
            return self._crew.send(number // self.per_lane, stretch(*arguments))
        return self._crew.client.submit(stretch, *arguments, pure=False)


def stretch(tokens: Tokens, first: int, end: int, whole_sentences: bool = False) -> Tokens:
    """tokens[first:end], with each end moved on to the next sentence."""

    def next_sentence(at: int) -> int:
        for start in range(at, len(tokens), _SEARCH_TOKENS):
            found = np.flatnonzero(tokens[start : start + _SEARCH_TOKENS] & SENTENCE_START)
            if len(found):
                return start + int(found[0])
            if not whole_sentences:
                return at
        return len(tokens)

    return tokens[next_sentence(first) : next_sentence(end)]


def _join(stretches: list[Tokens]) -> Tokens:
    return np.concatenate([np.empty(0, np.uint32), *stretches])


def _has_pairs(piece: Tokens, word_count: int) -> bool:
    return has_neighbours(piece, own_rows(word_count))
