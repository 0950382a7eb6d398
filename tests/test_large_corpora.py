"""Encoded corpus files, and corpora whose tokens or words outgrow the budget of memory."""

import gzip
import pickle
import subprocess
import sys
from collections import Counter
from itertools import chain
from pathlib import Path

import gensim
import numpy as np
import pytest

import wordvane
from wordvane import Corpus, EmptyCorpusError, ModelFileError, Phrases, Word2Vec, cli
from wordvane.corpus import builder, encoding, text, totals, word_counts
from wordvane.corpus.encoded import ReadOptions
from wordvane.corpus.encoding import choose_corpus, encode
from wordvane.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

MODELS = [Word2Vec, wordvane.GloVe, wordvane.SoftmaxSkipGram, wordvane.PMI]
SMALL = {"vector_size": 8, "epochs": 1, "workers": 2}
TIGHT = 40_000


@pytest.fixture(scope="module")
def sentences():
    """About 1,500 words, most of them seen once."""
    random = np.random.default_rng(0)
    return [[f"w{n}" for n in random.zipf(1.3, random.integers(1, 25))] for _ in range(700)]


@pytest.fixture
def text_file(sentences, tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(map(" ".join, sentences)))
    return tmp_path / "corpus.txt"


@pytest.fixture
def small_tables(monkeypatch):
    """With `memory=TIGHT`, the sentences then make many segments, pages and parts."""
    monkeypatch.setattr(builder, "MIN_TABLE_MEMORY", 0)
    monkeypatch.setattr(builder, "_MEMORY_PER_READER", 1)
    monkeypatch.setattr(totals, "_MIN_PART_WORDS", 1)
    monkeypatch.setattr(word_counts, "PAGE_WORDS", 50)
    monkeypatch.setattr(encoding, "CHUNK_TOKENS", 100)
    monkeypatch.setattr(text, "BLOCK_SIZE", 333)


def vocabulary(model):
    return [(key, model.wv.get_vecattr(key, "count")) for key in model.wv.index_to_key]


def assert_same(one, other):
    assert vocabulary(one) == vocabulary(other)
    assert np.array_equal(one.wv.vectors, other.wv.vectors)
    assert one.corpus_count == other.corpus_count
    assert one.corpus_total_words == other.corpus_total_words


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("memory", ["1GB", TIGHT])
def test_every_model_gets_the_same_from_the_file(model, memory, text_file, small_tables):
    corpus = Corpus.encode(text_file, text_file.with_suffix(".wvc"), memory=memory)
    wanted = model(text_file, min_count=3, **SMALL)
    text_file.unlink()
    for given in ({"sentences": corpus}, {"corpus_file": corpus}, {"corpus_file": corpus.path}):
        assert_same(model(**given, min_count=3, **SMALL), wanted)


@pytest.mark.parametrize("memory", ["1GB", TIGHT])
def test_other_readers_of_corpora_take_the_file(sentences, tmp_path, memory, small_tables):
    corpus = Corpus.encode(iter(sentences), tmp_path / "c.wvc", memory=memory)
    assert list(corpus) == sentences == list(pickle.loads(pickle.dumps(corpus)))
    assert (len(corpus), corpus.total_words) == (len(sentences), sum(map(len, sentences)))
    ours, plain = wordvane.cooccurrence(corpus), wordvane.cooccurrence(sentences)
    assert ours.index_to_key == plain.index_to_key and not (ours.matrix != plain.matrix).nnz
    assert list(wordvane.skipgram_pairs(corpus)) == list(wordvane.skipgram_pairs(sentences))
    phrases = Phrases(corpus, threshold=0.1)
    assert list(phrases.vocab.items()) == list(Phrases(sentences).vocab.items())
    assert_same(Word2Vec(phrases[corpus], **SMALL), Word2Vec(list(phrases[sentences]), **SMALL))


def test_keys_keep_their_types_and_empty_sentences_count(tmp_path):
    sentences = [[1, "1", (1, "a"), b"x", 2**70, "a\0b", "\ud800"], [], [1.5, 1]]
    corpus = Corpus.encode(sentences, tmp_path / "c.wvc")
    assert list(corpus) == [sentences[0], sentences[2]] and len(corpus) == 3
    with pytest.raises(TypeError, match="holds no complex"):
        Corpus.encode([[1j]], tmp_path / "c.wvc")
    with pytest.raises(EmptyCorpusError):
        Corpus.encode([], tmp_path / "c.wvc")
    assert len(Corpus(tmp_path / "c.wvc")) == 3


def test_text_is_never_replaced(text_file, tmp_path):
    before = text_file.read_bytes()
    with pytest.raises(FileExistsError, match="not an encoded corpus"):
        Corpus.encode(text_file, text_file)
    assert text_file.read_bytes() == before
    with pytest.raises(ModelFileError, match=r"Corpus\.encode"):
        Corpus(text_file)
    with pytest.raises(ValueError, match="uncompressed"):
        Corpus.encode(text_file, tmp_path / "c.wvc.gz")
    unread = iter([["a"]])
    with pytest.raises(FileNotFoundError):
        Corpus.encode(unread, tmp_path / "missing" / "c.wvc")
    assert list(unread) == [["a"]]


def test_damage_anywhere_is_refused(sentences, tmp_path):
    whole = Path(Corpus.encode(sentences, tmp_path / "c.wvc").path).read_bytes()
    for at in np.linspace(0, len(whole) - 20, 60).astype(int):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            (tmp_path / "bad.wvc").write_bytes(damaged)
            with pytest.raises(ModelFileError):
                Corpus(tmp_path / "bad.wvc")


def odd_rule(word, count, min_count):
    return {"7": RULE_KEEP, "1": RULE_DISCARD}.get(word[-1], RULE_DEFAULT)


@pytest.mark.parametrize(
    "settings",
    [
        {"min_count": 1},
        {"min_count": 2, "sorted_vocab": 0},
        {"min_count": 1, "max_final_vocab": 30},
        {"min_count": 3, "max_final_vocab": 60, "trim_rule": odd_rule},
        {"min_count": 1, "max_vocab_size": 200},
        {"min_count": 2, "max_vocab_size": 400, "trim_rule": odd_rule},
    ],
)
def test_a_long_tail_changes_nothing(sentences, text_file, settings, small_tables):
    theirs = gensim.models.Word2Vec(sentences, **settings, **SMALL)
    for source in sentences, text_file:
        assert len(encode(choose_corpus(source), ReadOptions(2, TIGHT)).segments) > 5
        tight = Word2Vec(source, memory=TIGHT, **settings, **SMALL)
        assert_same(tight, Word2Vec(source, **settings, **SMALL))
        assert vocabulary(tight) == vocabulary(theirs)


def test_rare_words_that_the_model_knows_are_counted_and_trained(sentences, small_tables):
    def updated(memory):
        model = Word2Vec(sentences[:300], min_count=1, memory=memory, **SMALL)
        model.min_count = 5
        model.build_vocab(sentences[200:], update=True)
        model.train(sentences[200:])
        return model

    assert_same(updated(TIGHT), updated("1GB"))


def test_a_long_tail_of_any_keys_is_reported_in_full(sentences, small_tables):
    keyed = [[(complex(0, len(word)), word) for word in sentence] for sentence in sentences]
    counts, model = Counter(chain.from_iterable(keyed)), Word2Vec(memory=TIGHT)
    model.build_vocab(keyed, keep_raw_vocab=True)
    assert list(model.raw_vocab.items()) == list(counts.items())
    with pytest.raises(
        EmptyCorpusError, match=f"{len(counts):,} .* {max(counts.values()):,} times"
    ):
        Word2Vec(sentences, memory=TIGHT, min_count=10**6)


PEAK = """
import sys, numpy as np, smart_open, wordvane
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
def walks():
    for start in range(0, 3_000_000, 1000):
        yield np.stack([np.arange(1000) % 50, 100 + start + np.arange(1000)], 1).ravel()
before = peak()
model = wordvane.Word2Vec(walks(), vector_size=4, epochs=1, memory="64MB")
print(peak() - before, len(model.wv), model.wv.get_vecattr(7, "count"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_three_million_rare_words_fit_the_budget():
    printed = subprocess.run([sys.executable, "-c", PEAK], capture_output=True, check=True).stdout
    megabytes, words, count = map(float, printed.split())
    assert megabytes < 64 and (words, count) == (50, 60_000)


def test_patterns_name_shards(sentences, text_file, tmp_path):
    for n in range(3):
        lines = "\n".join(map(" ".join, sentences[250 * n : 250 * (n + 1)]))
        (tmp_path / f"part{n}.txt.gz").write_bytes(gzip.compress(lines.encode()))
    wanted = Word2Vec(text_file, **SMALL)
    assert_same(Word2Vec(corpus_file=f"{tmp_path}/part*.txt.gz", **SMALL), wanted)
    assert_same(Word2Vec(text_file.rename(tmp_path / "[1].txt"), **SMALL), wanted)
    with pytest.raises(FileNotFoundError, match="No file matches"):
        Word2Vec(corpus_file=f"{tmp_path}/*.bz2")


def test_encode_command(text_file, tmp_path, capsys):
    encoded, saved = str(tmp_path / "c.wvc"), str(tmp_path / "m.wv")
    assert cli.main(["encode", str(text_file), "-o", encoded]) == 0
    assert cli.main(["train", encoded, "-o", saved, "--workers=2"]) == 0
    assert_same(Word2Vec.load(saved), Word2Vec(text_file, workers=2))
    assert cli.main(["train", encoded, str(text_file), "-o", saved]) == 1
    assert "already encoded" in capsys.readouterr().err
