"""Analogy and word-pair evaluation, and the files they read."""

import io

import numpy as np
import pytest
from gensim.test.utils import datapath

from wordvane.formats.evaluation_sets import read_analogies, read_word_pairs
from wordvane.models.keyedvectors import KeyedVectors


@pytest.fixture(scope="module")
def kv():
    return KeyedVectors.load_word2vec_format(datapath("euclidean_vectors.bin"), binary=True)


@pytest.mark.parametrize(
    "options", [{}, {"restrict_vocab": 1500, "case_insensitive": False, "dummy4unknown": True}]
)
def test_same_results_as_gensim(kv, options):
    peer, questions, pairs = (
        kv.to_gensim(),
        *map(datapath, ["questions-words.txt", "simlex999.txt"]),
    )
    expected = peer.evaluate_word_analogies(questions, **options)
    assert kv.evaluate_word_analogies(questions, **options) == expected
    ours, theirs = (np.hstack(x.evaluate_word_pairs(pairs, **options)) for x in (kv, peer))
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)


@pytest.mark.parametrize("method", ["most_similar", "most_similar_cosmul"])
def test_similarity_function_is_honoured(kv, tmp_path, method):
    triples = np.random.default_rng(0).choice(kv.index_to_key[100:], (60, 3)).tolist()
    answers = [getattr(kv, method)([b, c], [a], topn=1)[0][0] for a, b, c in triples]
    lines = [" ".join([*words, answer]) for words, answer in zip(triples, answers, strict=True)]
    (tmp_path / "set").write_text("\n".join([": all", *lines]))

    def score(function):
        return kv.evaluate_word_analogies(tmp_path / "set", None, False, False, function)[0]

    assert score(method) == score(getattr(kv, method)) == 1
    assert score("most_similar" if "cosmul" in method else "most_similar_cosmul") < 1
    with pytest.raises(ValueError, match="similarity_function"):
        score("nearest")


def test_too_few_known_pairs(kv):
    with pytest.raises(ValueError, match="0 of 1 pairs"):
        kv.evaluate_word_pairs(io.BytesIO(b"qqq\tzzz\t1\n"))


@pytest.mark.parametrize(
    "text",
    [
        "# a comment\nкот\tdog\t7.5\nsun\tmoon\t2\n",
        "\ufeffкот\tdog\t7.5\r\n\r\nsun\tmoon\t2",
        "кот dog  7.5\rsun moon 2\r",
        'My set,,\nWord 1,Word 2,Human (mean)\n"кот","dog",7.5\n,,\nsun, moon,2,\n',
        "a;b;score\nкот;dog;7,5\nsun;moon;2\n",
    ],
)
def test_word_pairs_as_people_save_them(text):
    assert read_word_pairs(io.BytesIO(text.encode())) == [("кот", "dog", 7.5), ("sun", "moon", 2)]


@pytest.mark.parametrize(
    "text",
    [": s\na b c д\n", "\ufeff: s\r\n\r\na\tb\tc\tд", ":s,,,\na,b,c,д\n", ": s\r a  b c д \r"],
)
def test_analogies_as_people_save_them(text):
    assert read_analogies(io.BytesIO(text.encode())) == [("s", [("a", "b", "c", "д")])]


def test_bad_lines_are_named():
    with pytest.warns(UserWarning, match="Line 2 is 'c d high'"):
        assert len(read_word_pairs(io.BytesIO(b"a b 1\nc d high\n"))) == 1
    with pytest.warns(UserWarning, match="Line 1 is"):
        assert len(read_word_pairs(io.BytesIO(b"a b 1 2\nc d 3\n"))) == 1
    with pytest.warns(UserWarning, match="Skipped 2 "):
        assert len(read_word_pairs(io.BytesIO(b"a\tb\tn/a\nc\td\t3\nTotal\t\t3\n"))) == 1
    with pytest.raises(ValueError, match="four words"):
        read_analogies(io.BytesIO(b": s\na b c\n"))
    with pytest.raises(UnicodeDecodeError, match=r"line 2 .* encoding="):
        read_word_pairs(io.BytesIO("a b 1\né d 2\n".encode("latin-1")))
