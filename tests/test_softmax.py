import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_softmax, logsumexp

from wordvane import DivergenceError, SoftmaxSkipGram, cooccurrence
from wordvane.vectors.softmax import ExactPass


def problem(count, size, scale=0.5):
    random = np.random.default_rng(count)
    words, contexts = random.normal(0, scale, (2, count, size)).astype(np.float32)
    counts = random.integers(1, 9, (count, count)) * (random.random((count, count)) < 0.3)
    counts[count // 2] = 0
    return words, contexts, np.log(random.dirichlet(np.ones(count))), counts


def native(words, contexts, log_base, counts, threads=2):
    exact = ExactPass(words, contexts, log_base)
    blocks = list(exact.blocks(sparse.csr_array(counts, dtype=np.float32), threads, True))
    return (
        sum(block.loss for block in blocks),
        np.concatenate([block.log_normalisers for block in blocks]),
        np.concatenate([block.word_gradients for block in blocks]),
        exact.context_gradients(),
    )


def twin(words, contexts, log_base, counts):
    scores = words.astype(float) @ contexts.T + log_base
    logs = log_softmax(scores, axis=1)
    errors = counts.sum(axis=1, keepdims=True) * np.exp(logs) - counts
    return -np.sum(counts * logs), logsumexp(scores, axis=1), errors @ contexts, errors.T @ words


@pytest.mark.parametrize(
    "shape", [(1, 1), (7, 3), (97, 16), (225, 100), (770, 33), (800, 5, 6.0)], ids=str
)
def test_kernel_agrees_with_numpy(simd_target, shape):
    for found, wanted in zip(native(*problem(*shape)), twin(*problem(*shape)), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=2e-5 * np.abs(wanted).max())


def test_gradients_by_finite_differences():
    words, contexts, log_base, counts = problem(9, 4)
    gradients, step = native(words, contexts, log_base, counts)[2:], 2**-6
    for vectors, gradient in zip([words, contexts], gradients, strict=True):
        for place in np.ndindex(vectors.shape):
            losses = []
            for move in (step, -2 * step, step):
                vectors[place] += move
                losses.append(native(words, contexts, log_base, counts)[0])
            assert gradient[place] == pytest.approx((losses[0] - losses[1]) / 2 / step, abs=3e-3)


def test_threads_do_not_change_the_bits():
    case = problem(1600, 8)
    assert all(map(np.array_equal, native(*case, threads=1), native(*case, threads=3)))


def test_counts_outside_the_vocabulary_never_reach_c():
    words, contexts, log_base, counts = problem(7, 3)
    with pytest.raises(ValueError, match="do not fit"):
        native(words, contexts[:5], log_base[:5], counts)


@pytest.fixture(scope="module")
def sentences(topic_sentences):
    return [["the", *words, "the"] for words in topic_sentences[:600]]


@pytest.mark.parametrize(
    "base", ["uniform", "unigram", np.arange(1, 322)], ids=lambda b: str(b)[:7]
)
def test_loss_is_the_exact_likelihood_and_falls(sentences, base, tmp_path):
    model = SoftmaxSkipGram(sentences, 10, 3, base, epochs=15)
    first, *_, last = model.loss_history
    assert len(model.loss_history) == 15 and last < first - 1
    model.save(tmp_path / "model")
    likelihood = (
        SoftmaxSkipGram.load(tmp_path / "model").context_model().log_likelihood(sentences, 3)
    )
    model.train(sentences, epochs=1)
    assert model.loss_history[-1] == pytest.approx(-likelihood, rel=1e-6)
    assert all(key[0] == "c" for key, _ in model.wv.most_similar("c1"))


def test_unigram_base_is_the_marginal_of_the_pairs_so_words_add(sentences):
    model = SoftmaxSkipGram(sentences, 10, base="unigram", epochs=5)
    totals = cooccurrence(sentences, 5, weighting="flat").matrix.sum(axis=0)
    beliefs = model.context_model()
    assert beliefs.base == pytest.approx(totals / totals.sum())
    assert beliefs.compose(["a1", "b2"]) == pytest.approx(model.wv["a1"] + model.wv["b2"], abs=1e-6)
    uniform = SoftmaxSkipGram(sentences, 10, epochs=5).context_model()
    assert uniform.sum_gap(["a1", "b2"]).divergence > 0.1


def test_penalty_helps_on_held_out_text(sentences):
    plain, penalised = (
        SoftmaxSkipGram(sentences[:300], 40, **options).context_model()
        for options in ({"l2": 0}, {})
    )
    assert plain.log_likelihood(sentences[:300]) > penalised.log_likelihood(sentences[:300])
    assert plain.log_likelihood(sentences[300:]) < penalised.log_likelihood(sentences[300:])


@pytest.mark.parametrize("size", [1, 2, 50])
@pytest.mark.parametrize("corpus", [[["a", "a"]], [["a", "b"], ["lone"]], [["a", "b"]] * 9999])
def test_tiny_vocabularies_train(corpus, size):
    model = SoftmaxSkipGram(corpus, size, min_count=1, l2=0, epochs=60)
    assert model.context_model().log_likelihood(corpus) > -0.05


def test_default_penalty_spares_a_toy_corpus():
    model = SoftmaxSkipGram([["I", "saw", "a", "cat"]], 5, 1, min_count=1).context_model()
    assert model.probabilities("saw")[model.key_to_index["I"]] == pytest.approx(0.5, abs=0.02)


def test_probabilities_follow_their_words_when_wv_is_sorted(sentences):
    model = SoftmaxSkipGram(sentences, 10, base=np.arange(1, 322), epochs=3, sorted_vocab=0)
    before = model.context_model()
    model.wv.sort_by_descending_frequency()
    after = model.context_model()
    rows = [before.key_to_index[key] for key in after.index_to_key]
    assert rows != sorted(rows)
    assert after.probabilities(["a1", "a2"]) == pytest.approx(
        before.probabilities(["a1", "a2"])[rows]
    )


@pytest.mark.parametrize(
    "bad", [{"base": "zipf"}, {"base": [1, 2]}, {"base": [0]}, {"l2": -1}], ids=str
)
def test_bad_settings_are_named(sentences, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        SoftmaxSkipGram(sentences, **bad)


@pytest.mark.parametrize("epochs", [1, 10])
def test_a_run_that_ends_far_worse_than_it_began_is_an_error(sentences, epochs):
    with pytest.raises(DivergenceError, match="alpha=100"):
        SoftmaxSkipGram(sentences, 10, alpha=100, epochs=epochs)
