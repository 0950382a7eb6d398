"""Word2Vec as users call it, with gensim as the reference where they should agree."""

import subprocess
import sys
import zlib

import gensim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane import EmptyCorpusError, Word2Vec
from wordvane.corpus.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

OBJECTIVES = [{"negative": 5}, {"hs": 1, "negative": 0}, {"hs": 1, "negative": 5}]


def topic_purity(wv):
    return np.mean([wv.most_similar(word, topn=1)[0][0][0] == word[0] for word in wv.index_to_key])


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_learns_topics_while_the_loss_falls(topic_sentences, sg, objective):
    model = Word2Vec(topic_sentences, 24, sg=sg, sample=0, compute_loss=True, **objective)
    assert topic_purity(model.wv) == 1
    assert len(model.loss_history) == 5
    assert model.loss_history[-1] < 0.8 * model.loss_history[0]


def rule(word, count, min_count):
    return {"a": RULE_DISCARD, "b": RULE_KEEP}.get(word, RULE_DEFAULT)


corpora = st.lists(
    st.lists(st.sampled_from("aaabbcdefghij"), min_size=1, max_size=8), min_size=1, max_size=12
)


@given(
    corpora,
    corpora,
    st.fixed_dictionaries(
        {
            "min_count": st.integers(0, 3),
            "max_vocab_size": st.none() | st.integers(2, 8),
            "max_final_vocab": st.none() | st.integers(1, 8),
            "sorted_vocab": st.booleans(),
            "sample": st.sampled_from([0, 0.05, 1, 2]),
            "seed": st.integers(0, 9),
        }
    ),
    st.sampled_from([None, rule]),
)
def test_vocabulary_and_starting_vectors_are_gensims(first, second, settings, trim_rule):
    ours, theirs = (
        Word2Vec(vector_size=3, **settings),
        gensim.models.Word2Vec(vector_size=3, **settings),
    )
    for corpus, update in [(first, False), (second, True)]:
        theirs.build_vocab(corpus, update=update, trim_rule=trim_rule)
        if not len(theirs.wv):
            with pytest.raises(EmptyCorpusError):
                ours.build_vocab(corpus, trim_rule=trim_rule)
            return
        ours.build_vocab(corpus, update=update, trim_rule=trim_rule)
        assert ours.wv.index_to_key == theirs.wv.index_to_key
        assert np.array_equal(ours.wv.vectors, theirs.wv.vectors)
        assert np.array_equal(ours.wv.expandos["count"], theirs.wv.expandos["count"])
        np.testing.assert_allclose(
            ours.wv.expandos["sample_int"], theirs.wv.expandos["sample_int"], atol=2
        )
        for name in ("corpus_count", "corpus_total_words", "effective_min_count"):
            assert getattr(ours, name) == getattr(theirs, name)


def test_same_bits_in_another_process(topic_sentences, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(map(" ".join, topic_sentences)))
    call = f"Word2Vec({str(path)!r}, sg=1, workers=4, epochs=30, vector_size=20).wv.vectors"
    script = f"import zlib; from wordvane import Word2Vec; print(zlib.crc32({call}))"
    elsewhere = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    here = Word2Vec(topic_sentences, sg=1, workers=4, epochs=30, vector_size=20)
    assert int(elsewhere.stdout) == zlib.crc32(here.wv.vectors)


@pytest.mark.parametrize("batch_words", [4, 50_000])
def test_every_token_of_a_long_sentence_is_trained(batch_words):
    sentence = list(range(15_000))
    model = Word2Vec(vector_size=8, min_count=1, sample=0, batch_words=batch_words, workers=3)
    model.build_vocab([sentence])
    before = model.wv.vectors.copy()
    assert model.train([sentence], epochs=2) == (30_000, 30_000)
    assert (model.wv.vectors != before).any(axis=1).all()


def test_subsampling_keeps_as_many_words_as_gensim(lee_sentences):
    kept = []
    for model in (Word2Vec(vector_size=4), gensim.models.Word2Vec(vector_size=4)):
        model.build_vocab(lee_sentences)
        kept.append(model.train(lee_sentences, total_examples=300, epochs=2))
    assert kept[0] == pytest.approx(kept[1], rel=0.01)


@pytest.mark.parametrize("sg", [0, 1])
def test_loss_is_gensims_sum_for_any_workers(topic_sentences, sg):
    settings = {"vector_size": 16, "sg": sg, "sample": 0, "compute_loss": True}
    wanted = gensim.models.Word2Vec(
        topic_sentences, workers=1, **settings
    ).get_latest_training_loss()
    models = [Word2Vec(topic_sentences, workers=n, **settings) for n in (1, 2, 4)]
    losses = [model.get_latest_training_loss() for model in models]
    assert losses == pytest.approx([wanted] * 3, rel=0.08)
    assert max(losses) < 1.02 * min(losses)


def test_train_leaves_the_settings_and_honours_the_constructors(topic_sentences):
    model = Word2Vec(vector_size=8, compute_loss=True)
    model.build_vocab(topic_sentences)
    model.train(topic_sentences, epochs=2, start_alpha=0.05, end_alpha=0)
    assert (model.epochs, model.alpha, model.min_alpha) == (5, 0.025, 0.0001)
    model.train(topic_sentences)
    assert len(model.loss_history) == 7


def test_a_badly_wrong_pair_is_still_learned():
    model = Word2Vec(vector_size=2, sg=1, min_count=1, sample=0, negative=1)
    model.build_vocab([["a", "b"]])
    model.wv.vectors[:], model.syn1neg[:] = 3, -3
    model.train([["a", "b"]], epochs=1, compute_loss=True)
    assert model.get_latest_training_loss() == pytest.approx(36, rel=0.01)
    assert (model.syn1neg > -3).all()


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("settings", [{"alpha": 0.1}, {"window": 500}, {"negative": 100}])
def test_repetitive_walks_stay_stable(sg, settings):
    """30 nodes in 5 rings, two of them a single edge, which a walk crosses again and again."""
    random, sizes = np.random.default_rng(0), {"a": 2, "b": 2, "c": 8, "d": 8, "e": 10}
    walks = [
        [f"{ring}{node}" for node in np.cumsum(random.choice([-1, 1], 40)) % size]
        for _ in range(60)
        for ring, size in sizes.items()
    ]
    model = Word2Vec(walks, 32, sg=sg, sample=0, epochs=2, **({"window": 10} | settings))
    assert topic_purity(model.wv) >= 0.85
    assert np.abs(model.wv.vectors).max() < 10


def test_fresh_data_is_read_each_epoch_until_it_repeats(topic_sentences):
    class Passes:
        def __init__(self, *parts):
            self.parts, self.reads = parts, 0

        def __iter__(self):
            self.reads += 1
            return iter(self.parts[min(self.reads, len(self.parts)) - 1])

    steady, changing = Passes(topic_sentences), Passes(topic_sentences, topic_sentences[:100])
    same = Word2Vec(steady, 8).wv.vectors == Word2Vec(topic_sentences, 8).wv.vectors
    assert same.all() and steady.reads == 2
    model = Word2Vec(vector_size=8)
    model.build_vocab(topic_sentences)
    assert model.train(changing)[1] == 12 * (2000 + 4 * 100)
    assert changing.reads == 3


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}])
def test_scores_and_predictions_are_gensims(lee_sentences, settings):
    model = Word2Vec(lee_sentences, 20, hs=1, epochs=1, **settings)
    theirs, sample = model.to_gensim(), [words[:30] for words in lee_sentences[:5]]
    np.testing.assert_allclose(
        model.score(sample), theirs.score(sample, 5), rtol=0.03
    )  # its table is off by 2%
    ours, wanted = (m.predict_output_word(["the", "prime", "?!"], 5) for m in (model, theirs))
    assert dict(ours) == pytest.approx(dict(wanted), rel=1e-4)


def test_scores_are_log_probabilities(topic_sentences):
    model = Word2Vec(topic_sentences, 9, sg=1, hs=1, negative=0)
    model.wv.vectors[:] = model.wv["b1"]  # every word now predicts the same distribution
    together = model.score([[word, word] for word in model.wv.index_to_key])
    assert np.exp(together / 2).sum() == pytest.approx(1, rel=1e-4)


def test_update_with_hs_keeps_what_old_words_predict(topic_sentences):
    model = Word2Vec(topic_sentences, 16, sg=1, hs=1, negative=0, sample=0)
    before = model.score(topic_sentences[:200]).sum()
    new_topic = [[f"z{word[1:]}" for word in words] for words in topic_sentences[:300]]
    model.build_vocab(new_topic, update=True)
    assert model.score(topic_sentences[:200]).sum() == pytest.approx(before, rel=0.04)
    model.train(new_topic + topic_sentences)
    assert topic_purity(model.wv) == 1


@pytest.mark.parametrize("added", [[], ["new"]])
def test_output_rows_follow_a_sorted_vocabulary(topic_sentences, added):
    model = Word2Vec(topic_sentences, 8, hs=1, sorted_vocab=0)
    outputs, scores = (
        dict(zip(model.wv.index_to_key, model.syn1neg, strict=True)),
        model.score(topic_sentences[:50]),
    )
    model.wv.add_vectors(added, np.ones((len(added), 8)))
    model.wv.sort_by_descending_frequency()
    assert model.score(topic_sentences[:50]).sum() == pytest.approx(scores.sum(), rel=1e-3)
    assert all(
        np.array_equal(model.syn1neg[model.wv.get_index(k)], row) for k, row in outputs.items()
    )


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_gensims_models_go_on_training_and_come_back(topic_sentences, objective, tmp_path):
    theirs = gensim.models.Word2Vec(
        topic_sentences, vector_size=16, sg=1, sample=0, epochs=2, **objective
    )
    ours = Word2Vec(topic_sentences, 16, sg=1, sample=0, epochs=2, compute_loss=True, **objective)
    loss_of_ours = ours.loss_history[-1]
    path = str(tmp_path / "gensim.model")
    theirs.save(path, sep_limit=0)
    for model in (Word2Vec.load(path), Word2Vec.load(path, mmap="r"), Word2Vec.from_gensim(theirs)):
        assert np.array_equal(model.wv.vectors, theirs.wv.vectors)
        model.train(topic_sentences, epochs=1, start_alpha=1e-4, compute_loss=True)
        assert not np.array_equal(model.wv.vectors, theirs.wv.vectors)
        assert model.loss_history[0] < 1.05 * loss_of_ours
    back = model.to_gensim()
    back.train(topic_sentences, total_examples=2000, epochs=1)
    assert type(back) is gensim.models.Word2Vec and topic_purity(back.wv) == 1


def test_stepwise_vocabulary_reports_as_gensim_does(lee_sentences):
    ours, theirs = Word2Vec(vector_size=4), gensim.models.Word2Vec(vector_size=4)
    assert ours.scan_vocab(lee_sentences) == theirs.scan_vocab(lee_sentences)
    assert ours.raw_vocab == theirs.raw_vocab
    assert ours.prepare_vocab(dry_run=True, min_count=9) == theirs.prepare_vocab(
        dry_run=True, min_count=9
    )
    assert not len(ours.wv)
    assert ours.prepare_vocab() == theirs.prepare_vocab()
    for model in (ours := Word2Vec(vector_size=4), theirs := gensim.models.Word2Vec(vector_size=4)):
        model.build_vocab(lee_sentences, min_count=9, sample=0)
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.estimate_memory()["syn1neg"] == ours.syn1neg.nbytes


def test_reset_from_equals_building_the_same_vocabulary(topic_sentences):
    trained, model = Word2Vec(topic_sentences, 8), Word2Vec(vector_size=8)
    model.reset_from(trained)
    model.train(topic_sentences)
    assert np.array_equal(model.wv.vectors, trained.wv.vectors)


@pytest.mark.parametrize(
    "bad",
    [
        {"negative": -1},
        {"alpha": float("nan")},
        {"sg": "0"},
        {"hs": 2},
        {"sample": -1},
        {"ns_exponent": None},
    ],
    ids=str,
)
def test_bad_settings_are_named(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        Word2Vec(**bad)


def test_impossible_objectives():
    with pytest.raises(ValueError, match="nothing to learn"):
        Word2Vec([["a", "b"]], negative=0, min_count=1)
    with pytest.raises(ValueError, match="two words"):
        Word2Vec([["a", "a"]], hs=1, min_count=1)


def test_removed_names_give_todays(topic_sentences):
    for old, new in [("size", "vector_size"), ("iter", "epochs")]:
        with pytest.raises(TypeError, match=new):
            Word2Vec(**{old: 5})
    with pytest.raises(TypeError, match=r"model\.wv\['a1'\]"):
        Word2Vec(topic_sentences, 4)["a1"]
