"""Looking up and editing KeyedVectors."""

import copy
import pickle

import joblib
import numpy as np
import pytest

from wordvane.models.keyedvectors import KeyedVectors, pseudorandom_weak_vector
from wordvane.vectors import columns


@pytest.fixture
def kv():
    vectors = np.array([[1, 0], [3, 4], [0, 2]], np.float32)
    return KeyedVectors.from_arrays(["a", "b", "c"], vectors, [5, 9, 5])


def contents(kv):
    columns = {attr: column.tolist() for attr, column in kv.expandos.items()}
    return list(kv.index_to_key), dict(kv.key_to_index), kv.vectors.tolist(), columns


def test_lookup(kv):
    assert kv["b"].tolist() == kv[1].tolist() == [3, 4]
    assert kv[["c", "a"]].tolist() == kv["c", "a"].tolist() == [[0, 2], [1, 0]]
    assert kv[np.array(["c", "a"])].shape == (2, 2) and kv[[]].shape == (0, 2)
    assert kv.get_vector("b", norm=True).tolist() == pytest.approx([0.6, 0.8])
    assert not kv["b"].flags.writeable and kv.vectors.flags.writeable
    assert kv.get_index("z", -1) == -1 and 3 not in kv and -1 not in kv
    assert repr(kv) == "KeyedVectors<vector_size=2, 3 keys>"
    with pytest.raises(KeyError, match="'z' not present"):
        kv[["a", "z"]]


def test_integers_are_not_row_numbers_once_a_key_is_an_integer(kv):
    assert 1 in kv
    kv[100] = [1, 1]
    assert 1 not in kv and kv[np.int64(100)].tolist() == [1, 1]
    kv.index_to_key[3] = "d"
    kv.key_to_index["d"] = kv.key_to_index.pop(100)
    assert 1 in kv


def test_tuple_keys(kv):
    kv["a", 1] = [6, 8]
    assert kv["a", 1].tolist() == [6, 8]
    assert kv.most_similar(("a", 1), topn=1)[0][0] == "b"
    assert kv.most_similar([(("a", 1), 2.0)], topn=1)[0][0] == "b"


def test_add_vectors(kv):
    kv.add_vectors(["a", "d", "d"], [[7, 7], [8, 8], [9, 9]], extras={"tag": ["x", "long", "z"]})
    assert kv[["a", "d"]].tolist() == [[1, 0], [8, 8]]
    assert kv.get_vecattr("d", "tag") == "long" and kv.get_vecattr("d", "count") == 0
    kv.add_vectors(["e", "a", "e"], [[1, 1], [7, 7], [9, 9]], replace=True)
    assert kv[["a", "e"]].tolist() == [[7, 7], [9, 9]] and len(kv) == 5
    assert kv.vectors.dtype == np.float32 and kv.vectors.flags.c_contiguous


@pytest.mark.parametrize(
    "arguments",
    [
        (["a", "d"], [[1, 2]]),
        (["a", "d"], [[1, 2, 3], [4, 5, 6]]),
        (["a", "d"], [1, 2, 3, 4]),
        (["a", "d"], [[1, 2], ["x", 4]]),
        (["a", ["unhashable"]], [[1, 2], [3, 4]]),
        (["a", "d"], [[1, 2], [3, 4]], {"tag": [1]}),
    ],
)
def test_a_failed_edit_changes_nothing(kv, arguments):
    before = contents(kv)
    with pytest.raises((ValueError, TypeError)):
        kv.add_vectors(*arguments, replace=True)
    assert contents(kv) == before


def test_adding_one_at_a_time_seldom_copies_the_matrix():
    kv, moves = KeyedVectors(3), 0
    for i in range(1000):
        before = kv.vectors
        assert kv.add_vector(f"w{i}", [i, 0, 0]) == i
        moves += not np.shares_memory(before, kv.vectors)
    assert moves < 40 and kv.vectors[:, 0].tolist() == list(range(1000))


def test_rows_reserved_by_count_are_filled_in_order_and_never_found(tmp_path):
    kv = KeyedVectors(2, count=4)
    kv.add_vector("a", [1, 0])
    kv["b"] = [-1, 0]
    kv.save(tmp_path / "kv")
    kv = KeyedVectors.load(tmp_path / "kv")
    assert kv.most_similar("a") == [("b", -1)] and kv.next_index == 2 and len(kv) == 4
    kv.add_vectors(["c", "d", "e"], np.ones((3, 2)))
    assert kv.index_to_key == list("abcde")


def test_attributes_widen_to_hold_their_values(kv):
    kv.set_vecattr("a", "count", 2**40)
    assert kv.expandos["count"].dtype == np.int64
    for value in (1, 0.5, "a long label", [1, 2]):
        kv.set_vecattr("b", "extra", value)
        assert kv.get_vecattr("b", "extra") == value


def test_locks_and_attributes_follow_their_keys(kv):
    kv.vectors_lockf = np.array([0, 1, 1], np.float32)
    kv["d"] = [5, 5]
    kv.sort_by_descending_frequency()
    assert kv.index_to_key == ["b", "c", "a", "d"] and kv.get_index("a") == 2
    assert kv.vectors_lockf.tolist() == [1, 1, 0, 1]
    assert kv["b"].tolist() == [3, 4] and kv.get_vecattr("b", "count") == 9


def test_resize_vectors_keeps_old_rows(kv):
    kv.index_to_key.append("d")
    kv.key_to_index["d"] = 3
    with pytest.raises(ValueError, match="4 keys"):
        kv.most_similar("a")
    kv.resize_vectors(seed=1)
    assert kv["b"].tolist() == [3, 4] and 0 < abs(kv["d"]).max() <= 0.5
    assert kv.get_vecattr("d", "count") == 0


def test_editing_a_mapped_table_leaves_the_file_alone(kv, tmp_path):
    kv.save(tmp_path / "kv")
    mapped = KeyedVectors.load(tmp_path / "kv", mmap="r")
    mapped["a"] = [9, 9]
    mapped.unit_normalize_all()
    assert mapped.norms == pytest.approx(1)
    assert contents(KeyedVectors.load(tmp_path / "kv")) == contents(kv)


def test_pickle_joblib_and_deepcopy(kv, tmp_path):
    kv["d"] = [1, 1]
    joblib.dump(kv, tmp_path / "kv")
    for twin in (pickle.loads(pickle.dumps(kv)), joblib.load(tmp_path / "kv"), copy.deepcopy(kv)):
        assert contents(twin) == contents(kv)
        twin.add_vectors(["a", "e"], np.zeros((2, 2)), replace=True)
        assert kv["a"].tolist() == [1, 0] and "e" not in kv


def test_removed_names_give_their_replacement(kv):
    with pytest.raises(AttributeError, match="key_to_index"):
        _ = kv.vocab
    with pytest.raises(AttributeError, match="index_to_key"):
        kv.index2word = []


@pytest.mark.parametrize("size", [-1, 65_537, 2.5, "3"])
def test_bad_vector_size(size):
    with pytest.raises((ValueError, TypeError), match="vector_size"):
        KeyedVectors(size)


def test_weak_vectors_depend_only_on_their_seed():
    first, again, other = (pseudorandom_weak_vector(50, seed) for seed in "aab")
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert abs(first).max() <= 0.01


@pytest.mark.parametrize("threads", [1, 3])
def test_starting_rows_are_gensims_however_they_are_split(monkeypatch, threads):
    monkeypatch.setattr(columns, "_VALUES_PER_TASK", 101)
    monkeypatch.setattr(columns, "_VALUES_PER_BLOCK", 33)
    expected = (np.random.default_rng(5).random((90, 7), np.float32) * 2 - 1) / 7
    assert np.array_equal(columns.uniform_rows(5, 3, 87, 7, threads), expected[3:])
