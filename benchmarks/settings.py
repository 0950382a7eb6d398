"""Word2Vec beside gensim with one thing changed at a time, on short runs of one epoch.

Quality is the share of each frequent word's ten nearest neighbours that it also has in a longer
gensim run with the defaults, since so little text answers no analogies.
"""

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import gensim
import numpy as np

import wordvane
from common import describe_machine, print_header, print_row

SETTINGS: list[dict[str, Any]] = [
    {},
    {"compute_loss": True},
    {"hs": 1, "negative": 0},
    *({"vector_size": size} for size in (25, 50, 128, 300)),
    *({"window": window} for window in (2, 10)),
    *({"negative": negative} for negative in (1, 15)),
    *({"sample": sample} for sample in (0, 1e-5)),
    *({"workers": workers} for workers in (1, 3, 16)),
    {"max_final_vocab": 100},
]
Sentences = list[list[str]]


class Custom:
    def __init__(self, sentences: Sentences) -> None:
        self.sentences = sentences

    def __iter__(self) -> Iterator[list[str]]:
        yield from self.sentences


def first_sentences(corpus: Path, tokens: int) -> Iterator[list[str]]:
    for sentence in wordvane.models.word2vec.LineSentence(corpus):
        yield sentence
        if (tokens := tokens - len(sentence)) <= 0:
            return


def neighbours(model: Any) -> dict[str, set[str]]:
    wv = wordvane.KeyedVectors.from_arrays(model.wv.index_to_key[:3000], model.wv.vectors[:3000])
    words = wv.index_to_key[:500]
    found = wv.most_similar_batch(words)
    return {word: {key for key, _ in near} for word, near in zip(words, found, strict=True)}


def compare(
    name: str, corpus: Callable[[Any], Any], reference: dict[str, set[str]], **settings: Any
) -> None:
    cells = []
    for sg in (1, 0):
        seconds, shares = [], []
        for library in (gensim, wordvane):
            started = time.perf_counter()
            model = library.models.Word2Vec(
                corpus(library), sg=sg, **({"epochs": 1, "workers": 2} | settings)
            )
            seconds.append(time.perf_counter() - started)
            shared = [
                len(near & reference.get(word, set())) for word, near in neighbours(model).items()
            ]
            shares.append(f"{10 * np.mean(shared):.0f}")
        cells += [f"{seconds[0] / seconds[1]:.1f}x", " / ".join(shares)]
    print_row(name, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("--tokens", type=int, default=1_200_000)
    arguments = parser.parse_args()
    sentences = list(first_sentences(arguments.corpus, arguments.tokens))
    reference = neighbours(gensim.models.Word2Vec(sentences, workers=2, epochs=10, seed=9))
    print(describe_machine())
    print_header("change", "skip-gram", "quality: gensim / wordvane", "CBOW", "quality")
    for settings in SETTINGS:
        name = ", ".join(f"{key}={value}" for key, value in settings.items()) or "none"
        compare(name, lambda library: sentences, reference, **settings)
    few, words = sentences[: len(sentences) // 10], list(chain.from_iterable(sentences))
    triples = [words[i : i + 3] for i in range(0, len(words), 3)]
    compare("window=500, a tenth of the text", lambda library: few, reference, window=500)
    compare("three-word sentences", lambda library: triples, reference)
    compare("a custom iterable", lambda library: Custom(sentences), reference)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "corpus.txt.gz")
        path.write_bytes(gzip.compress("\n".join(map(" ".join, sentences)).encode(), 1))
        compare("gzip", lambda library: library.models.word2vec.LineSentence(str(path)), reference)


if __name__ == "__main__":
    main()
