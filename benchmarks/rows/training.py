"""Training, with one setting or one kind of data changed at a time."""

import gzip
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gensim
import numpy as np

import wordvane
from common import quality, run_child
from glove import run_stanford
from graphs import SETTINGS as WALK_SETTINGS
from graphs import node_accuracy, random_walks
from rows.contest import LIBRARIES, Contest, Judge, scores
from rows.data import SHORT_RUN, TOKENS, Data, Text, first_tokens, in_groups

MODELS = {"skip-gram": 1, "CBOW": 0}
CHANGES: list[dict[str, Any]] = [
    {"compute_loss": True},
    {"hs": 1, "negative": 0},
    {"hs": 1, "negative": 0, "compute_loss": True},
    *({"vector_size": size} for size in (25, 50, 128, 300)),
    *({"window": window} for window in (2, 10)),
    *({"negative": negative} for negative in (1, 15, 25)),
    *({"sample": sample} for sample in (0, 1e-5)),
    *({"workers": workers} for workers in (1, 3, 16)),
]
GLOVE_CHANGES = [{}, {"vector_size": 25}, {"vector_size": 300}, {"window": 2}, {"workers": 1}]


def training(corpus: Callable[[Any], Any], judge: Judge, **settings: Any) -> Contest:
    """`corpus` gives a library its sentences, or the path of a plain file."""

    def train(library: Any) -> Any:
        source = corpus(library)
        given = {"corpus_file" if isinstance(source, str) else "sentences": source}
        return library.models.Word2Vec(**given, **(SHORT_RUN | settings)).wv

    return Contest.of(train, LIBRARIES, judge)


def on_text(text: Text, **settings: Any) -> Contest:
    return training(lambda library: text.sentences, scores(text.agreement), **settings)


def on_english(data: Data, corpus: Callable[[Any], Any], **settings: Any) -> Contest:
    return training(corpus, scores(data.english.agreement), **settings)


def lists(data: Data, **settings: Any) -> Contest:
    return on_text(data.english, **settings)


def wide_window(data: Data, sg: int) -> Contest:
    return on_text(data.prefix(TOKENS // 10 if sg else TOKENS // 2), sg=sg, window=500)


def tiny_corpus(data: Data, sg: int) -> Contest:
    return on_text(data.prefix(50_000), sg=sg, epochs=5)


def tiny_vocabulary(data: Data, sg: int) -> Contest:
    words = set(data.english.commonest[:100])
    sentences = ([word for word in sentence if word in words] for sentence in data.corpus())
    return on_text(Text(list(first_tokens(sentences, data.size(TOKENS)))), sg=sg)


def huge_vocabulary(data: Data, sg: int) -> Contest:
    sentences = data.with_rare_words(2_000_000)
    return on_english(data, lambda library: sentences, sg=sg, min_count=1)


def short_sentences(data: Data, sg: int) -> Contest:
    sentences = in_groups(data.english.tokens, 3)
    return on_english(data, lambda library: sentences, sg=sg)


def walks(data: Data, sg: int) -> Contest:
    edges, labels = (
        np.loadtxt(data.given("graph") / name, np.int64) for name in ("edges.txt", "labels.txt")
    )
    sentences = random_walks(edges, data.size(6)).astype(str).tolist()
    judge = scores(partial(node_accuracy, labels=labels), " (nodes)")
    return training(lambda library: sentences, judge, sg=sg, **WALK_SETTINGS)


def russian(data: Data, sg: int) -> Contest:
    sentences = [wordvane.utils.simple_preprocess(line) for line in data.lines("russian")]
    return on_text(Text(sentences), sg=sg, epochs=3)


class Lines:
    """The corpus class that most programs write."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __iter__(self) -> Iterator[list[str]]:
        with open(self.path, encoding="utf-8") as file:
            for line in file:
                yield line.split()


def plain_file(data: Data, sg: int) -> Contest:
    path = data.english_file
    return on_english(data, lambda library: path, sg=sg)


def custom_iterable(data: Data, sg: int) -> Contest:
    lines = Lines(data.english_file)
    contest = on_english(data, lambda library: lines, sg=sg)
    return replace(contest, bare=lambda: deque(lines, 0))


def generator(data: Data, sg: int) -> Contest:
    """gensim refuses a generator, so it gets a list made from one."""
    lines = Lines(data.english_file)
    contest = on_english(data, lambda lib: list(lines) if lib is gensim else iter(lines), sg=sg)
    return replace(contest, bare=lambda: deque(lines, 0))


def gzip_file(data: Data, sg: int) -> Contest:
    path = data.write("english.txt.gz", data.english.sentences)
    contest = on_english(data, lambda library: library.models.word2vec.LineSentence(path), sg=sg)
    return replace(contest, bare=lambda: gzip.decompress(Path(path).read_bytes()))


def integer_array(data: Data, sg: int) -> Contest:
    """gensim is quicker on lists of Python's integers, even with the time to make them.

    Ids go by frequency, since its noise table mistakes row numbers for integer keys.
    """
    tokens = data.english.tokens
    ranks = {word: rank for rank, (word, _) in enumerate(Counter(tokens).most_common())}
    ids = np.array([ranks[word] for word in tokens])
    array = ids[: len(ids) // 100 * 100].reshape(-1, 100)
    judge = scores(Text(array.tolist()).agreement)
    return training(lambda library: array.tolist() if library is gensim else array, judge, sg=sg)


def phrased(data: Data, sg: int) -> Contest:
    models = dict(zip(LIBRARIES, data.frozen_phrases, strict=True))
    return on_english(data, lambda library: models[library][data.english.sentences], sg=sg)


def command_line(data: Data, sg: int) -> Contest:
    """Whole processes, from a text file to a binary vector file."""
    corpus = data.english_file

    def run(name: str, command: str) -> Path:
        output = data.folder / name
        words = [word.format(corpus=corpus, output=output) for word in command.split()]
        run_child([sys.executable, "-m", *words], stderr=subprocess.DEVNULL)
        return output

    theirs = "gensim.scripts.word2vec_standalone -train {corpus} -output {output} -binary 1"
    theirs += f" -iter 1 -threads 2 -alpha 0.025 -cbow {1 - sg}"
    ours = "wordvane train {corpus} -o {output} --epochs 1 --workers 2"
    ours += f" --model {'skipgram' if sg else 'cbow'}"
    load = partial(wordvane.KeyedVectors.load_word2vec_format, binary=True)
    judge = scores(lambda path: data.english.agreement(load(path)))
    return Contest(partial(run, "peer.bin", theirs), partial(run, "ours.bin", ours), judge)


def whole_corpus(data: Data, copies: int) -> Contest:
    """`min_count` grows with the copies, so the vocabulary is the corpus's own."""
    text = data.arguments.corpus.read_bytes()
    text = text[: text.rfind(b"\n", 0, data.size(len(text))) + 1]
    path = data.folder / "whole.txt"
    with path.open("wb") as file:
        file.writelines([text] * copies)

    def analogy(wv: Any) -> float:
        return quality(wordvane.KeyedVectors.from_arrays(wv.index_to_key, wv.vectors)).analogy

    return training(lambda library: str(path), scores(analogy, " (analogy)"), min_count=5 * copies)


def glove(data: Data, **changes: Any) -> Contest:
    """From a text file to a text file. Both always compute their loss."""
    build, corpus = data.given("stanford"), Path(data.english_file)
    settings = {"epochs": 5, "workers": 2} | changes

    def ours() -> Path:
        wordvane.GloVe(corpus_file=corpus, **settings).save_stanford_format(data.folder / "ours")
        return data.folder / "ours"

    load = wordvane.KeyedVectors.load_word2vec_format
    judge = scores(lambda path: data.english.agreement(load(path)))
    return Contest(
        lambda: run_stanford(build, corpus, data.folder, **settings).vectors, ours, judge
    )


def spelled(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items()) or "defaults"


CASES = {
    "defaults, from lists": lists,
    **{spelled(changes): partial(lists, **changes) for changes in CHANGES},
    "window=500, on less text": wide_window,
    "50,000 tokens, 5 epochs": tiny_corpus,
    "a vocabulary of 100 words": tiny_vocabulary,
    "a vocabulary of 2 million words": huge_vocabulary,
    "three-word sentences": short_sentences,
    "random walks": walks,
    "Russian, 3 epochs": russian,
    "a plain file": plain_file,
    "a generator": generator,
    "a custom iterable": custom_iterable,
    "gzip": gzip_file,
    "an integer array": integer_array,
    "phrases[corpus]": phrased,
    "the command line": command_line,
}
ROWS = {
    **{
        f"{model}: {name}": partial(case, sg=sg)
        for model, sg in MODELS.items()
        for name, case in CASES.items()
    },
    "CBOW: the whole corpus": partial(whole_corpus, copies=1),
    "CBOW: ten times the corpus": partial(whole_corpus, copies=10),
    **{f"GloVe, 5 epochs: {spelled(c)}": partial(glove, **c) for c in GLOVE_CHANGES},
}
