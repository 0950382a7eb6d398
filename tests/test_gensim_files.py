"""Reading what gensim saves, without gensim and without running anything."""

import contextlib
import io
import os
import pickle
import subprocess
import sys

import gensim
import numpy as np
import pytest
from gensim.test.utils import common_texts, datapath
from hypothesis import given
from hypothesis import strategies as st

from wordvane._native import pickles
from wordvane.formats import gensim_pickle
from wordvane.formats.model_file import ModelFileError
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.saveload import load_any


@pytest.fixture(scope="module")
def model():
    return gensim.models.Word2Vec(common_texts, min_count=1, hs=1, vector_size=4, workers=1)


def assert_same(ours, theirs):
    assert ours.index_to_key == theirs.index_to_key and ours.key_to_index == theirs.key_to_index
    assert np.array_equal(ours.vectors, theirs.vectors)
    assert np.array_equal(ours.expandos["count"], theirs.expandos["count"])


@pytest.mark.parametrize(
    ("name", "options", "mmap"),
    [
        *[("m", {"pickle_protocol": protocol}, None) for protocol in (2, 3, 4, 5)],
        ("m", {"sep_limit": 0}, None),
        ("m", {"sep_limit": 0}, "r"),
        ("m.gz", {"sep_limit": 0}, None),
        ("m.bz2", {}, None),
    ],
)
def test_keyed_vectors(model, tmp_path, name, options, mmap):
    model.wv.save(str(tmp_path / name), **options)
    loaded = KeyedVectors.load(tmp_path / name, mmap)
    assert_same(loaded, model.wv)
    assert loaded.vectors.flags.writeable == (mmap is None)
    loaded.save(tmp_path / "ours")
    assert_same(KeyedVectors.load(tmp_path / "ours"), model.wv)


@pytest.mark.parametrize("sep_limit", [0, 10**6])
def test_a_word2vec_state_is_the_same_from_a_file_and_from_memory(model, tmp_path, sep_limit):
    path = tmp_path / "m"
    model.save(str(path), sep_limit=sep_limit)
    for read in (gensim_pickle.read(path.read_bytes(), str(path)), gensim_pickle.from_live(model)):
        assert read.kind == "Word2Vec" and read.state["window"] == 5
        assert read.state["hashfxn"].__name__ == "hash"
        assert np.array_equal(read.state["syn1neg"], model.syn1neg)
        assert not np.shares_memory(read.state["wv"]["vectors"], model.wv.vectors)
        assert_same(KeyedVectors._from_gensim_state(read.state["wv"]), model.wv)


def test_load_any_and_the_wrong_class(model, tmp_path):
    model.save(str(tmp_path / "theirs"))
    load_any(tmp_path / "theirs").save(tmp_path / "ours")
    for path in (tmp_path / "theirs", tmp_path / "ours"):
        assert_same(load_any(path).wv, model.wv)
        with pytest.raises(AttributeError, match=r"Use Word2Vec\.load, and take its \.wv"):
            KeyedVectors.load(path)


def test_a_phrases_state():
    phrases = gensim.models.Phrases(common_texts, 1, 0.1, connector_words=frozenset(["of"]))
    state = gensim_pickle.read(pickle.dumps(phrases), "p").state
    assert state["vocab"] == phrases.vocab and state["connector_words"] == {"of"}
    assert repr(state["scoring"]) == "gensim.models.phrases.original_scorer"


def test_to_and_from_gensim(model):
    ours = KeyedVectors.from_gensim(model.wv)
    back = ours.to_gensim()
    assert isinstance(back, gensim.models.KeyedVectors)
    assert_same(back, model.wv)
    ours.add_vectors(["new", "human"], np.ones((2, 4)), replace=True)
    assert "new" not in model.wv and "new" not in back and model.wv["human"].max() < 1
    with pytest.raises(TypeError, match="not dict"):
        KeyedVectors.from_gensim({})


def test_gensim_is_not_needed(model, tmp_path):
    model.wv.save(str(tmp_path / "m"))
    script = (
        "import sys; sys.modules['gensim'] = None\n"
        "from wordvane.models.keyedvectors import KeyedVectors\n"
        "print(len(KeyedVectors.load(sys.argv[1])))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script, tmp_path / "m"])) == 12


def test_a_missing_side_file_is_named(model, tmp_path):
    model.wv.save(str(tmp_path / "m"), sep_limit=0)
    (tmp_path / "m.vectors.npy").unlink()
    with pytest.raises(FileNotFoundError, match=r"side file.*m\.vectors\.npy"):
        KeyedVectors.load(tmp_path / "m")


@pytest.mark.parametrize(
    "name",
    [
        "old_keyedvectors_320.dat",
        "word2vec_old",
        "word2vec_pre_kv_py3",
        "model-from-gensim-3.8.0.w2v",
        "phrases-3.6.0.model",
        "phraser-3.6.0.model",
    ],
)
def test_files_from_before_gensim_4(name):
    with pytest.raises(ModelFileError, match="before gensim 4"):
        load_any(datapath(name))


def test_code_in_a_file_never_runs(model, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    vectors = KeyedVectors.from_gensim(model.wv).to_gensim()
    vectors.extra = MakesAFolder()
    with pytest.raises(ModelFileError, match=r"asks to run \w+\.mkdir"):
        KeyedVectors.load(io.BytesIO(pickle.dumps(vectors)))
    del vectors.extra
    vectors.save(str(tmp_path / "m"), sep_limit=0)
    np.save(tmp_path / "m.vectors.npy", np.array([MakesAFolder()]))
    with pytest.raises(ModelFileError):
        KeyedVectors.load(tmp_path / "m")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "body",
    [
        b"}K\x01" + b"\x85" * 1_000_000 + b"K\x01s.",  # a key nested a million deep
        b"K\x01r\xff\xff\xff\x7f.",  # memo slot 2**31
        b"\x8e" + (2**60).to_bytes(8, "little"),  # an exabyte of bytes
        b"]" * 200_000 + b"a" * 199_999 + b".",  # lists nested as deep
    ],
    ids=["tuples", "memo", "bytes", "lists"],
)
def test_pickles_that_would_exhaust_memory_or_the_stack(body):
    with pytest.raises(ModelFileError):
        load_any(io.BytesIO(b"\x80\x04" + body))


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary(),
    lambda items: st.lists(items) | st.lists(items).map(tuple) | st.dictionaries(st.text(), items),
    max_leaves=10,
)


@given(PLAIN, st.integers(3, 5))
def test_plain_data_reads_as_pickle_reads_it(value, protocol):
    data = pickle.dumps([value, value], protocol)
    assert repr(pickles.load(data, None, None, None)) == repr([value, value])


def test_a_damaged_pickle_is_refused_or_loads(model):
    data = pickle.dumps(KeyedVectors.from_gensim(model.wv).to_gensim())
    for position in range(0, len(data), 3):
        with pytest.raises(ModelFileError):
            KeyedVectors.load(io.BytesIO(data[:position]))
        flipped = bytearray(data)
        flipped[position] ^= 1 << position % 8
        with contextlib.suppress(ModelFileError):  # a pickle has no checksum
            assert len(KeyedVectors.load(io.BytesIO(flipped))) > 0
