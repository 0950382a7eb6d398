"""What every trained model promises: its inputs, its errors, its files."""

import copy
import logging
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest

from wordvane import (
    DivergenceError,
    EmptyCorpusError,
    GloVe,
    KeyedVectors,
    SoftmaxSkipGram,
    StopTraining,
    Word2Vec,
)
from wordvane.models.callbacks import CallbackAny2Vec
from wordvane.models.word2vec import LineSentence

MODELS = {
    "skip-gram": partial(Word2Vec, sg=1),
    "CBOW with hs": partial(Word2Vec, hs=1),
    "GloVe": partial(GloVe),
    "softmax": partial(SoftmaxSkipGram),
}


@pytest.fixture(params=MODELS)
def make(request):
    yield partial(MODELS[request.param], vector_size=20, epochs=3, workers=2)
    assert not [thread for thread in threading.enumerate() if "wordvane" in thread.name]


@pytest.fixture(scope="module")
def sentences(topic_sentences):
    return topic_sentences[:600]


def same(a, b):
    return a.wv.index_to_key == b.wv.index_to_key and np.array_equal(a.wv.vectors, b.wv.vectors)


class Hook(CallbackAny2Vec):
    def __init__(self, name, action):
        setattr(self, name, action)


def test_every_kind_of_corpus_gives_the_same_model(make, sentences, tmp_path):
    class Iterable:
        def __iter__(self):
            return (iter(words) for words in sentences)

    class SpentAfterOnePass:
        generator = iter(sentences)

        def __iter__(self):
            return self.generator

    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(map(" ".join, sentences)))
    wanted = make(sentences)
    corpora = [
        path,
        str(path),
        LineSentence(path),
        Iterable(),
        SpentAfterOnePass(),
        iter(sentences),
    ]
    for corpus in [*corpora, map(tuple, sentences), np.array(sentences), pd.Series(sentences)]:
        assert same(make(corpus), wanted), corpus
    assert same(make(corpus_file=path), wanted)
    numbers = np.array([[wanted.wv.get_index(word) for word in words] for words in sentences])
    assert np.array_equal(make(numbers).wv.vectors, wanted.wv.vectors)


def test_iterator_spent_by_build_vocab_is_still_trained_on(make, sentences):
    model, once = make(), iter(sentences)
    model.build_vocab(once)
    model.train(once)
    assert same(model, make(sentences))
    with pytest.raises(EmptyCorpusError, match="spent"):
        model.train(once)


def test_seed_decides_the_vectors(make, sentences):
    unseeded = make(sentences, seed=None)
    assert same(unseeded, make(sentences, seed=unseeded.seed))
    assert not same(unseeded, make(sentences, seed=None))


@pytest.mark.parametrize(
    ("corpus", "error", "message"),
    [
        ([], EmptyCorpusError, "no words"),
        ([[], []], EmptyCorpusError, "no words"),
        ([["a", "b"]], EmptyCorpusError, "2 distinct words.*min_count=5"),
        ([["a"], ["b"]] * 9, EmptyCorpusError, "no sentence holds two"),
        (["some text", "more text"], TypeError, r"split\(\)"),
        ([["a"], None], TypeError, "Sentence 2 is None"),
        (pd.Series([["a"], np.nan]), TypeError, "Sentence 2 is nan"),
        ([["a"], ["b"], ["c", None]], TypeError, "Sentence 3 holds None"),
        ([["a", float("nan")]], TypeError, "Sentence 1 holds nan"),
        ([["a", pd.NA]], TypeError, "Sentence 1 holds <NA>"),
        ([[["a", "b"]]], TypeError, "Sentence 1 holds"),
        (np.arange(9), TypeError, r"\[sentence\]"),
        (7, TypeError, "corpus must be"),
        ("no such file.txt", FileNotFoundError, "no such file"),
    ],
)
def test_bad_corpus(make, corpus, error, message):
    with pytest.raises(error, match=message):
        make(corpus)


def test_failed_calls_leave_the_model_as_it_was(make, sentences):
    model = make(sentences)
    with pytest.raises(EmptyCorpusError, match="in the vocabulary"):
        model.train([["unknown", "words"]])
    with pytest.raises(EmptyCorpusError):
        model.build_vocab([["rare"]])
    with pytest.raises(TypeError):
        model.build_vocab([["new"] * 9, None], update=True)
    assert same(model, make(sentences))
    with pytest.raises(EmptyCorpusError, match="build_vocab"):
        make().train(sentences)


@pytest.mark.parametrize(
    "bad",
    [
        {"window": 0}, {"window": 10**9}, {"workers": 0},
        {"vector_size": 0}, {"vector_size": 10**6},
        {"vector_size": "100"}, {"epochs": 0}, {"epochs": 1.5}, {"min_count": -1}, {"seed": -1},
        {"memory": "lots"}, {"encoding": "klingon"}, {"callbacks": [print]}, {"freeze": True},
    ],
    ids=str,
)  # fmt: skip
def test_bad_settings_are_named(make, sentences, bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        make(sentences, **bad)


def test_settings_are_checked_when_assigned(make):
    with pytest.raises(ValueError, match="window"):
        make().window = 0


def test_divergence_is_an_error(make, sentences):
    with pytest.raises(DivergenceError, match="diverged"):
        make(sentences, alpha=1e6 if make.func is not Word2Vec else 100)


@pytest.mark.parametrize("failing_pass", [1, 2])
def test_iterators_exception_reaches_the_caller(make, sentences, failing_pass):
    class Flaky:
        passes = 0

        def __iter__(self):
            self.passes += 1
            yield from sentences
            if self.passes == failing_pass:
                raise ConnectionError("the database went away")

    corpus = Flaky()
    with pytest.raises(ConnectionError, match="went away"):
        make(corpus).train(corpus)


def test_callbacks_run_in_order_and_are_remembered(make, sentences):
    calls = []
    names = ["on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end"]
    hooks = [Hook(name, lambda model, n=n: calls.append(n)) for n, name in enumerate(names)]
    make(sentences, callbacks=hooks).train(sentences, epochs=1)
    assert calls == [0, 1, 2, 1, 2, 1, 2, 3, 0, 1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        make(sentences, callbacks=[Hook("on_epoch_end", lambda model: 1 / 0)])


def test_callback_cannot_change_the_vocabulary(make, sentences):
    sort = Hook("on_epoch_end", lambda model: model.wv.sort_by_descending_frequency())
    with pytest.raises(RuntimeError, match="changed the vocabulary"):
        make(sentences, sorted_vocab=0, callbacks=[sort])


def test_callback_can_query_save_and_stop(make, sentences, tmp_path):
    def look(model):
        assert model.wv.most_similar([model.wv["a1"]], topn=1)[0] == ("a1", pytest.approx(1))
        model.save(tmp_path / "early")
        raise StopTraining

    ended = []
    model = make(
        sentences, callbacks=[Hook("on_epoch_end", look), Hook("on_train_end", ended.append)]
    )
    assert ended == [model] and not same(model, make(sentences))
    assert same(model, make.func.load(tmp_path / "early"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_training_and_leaves_a_usable_model(make, sentences, tmp_path):
    model = make(sentences)
    interrupt = threading.Timer(
        0.1, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]
    )
    with pytest.raises(KeyboardInterrupt):
        model.train(
            sentences, epochs=10**5, callbacks=[Hook("on_train_begin", lambda m: interrupt.start())]
        )
    interrupt.join()
    model.save(tmp_path / "stopped")
    time.sleep(0.05)
    assert same(model, make.func.load(tmp_path / "stopped"))
    assert np.isfinite(model.wv.vectors).all()


def test_copies_go_on_exactly_as_the_original(make, sentences, tmp_path):
    model = make(sentences, callbacks=[Hook("on_train_end", lambda model: None)], comment=("v", 2))
    model.save(tmp_path / "model")
    joblib.dump(model, tmp_path / "job")
    copies = [
        make.func.load(tmp_path / "model"),
        make.func.load(tmp_path / "model", mmap="r"),
        pickle.loads(pickle.dumps(model)),
        joblib.load(tmp_path / "job", mmap_mode="r"),
        copy.deepcopy(model),
    ]
    assert isinstance(copies[1].wv.vectors, np.memmap)
    more = [[*words, "new"] for words in sentences]
    for each in [model, *copies]:
        each.train(sentences)
        each.build_vocab(more, update=True)
        each.train(more)
    assert all(same(each, model) and each.comment == ("v", 2) for each in copies)


def test_words_added_by_hand_are_trained(make, sentences):
    model = make(sentences)
    model.wv.add_vectors(["added"], np.full((1, 20), 0.01))
    model.train([[*words, "added"] for words in sentences])
    assert np.abs(model.wv["added"] - 0.01).max() > 0.01


def test_arrays_of_other_types_and_layouts_are_trained(make, sentences):
    plain, odd = make(sentences), make(sentences)
    plain.wv.vectors_lockf = np.resize(np.float32([0, 1]), len(plain.wv))
    odd.wv.vectors_lockf = plain.wv.vectors_lockf.astype(np.float64)
    odd.wv.vectors = np.asfortranarray(odd.wv.vectors, np.float64)
    before = plain.wv.vectors.copy()
    plain.train(sentences)
    odd.train(sentences)
    assert same(plain, odd)
    assert np.array_equal((plain.wv.vectors != before).any(axis=1), plain.wv.vectors_lockf == 1)
    odd.wv.vectors = odd.wv.vectors[:-1]
    with pytest.raises(ValueError, match="shape"):
        odd.train(sentences)


def test_pretrained_vectors_in_one_step(make, sentences):
    values = np.random.default_rng(0).normal(0, 0.3, (3, 20)).astype(np.float32)
    given = KeyedVectors.from_arrays(["a1", "b1", "absent"], values)
    model = make(sentences, pretrained=given, freeze=["a1"])
    assert np.array_equal(model.wv["a1"], given["a1"])
    assert 0.3 < KeyedVectors.cosine_similarities(model.wv["b1"], given[["b1"]])[0] < 0.9999
    assert np.array_equal(
        make(sentences, pretrained=given, freeze=True).wv[["a1", "b1"]], values[:2]
    )
    with pytest.raises(ValueError, match="vector_size=5"):
        make(sentences, pretrained=given, vector_size=5)
    with pytest.raises(ValueError, match="none of"):
        make(sentences, pretrained={"A1": values[0]})


def test_update_on_an_empty_model_and_counts_past_32_bits(make, sentences):
    model = make()
    model.build_vocab(sentences, update=True)
    model.build_vocab_from_freq({"a1": 2**40}, update=True)
    model.train(sentences)
    assert model.wv.get_vecattr("a1", "count") > 2**40 and np.isfinite(model.wv.vectors).all()


def test_checkpoint_resumes_to_the_same_bits(make, sentences, tmp_path):
    def crash_in_the_second_epoch(model):
        epochs.append(1)
        if len(epochs) == 2:
            raise SystemExit

    epochs, saving = [], {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    counter = Hook("on_epoch_end", crash_in_the_second_epoch)
    with pytest.raises(SystemExit):
        make(sentences, callbacks=[counter], **saving)
    assert same(make(sentences, callbacks=[counter], **saving), make(sentences))
    assert len(epochs) == 4  # the interrupted epoch was ended again, and the first was not
    with pytest.raises(ValueError, match=r"another run.*differs in"):
        make(sentences, window=2, **saving)


def test_checkpoint_never_overwrites_another_file(make, sentences, tmp_path):
    model = make(sentences)
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="path of its own"):
        make(sentences, checkpoint=tmp_path / "model")
    assert same(model, make.func.load(tmp_path / "model"))


def test_two_models_in_two_threads(make, sentences):
    with ThreadPoolExecutor(2) as pool:
        assert same(*pool.map(make, [sentences, sentences]))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_training_in_a_forked_child(make, sentences):
    here = make(sentences)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert same(pool.apply_async(make, [sentences]).get(60), here)


def test_progress_is_silent_unless_asked_for(make, sentences, capfd, caplog):
    with caplog.at_level(logging.INFO, "wordvane"):
        make(sentences)
    assert capfd.readouterr() == ("", "")
    assert "epoch 3 of 3" in caplog.text
    make(sentences, progress=True)
    assert "training: 100%" in capfd.readouterr().err


def test_importing_is_light():
    script = (
        "import sys, wordvane; print({'gensim', 'scipy', 'tqdm', 'smart_open'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
