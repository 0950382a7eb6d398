"""Lookups, searches and evaluation. Tables are 200,000 x 300 unless they are trained."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from common import gensim_data
from rows.contest import Contest, close, same
from rows.data import Data
from wordvane import Int8Indexer

WORDS = [f"word{i}" for i in range(20)]
WORD, OTHER = PAIR = WORDS[:2]

CALLS: dict[str, Callable[[Any], Any]] = {
    "wv[word]": lambda wv: wv[WORD],
    "word in wv": lambda wv: WORD in wv,
    "wv[20 words]": lambda wv: wv[WORDS],
    "get_vector(norm=True)": lambda wv: wv.get_vector(WORD, norm=True),
    "similarity": lambda wv: wv.similarity(WORD, OTHER),
    "n_similarity of 20 and 2 words": lambda wv: wv.n_similarity(WORDS, PAIR),
    "get_mean_vector of 2 words": lambda wv: wv.get_mean_vector(PAIR),
    "get_mean_vector of 20 words": lambda wv: wv.get_mean_vector(WORDS),
    "distances to 20 words": lambda wv: wv.distances(WORD, WORDS),
    "doesnt_match of 20 words": lambda wv: wv.get_index(wv.doesnt_match(WORDS)),
}
SEARCHES: dict[str, Callable[[Any], Any]] = {
    "most_similar among 1,000 rows": lambda wv: wv.most_similar(WORD, restrict_vocab=1000),
    "most_similar among 20,000 rows": lambda wv: wv.most_similar(WORD, restrict_vocab=20_000),
    "most_similar": lambda wv: wv.most_similar(WORD),
    "most_similar_cosmul": lambda wv: wv.most_similar_cosmul(PAIR, WORDS[2:3]),
}

same_keys = same(lambda neighbours: dict(neighbours).keys())
let_blas_threads_sleep = partial(time.sleep, 0.15)


def call(data: Data, work: Callable[[Any], Any]) -> Contest:
    return Contest.of(work, data.large_tables, close())


def search(data: Data, work: Callable[[Any], Any]) -> Contest:
    return Contest.of(work, data.large_tables, same_keys, settle=let_blas_threads_sleep)


def indexed_search(data: Data) -> Contest:
    peer, ours = data.large_tables
    with_index = partial(ours.most_similar, WORD, indexer=Int8Indexer(ours))
    exact = partial(peer.most_similar, WORD)
    return Contest(exact, with_index, same_keys, settle=let_blas_threads_sleep)


def batch_search(data: Data) -> Contest:
    peer, ours = data.large_tables
    words = ours.index_to_key[:500]
    return Contest(
        lambda: [peer.most_similar(word) for word in words],
        lambda: ours.most_similar_batch(words),
        same(lambda results: [dict(neighbours).keys() for neighbours in results]),
        settle=let_blas_threads_sleep,
    )


def prediction(data: Data) -> Contest:
    context = data.english.commonest[50:54]
    return Contest.of(
        lambda model: model.predict_output_word(context),
        data.large_models,
        same_keys,
        settle=let_blas_threads_sleep,
    )


def analogies(data: Data) -> Contest:
    path = str(gensim_data("questions-words.txt"))
    return Contest.of(
        lambda wv: wv.evaluate_word_analogies(path)[0],
        data.trained_tables,
        close(),
        settle=let_blas_threads_sleep,
    )


def word_pairs(data: Data) -> Contest:
    path = str(gensim_data("simlex999.txt"))
    return Contest.of(lambda wv: wv.evaluate_word_pairs(path)[0][0], data.trained_tables, close())


ROWS = {
    **{name: partial(call, work=work) for name, work in CALLS.items()},
    **{name: partial(search, work=work) for name, work in SEARCHES.items()},
    "most_similar with an Int8Indexer": indexed_search,
    "most_similar for a batch of 500": batch_search,
    "predict_output_word among a million words": prediction,
    "evaluate_word_analogies": analogies,
    "evaluate_word_pairs": word_pairs,
}
