"""PMI itself, and the other models as factorisations of it."""

import _thread
import threading
from functools import partial

import numpy as np
import pytest

from wordvane import PMI, EmptyCorpusError, GloVe, SoftmaxSkipGram, Word2Vec, cooccurrence
from wordvane.corpus import cooccurrence as counting
from wordvane.training.pmi import PmiMethod

WORDS, WINDOW = 30, 2


@pytest.fixture(scope="module")
def walks():
    """Walks on a random chain whose words differ in frequency, and whose PMI has full rank."""
    random = np.random.default_rng(0)
    weights = random.lognormal(0, 1.5, (WORDS, WORDS)) / np.arange(2, WORDS + 2)
    thresholds = np.cumsum(weights / weights.sum(axis=1, keepdims=True), axis=1)
    steps = [random.integers(WORDS, size=5000)]
    for _ in range(19):
        steps.append((thresholds[steps[-1], :-1] < random.random((5000, 1))).sum(axis=1))
    return np.transpose(steps)


def dense_counts(corpus, window):
    return cooccurrence(corpus, window, weighting="flat").matrix.toarray().astype(float)


def without_row_and_column_terms(matrix, cells):
    rows, columns = np.nonzero(cells)
    terms = np.hstack([np.eye(WORDS)[rows], np.eye(WORDS)[columns]])
    return matrix[cells] - terms @ np.linalg.lstsq(terms, matrix[cells], rcond=None)[0]


@pytest.mark.parametrize(
    "train",
    [
        partial(SoftmaxSkipGram, epochs=100),
        partial(SoftmaxSkipGram, epochs=100, base="unigram"),
        partial(Word2Vec, sg=1, sample=0, shrink_windows=False, epochs=10, workers=2),
        partial(GloVe, weighting="flat", epochs=300),
    ],
    ids=["softmax", "softmax on unigram", "negative sampling", "GloVe"],
)
def test_every_model_recovers_pmi_and_the_probabilities(walks, train):
    model, counts = train(walks, 40, WINDOW).context_model(), dense_counts(walks, WINDOW)
    cells, totals = counts >= 50, counts.sum(axis=1)
    pmi = np.log(np.maximum(counts, 1) * totals.sum() / np.outer(totals, totals))
    scores = model.word_vectors @ model.context_vectors.T
    found, wanted = (without_row_and_column_terms(m, cells) for m in (scores, pmi))
    assert cells.sum() > 600 and np.corrcoef(found, wanted)[0, 1] > 0.95
    best = np.sum(counts * np.log(np.maximum(counts, 1) / totals[:, None])) / totals.sum()
    assert model.log_likelihood(walks, WINDOW) == pytest.approx(best, abs=0.01)  # needs the base
    assert model.marginal == pytest.approx(totals / totals.sum(), rel=0.15)


@pytest.mark.parametrize("options", [{}, {"shrink_windows": False}, {"cbow_mean": 0}], ids=str)
def test_cbow_given_a_whole_window_predicts_as_it_was_trained_to(walks, options):
    model = Word2Vec(walks[:500], 10, WINDOW, sample=0, ns_exponent=1, workers=2, **options)
    beliefs, context = model.context_model(), list(range(3 if model.shrink_windows else 4))
    odds = dict(model.predict_output_word(context, topn=WORDS))
    wanted = beliefs.base * [odds[key] for key in beliefs.index_to_key]
    assert beliefs.probabilities(context) == pytest.approx(wanted / wanted.sum(), rel=1e-4)


def test_word2vecs_marginal_is_after_subsampling(walks):
    model = Word2Vec(walks[:500], 5, sg=1, epochs=1)
    beliefs, counts = model.context_model(), model.wv.expandos["count"]
    kept = counts * (model.wv.expandos["sample_int"] / 2**32)
    assert beliefs.marginal == pytest.approx(kept / kept.sum())
    assert beliefs.base == pytest.approx(counts**0.75 / np.sum(counts**0.75))


@pytest.mark.parametrize("train", [PMI, partial(Word2Vec, hs=1, negative=0)])
def test_models_without_probabilities_say_so(walks, train):
    with pytest.raises(RuntimeError, match="no context model"):
        train(walks[:100], 5).context_model()


@pytest.mark.parametrize(
    ("corpus_size", "size", "shift", "smoothing"),
    [(40, 10, 1, 0.75), (40, 300, 2, 1), (100, 10, 3, 0.5)],
    ids=["dense", "more dimensions than words", "sparse"],
)
def test_vectors_are_the_truncated_svd(lee_sentences, corpus_size, size, shift, smoothing):
    corpus = lee_sentences[:corpus_size]
    model, counts = PMI(corpus, size, 3, shift, smoothing=smoothing), dense_counts(corpus, 3)
    base = counts.sum(axis=0) ** smoothing
    ratios = counts / counts.sum(axis=1, keepdims=True) / (base / base.sum())
    left, values, right = np.linalg.svd(np.log(np.maximum(ratios / shift, 1)))
    assert model.wv.vectors.shape == (len(counts), size) and model.wv.vectors.dtype == np.float32
    words, contexts = model.wv.vectors, model.context_vectors
    weighted = left[:, :size] * values[:size]
    np.testing.assert_allclose(words @ contexts.T, weighted @ right[:size], atol=2e-3)
    np.testing.assert_allclose(words @ words.T, weighted @ left[:, :size].T, atol=2e-3)
    left_over = np.sum(values[size:] ** 2) / np.sum(values**2)
    assert model.loss_history == [pytest.approx(left_over, abs=1e-5)]


def test_workers_change_nothing_and_the_seed_next_to_nothing(lee_sentences, monkeypatch):
    monkeypatch.setattr(counting, "BAND_CELLS", 10_000)
    one, two, other = (
        PMI(lee_sentences[:100], 8, **options).wv.vectors
        for options in ({"workers": 1}, {"workers": 2}, {"seed": 2})
    )
    assert np.array_equal(one, two) and np.allclose(one, other, atol=2e-3)


def test_a_matrix_of_low_rank_is_fitted_exactly_and_repeatably():
    first, second = (PMI([[n % 2, n + 2] for n in range(400)] * 5, 10) for _ in range(2))
    assert first.loss_history == [pytest.approx(0, abs=1e-5)]
    assert np.array_equal(first.wv.vectors, second.wv.vectors)


def test_steps_files_and_more_text(topic_sentences, tmp_path):
    sentences, model = topic_sentences[:600], PMI(vector_size=8)
    model.build_vocab(sentences)
    model.train(sentences, total_examples=model.corpus_count, epochs=model.epochs)
    assert np.array_equal(model.wv.vectors, PMI(iter(sentences), 8).wv.vectors)
    assert all(key[0] == "c" for key, _ in model.wv.most_similar("c1"))
    model.save(tmp_path / "model")
    loaded = PMI.load(tmp_path / "model", mmap="r")
    assert np.array_equal(loaded.context_vectors, model.context_vectors)
    more = [["a1", "new", "a2"]] * 9
    loaded.build_vocab(more, update=True)
    with pytest.raises(ValueError, match="old text and the new together"):
        loaded.train(more)
    assert np.array_equal(loaded.wv["c1"], model.wv["c1"])
    loaded.train(sentences + more)
    assert loaded.wv.most_similar("new")[0][0][0] == "a"


def test_ctrl_c_leaves_the_vectors_as_they_were(topic_sentences, monkeypatch):
    def interrupt_and_go_on(method, *arguments):
        _thread.interrupt_main()
        while not method._cancelled:
            threading.Event().wait(0.01)
        return each_band(method, *arguments)

    model, each_band = PMI(topic_sentences, 8), PmiMethod._each_band
    before = model.wv.vectors.copy()
    monkeypatch.setattr(PmiMethod, "_each_band", interrupt_and_go_on)
    with pytest.raises(KeyboardInterrupt):
        model.train(topic_sentences[:900])
    assert np.array_equal(model.wv.vectors, before)
    assert not [thread for thread in threading.enumerate() if "wordvane" in thread.name]


def test_what_pmi_cannot_do_is_refused(topic_sentences):
    with pytest.raises(EmptyCorpusError, match="Lower shift"):
        PMI(topic_sentences, shift=1e6)
    for bad in ({"shift": 0}, {"smoothing": 2}, {"singular_exponent": -1}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            PMI(topic_sentences, **bad)
    model = PMI(topic_sentences, 5)
    with pytest.raises(ValueError, match="counts alone"):
        model.use_pretrained(model.wv)
    model.wv.vectors_lockf = np.zeros(1)
    with pytest.raises(ValueError, match="vectors_lockf"):
        model.train(topic_sentences)


def test_context_vectors_follow_their_words_through_adding_and_sorting(topic_sentences):
    model = PMI(topic_sentences[:600], 5, sorted_vocab=0)
    before = dict(zip(model.wv.index_to_key, model.context_vectors.tolist(), strict=True))
    model.wv.add_vectors(["added"], np.ones((1, 5)))
    model.wv.set_vecattr("added", "count", 10**6)
    model.wv.sort_by_descending_frequency()
    after = dict(zip(model.wv.index_to_key, model.context_vectors.tolist(), strict=True))
    assert after == {"added": [0] * 5, **before}
