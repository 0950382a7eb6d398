"""word2vec, GloVe and fastText vector files."""

import io
import tracemalloc

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wordvane._native import vector_rows
from wordvane.formats import vector_reader
from wordvane.formats.vector_reader import VectorFileError
from wordvane.models.keyedvectors import KeyedVectors

CLEAN = "2 3\nthe 1 -2.5 0.125\nкот 4e-2 5 6\n"


def load(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return KeyedVectors.load_word2vec_format(io.BytesIO(data), **options)


def dump(kv, **options):
    stream = io.BytesIO()
    kv.save_word2vec_format(stream, **options)
    return stream.getvalue()


def assert_same(a, b):
    assert a.index_to_key == b.index_to_key and a.vectors.dtype == b.vectors.dtype
    np.testing.assert_array_equal(a.vectors, b.vectors)


def table(keys, dim=3):
    vectors = np.random.default_rng(0).standard_normal((len(keys), dim), np.float32)
    return KeyedVectors.from_arrays(keys, vectors, range(len(keys), 0, -1))


def parse(texts):
    line = f"key {' '.join(texts)}\n".encode() + bytes(vector_rows.PADDING)
    return vector_rows.parse_text(memoryview(line), len(texts))[1]


def test_floats_are_written_exactly_and_as_briefly_as_numpy_does():
    powers = np.arange(1, 255, dtype=np.uint32) << 23
    random = np.random.default_rng(0).integers(0, 0x7F800000, 40_000, np.uint32)
    double_rounding = np.float32([7.038531e-26]).view(np.uint32)
    bits = [random, powers, powers - 1, powers + 1, double_rounding, np.arange(99, dtype="u4")]
    values = np.concatenate(bits).view(np.float32)
    texts = bytes(vector_rows.format_rows([b""], values[np.newaxis], False)).decode().split()
    assert np.array_equal(np.array(texts, float).astype(np.float32), values)
    assert np.array_equal(parse(texts)[0], values)

    def digits(text):
        return len(text.partition("e")[0].replace(".", "").strip("0"))

    longer = [v for t, v in zip(texts, values, strict=True) if digits(t) > digits(str(v))]
    assert all(value > 2**24 or value == np.float32(7.038531e-26) for value in longer)


def test_layout_of_numbers():
    text = "0.0 -0.0 1.0 -12.5 0.1 0.00012 1.2e-05 1500.0 1e+10 3.4028235e+38 1e-45 inf -inf nan"
    kv = KeyedVectors.from_arrays(["a"], np.array([text.split()], np.float32))
    assert dump(kv, write_header=False).decode() == f"a {text}\n"


@given(st.builds("{}.{}e{}".format, st.integers(), st.text("0123456789"), st.integers(-70, 20)))
@example("1.00000005960464477539062500001")
@example("0.00000000000000000000000000012345678")
def test_any_decimal_reads_as_python_reads_it(text):
    if abs(float(text)) < 3e38:
        assert load(f"1 1\na {text}\n").vectors[0, 0] == np.float32(float(text))


@pytest.mark.parametrize("style", ["%.5f", "%.9g", "%.17g", "%.18e", "%.25f"])
def test_common_number_styles_take_the_native_path(style):
    values = np.random.default_rng(0).standard_normal(500) * np.logspace(-8, 4, 500)
    texts = [style % value for value in values]
    assert np.array_equal(parse(texts), np.array([texts], float).astype(np.float32))


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
@given(data=st.data())
def test_round_trip_or_refusal(options, data):
    words = st.text(max_size=5) | st.text(" \t\r\n\x0c\xa01.a", max_size=5)
    keys = data.draw(st.lists(words, min_size=1, max_size=5, unique=True))
    shape = len(keys), data.draw(st.integers(1, 5))
    kv = KeyedVectors.from_arrays(keys, data.draw(arrays(np.float32, shape)))
    stream = io.BytesIO()
    try:
        kv.save_word2vec_format(stream, **options)
    except ValueError:
        assert not stream.getvalue() and not all(key.isalnum() for key in keys)
    else:
        assert_same(load(stream.getvalue(), binary="binary" in options), kv)


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_other_float_types_round_trip_as_text(dtype):
    kv = KeyedVectors.from_arrays(["a", "b c"], (np.arange(6).reshape(2, 3) / 7).astype(dtype))
    assert_same(load(dump(kv), datatype=dtype), kv)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["v", "v.gz", "v.bz2", "v.xz"])
def test_files_pass_between_gensim_and_wordvane(tmp_path, name, binary):
    kv, path, vocab = (
        table(["кот", "a\xa0b", "c\r", "7"]),
        str(tmp_path / name),
        str(tmp_path / "c"),
    )
    kv.expandos["count"] = np.array([2**33, 5, 5, 1])
    kv.save_word2vec_format(path, binary=binary)
    assert_same(gensim.models.KeyedVectors.load_word2vec_format(path, binary=binary), kv)
    kv.to_gensim().save_word2vec_format(path, vocab, binary)
    loaded = KeyedVectors.load_word2vec_format(path, vocab, binary)
    assert_same(loaded, kv)
    assert loaded.expandos["count"].tolist() == [2**33, 5, 5, 1]


@pytest.mark.parametrize(
    "name", ["lee_fasttext.vec", "test_glove.txt", "word2vec_pre_kv_c", "euclidean_vectors.bin"]
)
def test_files_from_other_tools(name):
    path, binary = datapath(name), name.endswith(".bin")
    peer = gensim.models.KeyedVectors.load_word2vec_format(
        path, None, binary, no_header="glove" in name
    )
    assert_same(KeyedVectors.load_word2vec_format(path, binary=binary), peer)


@pytest.mark.parametrize("binary", [False, True])
def test_rows_that_straddle_blocks(monkeypatch, binary):
    monkeypatch.setattr(vector_reader, "BLOCK_BYTES", 1000)
    kv = table([f"w{i}" if binary or i % 9 else f"w {i}x" for i in range(2000)], 70)
    data = dump(kv, binary=binary)
    assert_same(load(data, binary=binary), kv)
    assert load(data, binary=binary, limit=1234).index_to_key == kv.index_to_key[:1234]
    if not binary:
        with pytest.raises(VectorFileError, match="Line 2,002"):
            load(data + b"bad row\n")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  "),
        CLEAN.replace("\n", " \n\n "),
        CLEAN.rstrip(),
        CLEAN.removeprefix("2 3\n"),
        CLEAN.replace("0.125", "+.125"),
    ],
)
def test_text_as_people_save_it(text):
    assert_same(load(text), load(CLEAN))
    assert load(text)["кот"].tolist() == [np.float32(0.04), 5, 6]


def test_keys_with_spaces():
    kv = table(["route 66", "new york", ". . .", "python 3.11"])
    assert_same(load(dump(kv)), kv)


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        (["a b"], {"binary": True}),
        (["a\nb"], {}),
        (["a "], {}),
        ([1, "1"], {}),
        (["\ud800"], {}),
        (["route 66"], {"write_header": False}),
        (["x" * 1_000_001], {}),
    ],
)
def test_what_a_format_cannot_hold_is_refused_before_writing(tmp_path, keys, options):
    (tmp_path / "v").write_text("old")
    with pytest.raises(ValueError):
        table(keys).save_word2vec_format(tmp_path / "v", **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_wrong_binary_flag_is_named():
    for dim in (1, 3, 100):
        kv = table([f"w{i}" for i in range(30)], dim)
        with pytest.raises(VectorFileError, match="binary=False"):
            load(dump(kv), binary=True)
        with pytest.raises(VectorFileError, match="binary=True"):
            load(dump(kv, binary=True))


@pytest.mark.parametrize("binary", [False, True])
def test_wrong_row_counts(binary):
    kv = table(["a", "b", "c"])
    with pytest.raises(EOFError, match="says 4 rows, but it has 3"):
        load(dump(kv, binary=binary, total_vec=4), binary=binary)
    with pytest.raises(VectorFileError, match="says 2 rows, but it has 3"):
        load(dump(kv, binary=binary, total_vec=2), binary=binary)
    with pytest.raises(EOFError, match="says 3 rows, but it has 2"):
        load(dump(kv, binary=binary)[: -5 if binary else -15], binary=binary)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "empty"),
        ("some prose here\n", "not a vector file"),
        ("2 2\na 1.0 2.0 3.0\nb 4.0 5.0 6.0\n", "more than the 2 values"),
        ("20 1\nzero 0 0\n" + "a 0.5 1\n" * 19, "more than the 1 values"),
        ("2 3\na 1 2\nb 4 5 6\n", "Line 2 .* found 2"),
        ("1 2\na 0,5 1\n", "'0,5' is not a number"),
        ("1 1\na 1e39\n", "too large for float32"),
        ("1 65537\n", "limits"),
        ("3000000000 2\n", "limits"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("1 1\n" + "x" * 1_000_001 + " 1\n", "too long"),
        ("1 1\n" + "x" * 40_000_000, "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_cause(data, message):
    with pytest.raises(VectorFileError, match=message):
        load(data)


def test_a_word_cut_inside_a_character():
    data = b"2 1\na 1\n" + "кот".encode()[:-1] + b" 2\n"
    with pytest.raises(UnicodeDecodeError, match=r"row 2 .*unicode_errors="):
        load(data)
    assert load(data, unicode_errors="ignore").index_to_key == ["a", "ко"]
    assert load("é 1 2".encode("latin-1"), encoding="latin-1").index_to_key == ["é"]


def test_the_first_of_repeated_keys_wins():
    with pytest.warns(UserWarning, match="repeats 1 .* 'a'"):
        kv = load("3 1\na 1\na 2\nb 3\n")
    assert dump(kv) == b"2 1\na 1.0\nb 3.0\n"


@pytest.mark.parametrize("binary", [False, True])
def test_memory_is_bounded_by_the_bytes_present(tmp_path, binary):
    (tmp_path / "v").write_text("50000000 300\n")
    tracemalloc.start()
    with pytest.raises(EOFError, match="50,000,000"):
        KeyedVectors.load_word2vec_format(tmp_path / "v", binary=binary)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize("name", ["v", "v.gz"])
def test_order_prefix_and_append(tmp_path, name):
    kv, path, vocab = table(["a", "b", "c"]), tmp_path / name, tmp_path / "counts"
    kv.expandos["count"] = np.array([1, 7, 1])
    kv.save_word2vec_format(path, vocab, total_vec=6)
    kv.save_word2vec_format(path, vocab, write_header=False, prefix="*", append=True)
    loaded = KeyedVectors.load_word2vec_format(path, vocab)
    assert loaded.index_to_key == ["b", "a", "c", "*b", "*a", "*c"]
    assert np.array_equal(loaded["*b"], kv["b"]) and loaded.get_vecattr("*b", "count") == 7


def test_intersect_loads_rows_and_freezes_them():
    kv = table(["other", "the"])
    other = kv["other"].copy()
    kv.intersect_word2vec_format(io.BytesIO(CLEAN.encode()))
    assert kv.vectors.tolist() == [other.tolist(), [1, -2.5, 0.125]]
    assert kv.vectors_lockf.tolist() == [1, 0]
    with pytest.raises(ValueError, match="size 1"):
        kv.intersect_word2vec_format(io.BytesIO(b"1 1\nthe 5\n"))
