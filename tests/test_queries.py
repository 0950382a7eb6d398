"""Similarity queries: the same answers as gensim's, and right ones where its are not."""

import numpy as np
import pytest

from wordvane.models.keyedvectors import Int8Indexer, KeyedVectors


@pytest.fixture
def kv():
    vectors = np.random.default_rng(0).standard_normal((500, 24), np.float32)
    return KeyedVectors.from_arrays([f"w{i}" for i in range(500)], vectors)


def assert_close(ours, theirs):
    if isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_close(*pair)
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)


RAW = np.arange(24, dtype=np.float32) / 50
CALLS = [
    ("most_similar", "w1"),
    ("most_similar", ["w1", RAW], ["w2"]),
    ("most_similar", [("w1", 2.5), 7], [("w2", -0.5)], 3),
    ("most_similar", None, "w2", None),
    ("most_similar", "w1", None, 5, 100, 200),
    ("most_similar", "w1", None, 1000, 0, None, 20),
    ("most_similar", np.eye(24)[:3]),
    ("most_similar_cosmul", ["w1", "w3"], ["w2"]),
    ("most_similar_cosmul", [RAW], None, None),
    ("similar_by_word", "w4", 3, 50),
    ("similar_by_vector", RAW),
    ("most_similar_to_given", "w1", ["w5", "w6", "w7"]),
    ("similarity", "w1", "w2"),
    ("distance", "w1", "w2"),
    ("distances", "w1"),
    ("distances", RAW, ["w3", "w4"]),
    ("cosine_similarities", RAW, np.eye(24)),
    ("n_similarity", ["w1", "w2", "missing"], ["w3"]),
    ("relative_cosine_similarity", "w1", "w2"),
    ("closer_than", "w1", "w2"),
    ("rank", "w1", "w2"),
    ("rank_by_centrality", ["w1", "w2", "w3", "missing"]),
    ("rank_by_centrality", ["w1", "w2", "w3"], False),
    ("doesnt_match", ["w1", "w2", "w3", "w4"]),
    ("get_mean_vector", ["w1", "missing", RAW], [1, 5, -2]),
    ("get_mean_vector", ["w1", "w2"], None, False, True),
    ("get_mean_vector", ["missing"]),
    ("get_normed_vectors",),
    ("wmdistance", ["w1", "w1", "w2"], ["w3", "missing", "w2"]),
    ("wmdistance", ["w1"], ["missing"]),
]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:gensim")
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_same_answer_as_gensim(kv, call):
    name, *arguments = call
    assert_close(getattr(kv, name)(*arguments), getattr(kv.to_gensim(), name)(*arguments))


def test_a_key_and_its_unit_vector_score_alike(kv):
    assert kv.most_similar("w1") == kv.most_similar(kv.get_vector("w1", norm=True), topn=11)[1:]


def assign(kv, vector):
    kv["w9"] = vector


def write_in_place(kv, vector):
    kv.vectors[9] = vector


def rebind(kv, vector):
    kv.vectors = np.vstack([kv.vectors[:9], vector, kv.vectors[10:]]).astype(np.float64)


@pytest.mark.parametrize("edit", [assign, write_in_place, rebind])
def test_norms_are_never_stale(kv, edit):
    kv.fill_norms()
    kv.most_similar("w1")
    edit(kv, 35 * kv["w1"])
    assert_close(kv.most_similar("w1", topn=1), [("w9", 1.0)])
    assert_close(kv.norms[9], 35 * kv.norms[1])


def test_a_zero_vector_scores_zero(kv):
    kv["zero"] = np.zeros(24)
    assert kv.similarity("zero", "w1") == 0 and kv.most_similar("w1", topn=None)[-1] == 0
    assert not kv.most_similar("zero", topn=None).any()
    assert not kv.get_normed_vectors()[-1].any()


@pytest.mark.parametrize("query", [np.full(24, np.nan), np.ones(23), np.ones(1)])
@pytest.mark.parametrize("method", ["most_similar", "most_similar_cosmul", "distances"])
def test_bad_query_vectors(kv, method, query):
    with pytest.raises(ValueError, match=r"NaN|shape"):
        getattr(kv, method)(query)


def test_a_string_is_not_a_list_of_keys(kv):
    for method in (kv.doesnt_match, kv.get_mean_vector, kv.most_similar_batch):
        with pytest.raises(TypeError, match="list of keys"):
            method("w1 w2 w3")


def test_cosmul_honours_restrict_vocab(kv):
    assert {key for key, _ in kv.most_similar_cosmul("w1", restrict_vocab=3)} == {"w0", "w2"}


def test_candidates(kv):
    candidates = ["w400", "w1", "w30", "w30", "w7"]
    expected = [pair for pair in kv.most_similar("w1", topn=500) if pair[0] in candidates]
    assert kv.most_similar("w1", candidates=candidates) == expected
    assert kv.most_similar_batch(["w1"], candidates=candidates) == [expected]
    assert kv.most_similar("w1", candidates=[]) == []
    assert kv.most_similar_batch(["w1"], candidates=[]) == [[]]


@pytest.mark.parametrize("options", [{}, {"topn": 600}, {"topn": 0}, {"restrict_vocab": 40}])
def test_batch(kv, options):
    for queries in (["w1", RAW, ["w2", ("w3", -1)], 7], kv.vectors[:70], []):
        expected = [kv.most_similar(query, **options) for query in queries]
        assert kv.most_similar_batch(queries, **options) == expected


@pytest.mark.parametrize("offset", [0, 20])  # 20 packs every vector into a narrow cone
def test_the_index_gives_the_exact_result(kv, offset):
    kv.vectors += offset
    kv.vectors[100], kv.vectors[101] = 0, np.nan
    index = Int8Indexer(kv)
    for key in kv.index_to_key[:50]:
        assert kv.most_similar(key, indexer=index) == kv.most_similar(key)
    assert index.most_similar(RAW, 5) == kv.most_similar(RAW, topn=5)


def rewrite_all(kv, vector):
    kv.vectors[:] = kv.vectors[::-1] * 2
    kv.vectors[9] = kv["w1"]


@pytest.mark.parametrize("edit", [assign, rebind, rewrite_all])
def test_the_index_follows_changes(kv, edit):
    index = Int8Indexer(kv)
    edit(kv, kv["w1"])
    assert kv.most_similar("w1", topn=1, indexer=index)[0][0] == "w9"


def test_other_indexers_get_the_unit_query(kv):
    class Echo:
        def most_similar(self, vector, num_neighbors):
            return [(num_neighbors, np.linalg.norm(vector))]

    assert_close(kv.most_similar(["w1", "w2"], topn=4, indexer=Echo()), [(4, 1.0)])
