"""Times vector files and queries beside gensim, and checks that both give the same results."""

import argparse
import statistics
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import gensim
import numpy as np

from common import describe_machine, print_header, print_row
from wordvane.models.keyedvectors import Int8Indexer, KeyedVectors


def clustered_vectors(rows, dim):
    """Random vectors that, like trained ones, share a direction and fall into topics."""
    rng = np.random.default_rng(0)
    topics = rng.standard_normal((1 + rows // 200, dim), np.float32) + np.float32(0.5)
    vectors = rng.standard_normal((rows, dim), np.float32)
    vectors += topics[rng.integers(len(topics), size=rows)]
    vectors *= 0.1
    return KeyedVectors.from_arrays([f"word{i}" for i in range(rows)], vectors, range(rows, 0, -1))


def timed(action, repeats=1):
    """The median seconds that `action` takes, and its result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def duration(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def report(task, theirs, ours, agreement):
    print_row(task, duration(theirs), duration(ours), f"{theirs / ours:.1f}x", agreement)


def equal_tables(a, b):
    same = a.index_to_key == b.index_to_key and np.array_equal(a.vectors, b.vectors)
    return "equal" if same else "DIFFERENT"


def files(ours, peer):
    """Each library reads the other's file. Only wordvane's saves wait for the disk."""
    for layout, binary in [("text", False), ("binary", True)]:
        with tempfile.TemporaryDirectory() as folder:
            our_file, peer_file = (str(Path(folder, name)) for name in ("ours", "peer"))
            our_save, _ = timed(partial(ours.save_word2vec_format, our_file, binary=binary), 3)
            peer_save, _ = timed(partial(peer.save_word2vec_format, peer_file, binary=binary))
            load = partial(type(peer).load_word2vec_format, our_file, binary=binary)
            peer_load, loaded = timed(load, 3 if binary else 1)
            report(f"{layout}: save", peer_save, our_save, equal_tables(loaded, ours))
            load = partial(KeyedVectors.load_word2vec_format, peer_file, binary=binary)
            our_load, loaded = timed(load, 3)
            report(f"{layout}: load", peer_load, our_load, equal_tables(loaded, peer))


def queries(ours, peer):
    """Single queries go at the speed of memory, which drifts, so the contenders take turns."""
    keys = ours.index_to_key[:: max(1, len(ours) // 1000)][:1000]
    peer.fill_norms()
    build_seconds, index = timed(lambda: Int8Indexer(ours))
    searches = {
        "gensim": peer.most_similar,
        "one query": ours.most_similar,
        f"with the index, built in {duration(build_seconds)}": partial(
            ours.most_similar, indexer=index
        ),
    }
    seconds, found = dict.fromkeys(searches, 0.0), {task: [] for task in searches}
    for first in range(0, len(keys), 100):
        for task, search in searches.items():
            spent, results = timed(partial(list, map(search, keys[first : first + 100])))
            seconds[task] += spent
            found[task] += results
            time.sleep(0.2)  # until the BLAS threads stop spinning
    peer_seconds, expected = seconds.pop("gensim"), found["gensim"]
    for task, spent in seconds.items():
        same = same_keys(found[task], expected)
        report(f"top 10: {task}", peer_seconds / len(keys), spent / len(keys), same)
    spent, results = timed(lambda: ours.most_similar_batch(keys), 3)
    report(f"top 10: {len(keys):,} in a batch", peer_seconds, spent, same_keys(results, expected))


def same_keys(found, expected):
    same = [dict(a).keys() == dict(b).keys() for a, b in zip(found, expected, strict=True)]
    return f"{np.mean(same):.1%} same"


def calls(ours, peer):
    words = ours.index_to_key[:20]
    for task, call in {
        "wv[word]": lambda wv: wv[words[0]],
        "word in wv": lambda wv: words[0] in wv,
        "wv[20 words]": lambda wv: wv[words],
        "get_vector(norm=True)": lambda wv: wv.get_vector(words[0], norm=True),
        "similarity": lambda wv: wv.similarity(words[0], words[1]),
        "get_mean_vector, 2 words": lambda wv: wv.get_mean_vector(words[:2]),
        "get_mean_vector, 20 words": lambda wv: wv.get_mean_vector(words),
        "top 10 of 1,000 rows": lambda wv: wv.most_similar(words[0], restrict_vocab=1000)[0][1],
    }.items():
        same = np.allclose(call(peer), call(ours), atol=1e-6)
        seconds = [min(timeit.repeat(partial(call, wv), number=500)) / 500 for wv in (peer, ours)]
        report(task, *seconds, "equal" if same else "DIFFERENT")


def main():
    parts = {part.__name__: part for part in (files, queries, calls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    arguments = parser.parse_args()
    ours = clustered_vectors(arguments.rows, arguments.dim)
    peer = ours.to_gensim()
    size = f"{len(ours):,} x {ours.vector_size}"
    print(describe_machine())
    print_header(size, f"gensim {gensim.__version__}", "wordvane", "ratio", "results")
    for name in arguments.only:
        parts[name](ours, peer)


if __name__ == "__main__":
    main()
