"""The model file: whole or refused, and never half written."""

import errno
import io
import os
import random
import subprocess
import sys
import tracemalloc
import zlib

import numpy as np
import pytest
import safetensors.numpy
import smart_open.compression
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from wordvane.formats import model_file, pipeline
from wordvane.formats.atomic import atomic_write
from wordvane.formats.keys import pack_keys, unpack_keys
from wordvane.formats.model_file import ModelFileError, Record
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.saveload import load_any

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, modes and links")


@pytest.fixture
def kv():
    return KeyedVectors.from_arrays(["a", "б"], np.float32([[1, 2, 3], [4, 5, 6]]), [2**40, 1])


def saved(kv):
    stream = io.BytesIO()
    kv.save(stream)
    return stream.getvalue()


@given(
    st.dictionaries(
        st.text("abc", min_size=1),
        npst.arrays(
            npst.integer_dtypes() | npst.floating_dtypes() | npst.boolean_dtypes(),
            npst.array_shapes(min_dims=0, min_side=0),
        ),
        max_size=4,
    )
)
def test_any_record_round_trips_as_valid_safetensors(arrays):
    stream = io.BytesIO()
    child = Record({"n": np.int64(3)}, {name: array.T for name, array in arrays.items()})
    model_file.write(stream, "Thing", Record().add("child", child))
    kind, record = model_file.read(io.BytesIO(stream.getvalue()))
    assert (kind, record.part("child").meta) == ("Thing", {"n": 3})
    np.testing.assert_equal(record.part("child").arrays, child.arrays)
    by_library = safetensors.numpy.load(stream.getvalue())
    np.testing.assert_equal({name: by_library[name] for name in record.arrays}, record.arrays)


STRINGS = st.text(st.characters() | st.sampled_from("\0\ud800\udc00"))
SCALARS = STRINGS | st.integers() | st.floats() | st.booleans() | st.none() | st.binary()
NUMPY = st.sampled_from([np.int32(3), np.uint64(2**63), np.float32(0.1), np.str_("é"), np.True_])
KEYS = st.recursive(
    SCALARS | NUMPY, lambda keys: st.lists(keys, max_size=3).map(tuple), max_leaves=4
)


@given(st.lists(STRINGS) | st.lists(st.integers()) | st.lists(KEYS, max_size=5))
def test_keys_keep_their_types(keys):
    assert repr(unpack_keys(pack_keys(keys))) == repr(keys)


def test_a_key_that_cannot_be_stored_is_refused_before_writing(kv, tmp_path):
    kv.add_vector(object(), [0, 0, 0])
    with pytest.raises(TypeError, match="no object objects"):
        kv.save(tmp_path / "kv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "mmap"), [("m", None), ("m", "r"), ("m", "c"), ("m.gz", None)])
def test_save_and_load(kv, tmp_path, name, mmap):
    kv.set_vecattr("a", "tag", {"any": ["plain", ("value",)]})
    kv.add_lifecycle_event("made", where=tmp_path)
    kv.save(tmp_path / name)
    loaded = load_any(tmp_path / name, mmap)
    assert type(loaded) is KeyedVectors and loaded.key_to_index == kv.key_to_index
    np.testing.assert_equal([loaded.vectors, loaded.expandos], [kv.vectors, kv.expandos])
    assert isinstance(loaded.vectors, np.memmap) == bool(mmap)
    assert loaded.most_similar("a") == kv.most_similar("a")
    assert loaded.lifecycle_events[0]["where"] == str(tmp_path)
    if os.name == "posix":
        loaded.save(tmp_path / name)  # over the very file that is mapped
        assert np.array_equal(load_any(tmp_path / name).vectors, kv.vectors)


def test_added_attributes_are_saved_or_named(kv):
    kv.source, kv.helper = {"year": 2018}, print
    with pytest.warns(UserWarning, match="helper is not saved"):
        assert KeyedVectors.load(io.BytesIO(saved(kv))).source == {"year": 2018}


def test_mapping_that_cannot_work_is_refused(kv, tmp_path):
    kv.save(tmp_path / "m.gz")
    with pytest.raises(OSError, match="mmap=None"):
        KeyedVectors.load(tmp_path / "m.gz", mmap="r")
    with pytest.raises(ValueError, match="mmap must be"):
        KeyedVectors.load(tmp_path / "m.gz", mmap="w+")


@pytest.mark.parametrize("positional", [True, False])
def test_arrays_of_many_pieces(tmp_path, monkeypatch, positional):
    monkeypatch.setattr(model_file, "_CHUNK_BYTES", 6000)
    monkeypatch.setattr(pipeline, "_PIECE_BYTES", 7001)
    for name in [] if positional else ["pwrite", "preadv"]:
        monkeypatch.delattr(os, name, raising=False)
    values = np.random.default_rng(0).random((301, 70))
    record = Record({}, {"plain": values, "strided": values.T[::2], "short": np.arange(3)})
    path, handle = tmp_path / "m", io.BytesIO()
    for target in (path, handle):
        model_file.write(target, "Test", record)
    data = bytearray(path.read_bytes())
    assert data == handle.getvalue()
    assert np.frombuffer(data[-16:], "<u4")[1] == zlib.crc32(values)
    arrays = model_file.read(path)[1].arrays
    assert all(np.array_equal(arrays[name], array) for name, array in record.arrays.items())
    data[100_000] ^= 1
    path.write_bytes(data)
    with pytest.raises(ModelFileError, match="checksum of plain"):
        model_file.read(path)


def test_a_compressor_registered_with_smart_open_is_used(kv, tmp_path, monkeypatch):
    registry = smart_open.compression._COMPRESSOR_REGISTRY
    monkeypatch.setitem(registry, ".mine", registry[".gz"])
    kv.save(tmp_path / "m.mine")
    assert (tmp_path / "m.mine").read_bytes().startswith(b"\x1f\x8b")
    assert KeyedVectors.load(tmp_path / "m.mine").index_to_key == kv.index_to_key


def test_no_second_copy_of_the_matrix(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "_MOST_THREADS", 2)  # each holds a chunk
    kv = KeyedVectors.from_arrays(range(1000), np.ones((1000, 10_000), np.float32))
    kv.save(tmp_path / "m")

    def peak(action):
        tracemalloc.start()
        action(tmp_path / "m")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most / kv.vectors.nbytes

    assert peak(kv.save) < 0.2 and peak(KeyedVectors.load) < 1.2
    assert peak(lambda path: KeyedVectors.load(path, mmap="r")) < 0.05


def test_every_truncation_and_every_flipped_bit_is_refused(kv):
    data = saved(kv)
    for position in range(len(data)):
        flipped = bytearray(data)
        flipped[position] ^= 1 << position % 8
        for damaged in (data[:position], flipped):
            with pytest.raises(ModelFileError):
                KeyedVectors.load(io.BytesIO(damaged))


@pytest.mark.parametrize(("name", "mmap"), [("m", "r"), ("m.gz", None), ("m.bz2", None)])
def test_a_truncated_file_is_refused(kv, tmp_path, name, mmap):
    kv.save(tmp_path / name)
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size - 30)
    with pytest.raises(ModelFileError, match="cut short"):
        KeyedVectors.load(tmp_path / name, mmap)


def test_files_that_are_something_else(kv, tmp_path):
    with pytest.raises(ModelFileError, match="Upgrade"):
        KeyedVectors.load(io.BytesIO(saved(kv).replace(b'"version":"1"', b'"version":"2"')))
    with pytest.raises(ModelFileError, match="load_word2vec_format"):
        KeyedVectors.load(io.BytesIO(b"1 2\na 0.5 0.5\n"))
    model_file.write(tmp_path / "m", "Doc2Vec", Record())
    with pytest.raises(AttributeError, match="holds a Doc2Vec"):
        KeyedVectors.load(tmp_path / "m")


def test_load_on_an_instance_is_refused(kv):
    with pytest.raises(AttributeError, match=r"model = KeyedVectors\.load"):
        kv.load("anything")


def test_subclasses_share_their_parents_files(kv):
    class Mine(KeyedVectors):
        pass

    mine = Mine.load(io.BytesIO(saved(kv)))
    assert type(mine) is Mine and type(load_any(io.BytesIO(saved(mine)))) is KeyedVectors


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "m").write_bytes(b"old")
    with pytest.raises(OSError, match="No space"), atomic_write(tmp_path / "m") as stream:
        stream.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@posix_only
def test_links_and_permissions_are_kept(kv, tmp_path):
    (tmp_path / "real").touch(0o640)
    (tmp_path / "link").symlink_to("real")
    kv.save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and len(load_any(tmp_path / "real")) == 2
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


# Forks from a fresh process, which unlike pytest's has no threads.
SAVE_AND_KILL = """
import itertools, os, signal, sys, time
import numpy as np
from wordvane.models.keyedvectors import KeyedVectors

path, *delays = sys.argv[1:]
tables = [KeyedVectors.from_arrays(range(n), np.full((n, 300), n, "f")) for n in (400, 500)]
tables[0].save(path)
for delay in delays:
    if not (child := os.fork()):
        for table in itertools.islice(itertools.cycle(tables), 1000):
            table.save(path)
        os._exit(0)
    time.sleep(float(delay))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    loaded = KeyedVectors.load(path)
    print(len(loaded) in (400, 500) and (loaded.vectors == len(loaded)).all())
"""


@posix_only
def test_a_killed_save_leaves_a_whole_file(tmp_path):
    rng = random.Random(0)
    delays = [str(rng.uniform(0.001, 0.02)) for _ in range(100)]
    command = [sys.executable, "-c", SAVE_AND_KILL, tmp_path / "m", *delays]
    assert subprocess.check_output(command, text=True).split() == ["True"] * 100
    drafts = list(tmp_path.glob(".m.*"))
    assert drafts, "no kill fell inside a save"
    for draft in drafts:
        draft.unlink()


@pytest.mark.parametrize("kind", ["SaveLoad", "VocabularyModel"])
def test_a_file_that_names_an_abstract_kind_is_refused(tmp_path, kind):
    model_file.write(tmp_path / "forged", kind, model_file.Record())
    with pytest.raises(model_file.ModelFileError, match="damaged"):
        load_any(tmp_path / "forged")
