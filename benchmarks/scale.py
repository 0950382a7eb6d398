"""How time and memory grow, on ten times a corpus and on corpora of extreme shapes.

It writes about 10 times the corpus's size to the temporary folder.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import wordvane
from common import describe_machine, own_peak_mb, print_header, print_row, run_child

MODELS = {"Word2Vec": {"epochs": 1}, "GloVe": {"epochs": 5}}
Case = tuple[str, Path, dict[str, Any]]


def train_here(model: str, corpus: str, settings: dict[str, Any]) -> None:
    """The child process."""
    started = time.perf_counter()
    trained = getattr(wordvane, model)(corpus, workers=2, **MODELS[model], **settings)
    seconds = time.perf_counter() - started
    assert np.isfinite(trained.wv.vectors).all()
    print(json.dumps([trained.corpus_total_words, len(trained.wv), seconds, own_peak_mb()]))


def cases(corpus: Path, path: Path) -> Iterator[Case]:
    text = corpus.read_bytes()
    yield "the corpus", corpus, {}
    with path.open("wb") as file:
        file.writelines([text] * 10)
    yield "ten times, min_count=50", path, {"min_count": 50}
    with path.open("wb") as file:
        file.writelines([text.replace(b"\n", b" ")] * 10)
    yield 'the same as one line, memory="256MB"', path, {"min_count": 50, "memory": "256MB"}
    words = np.resize(np.array(text[:50_000_000].split(), object), 20_000_000)
    words[np.cumsum(np.resize([1, 2, 3], 10_000_000)) - 1] += b"\n"
    path.write_bytes(b" ".join(words))
    yield "sentences of 1 to 3 words", path, {}
    path.write_text("".join(f"w{n} w{n // 2} the\n" for n in range(5_000_000)))
    yield "5 million words, 16 dimensions", path, {"min_count": 1, "vector_size": 16}


def check_huge_matrix() -> None:
    """Trains the last rows of a matrix of over 2^31 elements. Untouched rows take no memory."""
    words, size = 2_200_000, 1000
    model = wordvane.Word2Vec(vector_size=size, min_count=1, sample=0, sg=1, ns_exponent=9)
    counts = np.ones(words, np.int64)
    counts[-20:] = 2**33  # which keeps the noise, and so the memory touched, to these words
    model.wv = wordvane.KeyedVectors.from_arrays(
        range(words), np.zeros((words, size), np.float32), counts
    )
    model.wv.vectors[-20:] = np.random.default_rng(0).normal(0, 0.01, (20, size))
    pairs = np.arange(words - 20, words).reshape(10, 2)
    model.train(np.tile(pairs, (5000, 2)))
    assert all(model.wv.most_similar(int(a), topn=1)[0][0] == b for a, b in pairs[-2:])
    print(f"\nTrained and queried the last rows of {model.wv.vectors.size:,} elements.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    corpus = parser.parse_args().corpus
    print(describe_machine())
    print_header("corpus", "model", "tokens", "vocabulary", "seconds", "peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        for name, path, settings in cases(corpus, Path(scratch, "corpus.txt")):
            for model in MODELS:
                job = json.dumps([model, str(path), settings])
                tokens, words, seconds, peak = json.loads(
                    run_child([sys.executable, __file__, "--child", job]).output
                )
                print_row(name, model, f"{tokens:,}", f"{words:,}", f"{seconds:.1f}", f"{peak:.0f}")
    check_huge_matrix()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        train_here(*json.loads(sys.argv[2]))
    else:
        main()
