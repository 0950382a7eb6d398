import itertools
import math
import pickle

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp, softmax

from wordvane import ContextModel, EmptyCorpusError, skipgram_pairs

COUNT, SIZE = 40, 6
KEYS = [f"w{n}" for n in range(COUNT)]
RANDOM = np.random.default_rng(0)
U, T = RANDOM.normal(0, 0.6, (2, COUNT, SIZE))
BASE, MARGINAL = RANDOM.dirichlet(np.ones(COUNT), 2)
TABLE = softmax(U @ T.T + np.log(BASE), axis=1)  # p(w | c) is at [c, w]


@pytest.fixture
def model():
    return ContextModel(KEYS, U, T, BASE, MARGINAL)


def divergence(q, p):
    return np.sum(q * np.log(q / p), axis=-1)


def chances_at(vector):
    return softmax(T @ vector + np.log(BASE))


def test_worked_example():
    model = ContextModel(["I", "saw"], [[1, 0], [0, 1]], [[0, 1], [1, 0]])
    assert model.probabilities("saw") == pytest.approx([0.731, 0.269], abs=5e-4)
    surer = ContextModel(["I", "saw"], [[1, 0], [0, 1]], [[0, 10], [1, 0]])
    assert surer.probabilities(["saw"])[0] == pytest.approx(math.exp(10) / (math.exp(10) + 1))


@pytest.mark.parametrize("length", [1, 2, 3])
def test_several_words_against_bayes_on_the_joint_distribution(length):
    """A hidden w gives rise to each c independently. T is one-hot, so U can hold any p(w | c)."""
    random = np.random.default_rng(1)
    prior, base = random.dirichlet(np.ones(4), 2)
    emission = random.dirichlet(np.ones(4), 4)  # p(c | w) is at [w, c]
    scores = np.log(prior * emission.T / base) + random.normal(size=(4, 1))
    model = ContextModel(range(4), scores, np.eye(4), base, prior)
    for words in itertools.product(range(4), repeat=length):
        joint = prior * emission[:, words].prod(axis=1)
        assert model.probabilities(list(words)) == pytest.approx(joint / joint.sum(), rel=1e-10)


def test_large_scores_are_stable():
    model = ContextModel(KEYS, 100 * U, 100 * T)
    wanted = log_softmax(1e4 * T @ (U[0] + U[1]))
    assert model.log_probabilities(["w0", "w1"]) == pytest.approx(wanted)
    assert model.probabilities(["w0", "w1"]).sum() == pytest.approx(1)
    assert model.log_normalisers == pytest.approx(
        logsumexp(1e4 * U @ T.T, axis=1) - np.log(COUNT), rel=1e-5
    )
    assert model.paraphrase("w3", 1)[0][1] < 0.01
    assert model.compose(["w0", "w1"]) == pytest.approx(100 * (U[0] + U[1]))
    assert model.perplexity([KEYS]) == math.inf


def test_paraphrases_are_the_nearest_in_divergence(model):
    wanted = divergence(model.probabilities(["w1", "w2"]), TABLE)
    keys, divergences = zip(*model.paraphrase(["w1", "w2"], topn=99), strict=True)
    assert list(keys) == [KEYS[row] for row in wanted.argsort()]
    assert divergences == pytest.approx(np.sort(wanted), abs=1e-5)
    assert model.paraphrase("w5", 1) == [("w5", pytest.approx(0, abs=1e-5))]
    assert model.paraphrase("w5", 3, exclude="w5") == model.paraphrase("w5", 4)[1:]


def test_composition_is_the_sum_when_the_base_is_the_marginal():
    model = ContextModel(KEYS, U, T, BASE)
    assert model.compose(["w1", "w2", "w1"]) == pytest.approx(2 * U[1] + U[2], abs=1e-9)
    gap = model.sum_gap(["w1", "w2"])
    assert (gap.cosine, gap.distance, gap.divergence) == pytest.approx((1, 0, 0), abs=1e-6)


def test_otherwise_it_matches_moments_and_beats_the_sum(model):
    words, plain = ["w1", "w2"], U[1] + U[2]
    best, q, gap = model.compose(words), model.probabilities(words), model.sum_gap(iter(words))
    assert chances_at(best) @ T == pytest.approx(q @ T, abs=1e-7)
    assert gap.distance == pytest.approx(np.linalg.norm(best - plain)) and gap.distance > 0.5
    lost = divergence(q, chances_at(plain)) - divergence(q, chances_at(best))
    assert gap.divergence == pytest.approx(lost) and lost > 0.1 and gap.cosine < 0.99


def test_composition_with_more_dimensions_than_words():
    model = ContextModel(KEYS[:3], U[:3], T[:3], marginal=[1, 2, 7])
    found = softmax(T[:3] @ model.compose(["w0", "w1"]))
    assert found == pytest.approx(model.probabilities(["w0", "w1"]), abs=1e-7)


def test_analogy_finds_the_planted_word():
    vectors = np.vstack([U[1] - U[2] + U[3], U[1:]])
    answers = ContextModel(KEYS, vectors, T, BASE, MARGINAL).analogy(["w1", "w3"], "w2", topn=99)
    assert answers[0] == ("w0", pytest.approx(0, abs=1e-5))
    assert {key for key, _ in answers} == set(KEYS) - {"w1", "w2", "w3"}


def test_likelihood_is_the_mean_over_the_pairs(model):
    sentences = np.random.default_rng(2).choice(KEYS, (30, 7)).tolist()
    pairs = [[KEYS.index(key) for key in pair] for pair in skipgram_pairs(sentences, 2)]
    wanted = np.mean([np.log(TABLE[c, w]) for c, w in pairs])
    noisy = [[*words[:3], "unknown", *words[3:]] for words in sentences]
    assert model.log_likelihood(noisy, 2) == pytest.approx(wanted, rel=1e-6)
    assert model.perplexity(sentences, 2) == pytest.approx(np.exp(-wanted), rel=1e-5)
    assert ContextModel(KEYS, 0 * U, T).perplexity(sentences) == pytest.approx(COUNT)
    with pytest.raises(EmptyCorpusError, match="in the vocabulary"):
        model.log_likelihood([["none", "known"]])


def test_it_is_a_snapshot_that_pickles():
    vectors = U.copy()
    model = ContextModel(KEYS, vectors, T, 5 * BASE)
    vectors[:] = 0
    assert pickle.loads(pickle.dumps(model)).probabilities("w4") == pytest.approx(TABLE[4])
    with pytest.raises(ValueError, match="read-only"):
        model.word_vectors[0] = 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"keys": KEYS[1:]}, "39 keys"),
        ({"keys": ["same"] * COUNT}, "distinct"),
        ({"context_vectors": T[:, :2]}, "shape"),
        ({"word_vectors": U * np.nan}, "word_vectors must hold finite"),
        ({"word_vectors": {"w0": 1}}, "word_vectors must be an array"),
        ({"base": BASE[1:]}, "base must have a weight"),
        ({"base": np.log(BASE)}, "base must be finite and above 0"),
        ({"marginal": 0 * BASE}, "marginal must be finite and above 0"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ContextModel(**{"keys": KEYS, "word_vectors": U, "context_vectors": T, **change})


def test_bad_queries(model):
    with pytest.raises(KeyError, match="absent"):
        model.probabilities(["w1", "absent"])
    with pytest.raises(ValueError, match="at least one"):
        model.compose([])
    with pytest.raises(ValueError, match="topn"):
        model.paraphrase("w1", -1)
