"""Reading and encoding, against plain Python."""

import bz2
import errno
import gzip
import io
import lzma
import sys
import tempfile
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane._native.tokens import ID_MASK, SENTENCE_START
from wordvane.corpus import encoding, text
from wordvane.corpus.encoded import ReadOptions
from wordvane.corpus.encoding import choose_corpus, encode
from wordvane.corpus.readers import BrownCorpus, LineSentence, PathLineSentences, Text8Corpus
from wordvane.limits import MAX_WORD_LENGTH

SPACES = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isspace()]
LOOKALIKES = "\x08\x0e\x1b!\x7f\x84\xa1À\u167f\u1681\u1fff\u200b\u2027\u2030\u2060\u3001"
texts = st.text(st.sampled_from([*"aab  \n\né日😀", *SPACES, *LOOKALIKES]), max_size=80)
CLEAN = "the cat sat\non the café mat\nдом кот\n"


def decoded(corpus):
    keys, sentences = corpus.segments[0].words.keys(), []
    for token in corpus.tokens.tolist():
        if token & SENTENCE_START:
            sentences.append([])
        sentences[-1].append(keys[token & ID_MASK])
    return sentences


def read(source, threads=3, **options):
    return encode(choose_corpus(source), ReadOptions(threads, **options))


def assert_encodes(corpus, sentences):
    assert decoded(corpus) == [sentence for sentence in sentences if sentence]
    counts = Counter(chain.from_iterable(sentences))
    assert list(corpus.segments[0].words.as_dict().items()) == list(counts.items())
    assert corpus.sentence_count == len(sentences)


@given(
    texts,
    st.integers(1, 90),
    st.integers(1, 4),
    st.none() | st.integers(1, 4),
    st.none() | st.integers(0, 5),
)
def test_tokeniser_agrees_with_str_split_wherever_blocks_fall(
    content, block, threads, longest, limit
):
    lines = [line.split() for line in io.StringIO(content, newline=None)][:limit]
    wanted = [
        line[i : i + (longest or 99)] for line in lines for i in range(0, len(line), longest or 99)
    ]
    reader = LineSentence(io.BytesIO(content.encode()), longest, limit)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_SIZE", block)
        assert list(reader) == wanted
        assert_encodes(read(reader, threads), wanted)


def test_every_character_is_split_as_python_does():
    content = "".join(f"x{chr(code)}" for code in range(1, 0xD800))
    assert list(chain(*decoded(read(io.StringIO(content))))) == content.split()


keys = st.one_of(
    st.text(st.characters(), max_size=20),
    st.integers(-(2**70), 2**70),
    st.binary(max_size=3),
    st.tuples(st.integers(0, 2), st.text(max_size=1)),
    st.floats(allow_nan=False),
)


@given(
    st.lists(st.lists(keys, max_size=6), max_size=8),
    st.integers(1, 9),
    st.sampled_from([list, tuple, iter]),
)
def test_any_keys_in_any_sentences(sentences, chunk, container):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "CHUNK_TOKENS", chunk)
        assert_encodes(read(container(map(container, sentences * 2))), sentences * 2)


def test_many_long_words_that_share_their_start():
    sentence = [f"prefix--{n:x}" * (1 + n % 3) for n in range(20_000)]
    assert_encodes(read([sentence, sentence[::-1]]), [sentence, sentence[::-1]])


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, ">i4", np.int64, np.uint64, float, object])
def test_numeric_arrays_give_integer_keys(dtype, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_TOKENS", 10)
    walks = np.random.default_rng(0).integers(100, size=(7, 40)).T
    for corpus in (walks.astype(dtype), list(walks.astype(dtype))):
        assert_encodes(read(corpus), walks.tolist())
        assert {type(key) for key in read(corpus).segments[0].words.as_dict()} == {int}


def test_tensors_give_their_values():
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return np.array([4, 5, 4])

    assert_encodes(read([Tensor()]), [[4, 5, 4]])


def test_two_scripts_on_several_threads_give_each_token_once(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", 1001)
    lines = [[f"{word}{n}", word] for word in ("word", "слово") for n in range(2000)]
    (tmp_path / "mixed.txt").write_text("\n".join(map(" ".join, lines)), encoding="utf-8")
    assert_encodes(read(tmp_path / "mixed.txt", threads=4), lines)


def test_extreme_integers_and_numpy_strings():
    for values in (
        np.array([[-(2**63), -1, 2**56, 2**63 - 1]]),
        np.array([[2**64 - 1, 3]], np.uint64),
    ):
        assert_encodes(read(values), values.tolist())
    assert [type(key) for key in decoded(read([[np.str_("a"), "a"]]))[0]] == [str, str]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t").replace("\n", " \n\n\n"),
        CLEAN.replace(" ", "\xa0").rstrip(),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    path = tmp_path / "corpus.txt"
    path.write_bytes(content.encode())
    wanted = [line.split() for line in CLEAN.splitlines()]
    assert_encodes(read(path), wanted)
    with path.open(encoding="utf-8") as already_open:
        assert_encodes(read(already_open), wanted)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(tmp_path, suffix, module):
    path, packed = tmp_path / f"corpus.txt.{suffix}", module.compress(CLEAN.encode())
    path.write_bytes(packed)
    assert read(path).equals(read(io.StringIO(CLEAN)))
    path.write_bytes(packed[:-12])
    with pytest.raises(OSError, match=r"corpus\.txt.*damaged"):
        read(path)


@pytest.mark.parametrize(("codec", "line"), [("latin-1", 3), ("utf-16", 1), ("utf-16-le", 1)])
def test_other_encodings_are_named_and_can_be_read(tmp_path, codec, line, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", 96)
    path = tmp_path / "old.txt"
    path.write_text("one two\nthree four\nun café noir\n", encoding=codec)
    with pytest.raises(UnicodeError, match=rf"old\.txt, line {line},.*encoding="):
        read(path)
    assert decoded(read(LineSentence(path, encoding=codec)))[2] == ["un", "café", "noir"]


def test_text8_ignores_line_ends():
    reader = Text8Corpus(io.StringIO("a b\nc d e\n\nf g"), max_sentence_length=3)
    assert list(reader) == decoded(read(reader)) == [["a", "b", "c"], ["d", "e", "f"], ["g"]]


def test_folder_is_read_in_order_with_a_limit_for_each_file(tmp_path):
    (tmp_path / "b.txt").write_text("c d\ne f")
    (tmp_path / "a.txt").write_text("a b")
    (tmp_path / "folder").mkdir()
    reader = PathLineSentences(tmp_path, limit=1)
    assert list(reader) == decoded(read(reader)) == [["a", "b"], ["c", "d"]]
    assert decoded(read(tmp_path)) == [["a", "b"], ["c", "d"], ["e", "f"]]


def test_brown_corpus(tmp_path):
    (tmp_path / "ca01").write_text("\tThe/at Jury/nn-tl said/vbd ./.\n\n``/``\n")
    assert list(BrownCorpus(tmp_path)) == [["the/at", "jury/nn", "said/vb"]]


def test_a_readers_subclass_is_iterated():
    class Shouting(LineSentence):
        def __iter__(self):
            return ([word.upper() for word in words] for words in super().__iter__())

    assert decoded(read(Shouting(io.StringIO("a b")))) == [["A", "B"]]


def test_word_past_the_limit_is_refused():
    word = "x" * MAX_WORD_LENGTH
    assert decoded(read(io.StringIO(f"a {word} b"))) == [["a", word, "b"]]
    for corpus in (io.StringIO(f"a {word}x b"), [["a", word + "x"]]):
        with pytest.raises(ValueError, match="1,000,000"):
            read(corpus)


def test_a_flood_of_white_space_is_not_a_long_word():
    assert decoded(read(io.StringIO("a" + " " * 3_000_000 + "b" + "\n" * 3_000_000 + "c"))) == [
        ["a", "b"],
        ["c"],
    ]


def test_corpus_past_the_memory_budget_is_the_same(topic_sentences, monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_TOKENS", 500)
    spilled = read(topic_sentences, memory=10_000)
    assert not spilled.tokens.flags.writeable
    assert_encodes(spilled, topic_sentences)


def test_full_disk_names_the_remedy(topic_sentences, monkeypatch):
    class FullDisk(io.BytesIO):
        def writelines(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: FullDisk())
    with pytest.raises(OSError, match=r"No space.*TMPDIR"):
        read(topic_sentences, memory=10_000)


def test_sentence_that_changes_while_it_is_read():
    class Meddler:
        def __hash__(self):
            sentence.clear()
            return 0

    sentence = [Meddler(), "a", "b"]
    with pytest.raises(RuntimeError, match="changed"):
        read([sentence])
