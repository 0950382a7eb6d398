"""Text is prepared as gensim prepares it."""

import io
import lzma
import re
import sys
import unicodedata

import gensim.utils as theirs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from test_phrases import read_natively
from wordvane import utils
from wordvane.corpus import text as text_module
from wordvane.corpus.readers import LineSentence
from wordvane.utils import RawText, simple_preprocess

# Letters whose case is unusual, marks, digits that are not decimal, and every kind of gap.
TRICKY = "aZ_9 \n\r\t'.\u00a0\u2028ΣσςİıẞȺǅéЙ\u0301\u0345²Ⅷ٣한𐐀"
any_text = st.text(st.characters(exclude_categories=()) | st.sampled_from(TRICKY + "\ud800"))
lines_of_text = st.text(TRICKY, max_size=60)


@settings(max_examples=300)
@given(any_text | st.binary(), st.booleans(), st.integers(0, 3), st.integers(0, 16))
def test_simple_preprocess_is_gensims(doc, deacc, min_len, max_len):
    arguments = (doc, deacc, min_len, max_len)
    assert simple_preprocess(*arguments) == theirs.simple_preprocess(*arguments)


@pytest.mark.parametrize("deacc", [False, True])
def test_simple_preprocess_is_gensims_on_every_character(deacc):
    # Planes 4 to 13 are empty, and 15 and 16 are private.
    codes = [*range(0x40000), *range(0xE0000, 0xE1000), sys.maxunicode]
    everything = " ".join(map(chr, codes))
    for doc in everything, everything.replace("Σ", "").replace("İ", ""):
        assert simple_preprocess(doc, deacc, 1) == theirs.simple_preprocess(doc, deacc, 1)


@given(any_text, st.booleans(), st.booleans())
def test_tokenize_and_deaccent_are_gensims(text, lower, deacc):
    options = {"lower": lower, "deacc": deacc}
    assert list(utils.tokenize(text, **options)) == list(theirs.tokenize(text, **options))
    assert utils.deaccent(text) == theirs.deaccent(text)


def test_bytes_are_decoded_and_other_things_refused():
    assert list(utils.tokenize("Né 4x".encode("latin-1"), encoding="latin-1")) == ["Né", "x"]
    assert utils.deaccent("Šéf".encode()) == "Sef"
    with pytest.raises(UnicodeDecodeError):
        utils.to_unicode(b"\xff")
    for doc in None, float("nan"), ["a", "list"]:
        with pytest.raises(TypeError, match="str or bytes"):
            simple_preprocess(doc)


def words_with_marks(line, deacc=False, max_len=15):
    line = theirs.deaccent(line.lower()) if deacc else unicodedata.normalize("NFC", line).lower()
    marks = "".join(c for c in set(line) if unicodedata.category(c).startswith("M"))
    words = re.findall(rf"[^\W\d](?:[^\W\d]|[a{marks}])*", line)
    return [word for word in words if 2 <= len(word) <= max_len and word[0] != "_"]


def test_raw_text_keeps_marks_in_their_words():
    text = "हिन्दी भाषा, " + unicodedata.normalize("NFD", "Café naïve")
    assert list(RawText(io.StringIO(text))) == [["हिन्दी", "भाषा", "café", "naïve"]]


@settings(max_examples=200)
@given(lines_of_text, st.booleans(), st.integers(1, 20), st.integers(1, 2))
def test_raw_text_splits_each_line(text, deacc, block_size, threads):
    lines = io.StringIO(text, newline=None)
    expected = [words for line in lines if (words := words_with_marks(line, deacc, 4))]
    corpus = RawText(io.BytesIO(text.encode()), deacc=deacc, max_len=4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_module, "BLOCK_SIZE", block_size)
        assert list(corpus) == read_natively(corpus, threads=threads) == expected


@pytest.mark.parametrize("name", ["wiki.raw.txt.xz", "russian.raw.txt.xz"])
def test_real_text(shared_data, name):
    with lzma.open(shared_data / name, "rt", encoding="utf-8") as file:
        lines = [next(file) for _ in range(1000)]
    expected = [theirs.simple_preprocess(line) for line in lines]
    assert [simple_preprocess(line) for line in lines] == expected
    with_marks = list(filter(None, map(words_with_marks, lines)))
    assert read_natively(RawText(shared_data / name, limit=1000)) == with_marks


def test_raw_text_reads_a_folder_in_any_encoding(tmp_path):
    (tmp_path / "b.txt").write_text("Über 9000!\r\nUnread", "utf-16")
    (tmp_path / "a.txt").write_text("One, two, three", "utf-16")
    corpus = RawText(tmp_path, max_sentence_length=2, limit=1, encoding="utf-16")
    assert list(corpus) == read_natively(corpus) == [["one", "two"], ["three"], ["über"]]
    with pytest.raises(UnicodeError, match=r"a\.txt, line 1.*encoding="):
        list(RawText(tmp_path))


def test_save_as_line_sentence(tmp_path):
    corpus, path = [["один", "два"], [], ("three",)], tmp_path / "corpus.txt.gz"
    utils.save_as_line_sentence(corpus, path)
    utils.save_as_line_sentence(LineSentence(path), path)  # safe even onto its own source
    for bad in ["a string"], [["one", 2]]:
        with pytest.raises(TypeError, match="Sentence 1"):
            utils.save_as_line_sentence(bad, path)
    with utils.open(path, encoding="utf-8") as file:
        assert file.read() == "один два\nthree\n"


def test_prune_vocab_follows_the_rule():
    verdicts = {"kept": utils.RULE_KEEP, "banned": utils.RULE_DISCARD}
    vocab = {"kept": 1, "banned": 9, "rare": 2, "common": 3}
    assert utils.prune_vocab(vocab, 3, lambda word, *_: verdicts.get(word)) == 11
    assert vocab == {"kept": 1, "common": 3}


def test_repeat_corpus():
    corpus = utils.RepeatCorpus([["a"], ["b"]], 3)
    assert list(corpus) == list(corpus) == [["a"], ["b"], ["a"]]
