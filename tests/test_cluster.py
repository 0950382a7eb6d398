"""Training on Dask, with real worker processes on 127.0.0.1."""

import gzip
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from itertools import chain

import numpy as np
import pytest
from scipy import sparse

import wordvane
from wordvane import ClusterError, DivergenceError, EmptyCorpusError, GloVe, Word2Vec, cli
from wordvane.cluster import connection, crew, glove_counts, residents, timetable, word2vec
from wordvane.cluster.corpus import read_on_cluster
from wordvane.cluster.pieces import Pieces
from wordvane.corpus.cooccurrence import Window
from wordvane.corpus.encoded import ReadOptions
from wordvane.corpus.encoding import choose_corpus
from wordvane.models.callbacks import CallbackAny2Vec

distributed = pytest.importorskip("distributed")
bags = pytest.importorskip("dask.bag")

SMALL = {"vector_size": 20, "epochs": 4, "min_count": 1}
FEW_EXCHANGES = {"_EXCHANGES_PER_LANE": 5, "_ROUND_EXCHANGES_PER_LANE": 0.7, "_FIRST_SHARE": 1}
MODELS = [(Word2Vec, {"sg": 1}), (GloVe, {})]


@contextmanager
def local_cluster(workers, **options):
    options = {"threads_per_worker": 1, "silence_logs": logging.CRITICAL} | options
    cluster = distributed.LocalCluster(
        n_workers=workers, host="127.0.0.1", dashboard_address="127.0.0.1:0", **options
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def three_workers():
    with local_cluster(3) as client:
        yield client


@pytest.fixture
def client(three_workers, monkeypatch):
    """With few exchanges, but several rounds an epoch, and the larger merges split."""
    for name, value in FEW_EXCHANGES.items():
        monkeypatch.setattr(timetable, name, value)
    monkeypatch.setattr(word2vec, "_SMALL_EXCHANGE", 30_000)
    three_workers.wait_for_workers(3, timeout=60)
    return three_workers


@pytest.fixture(scope="module")
def sentences():
    """Most of a sentence's words are of one topic, a to h. Those of x have every frequency."""
    random = np.random.default_rng(1)
    own = np.arange(2000)[:, None] % 8
    topics = np.where(random.random((2000, 20)) < 0.7, own, random.integers(8, size=(2000, 20)))
    return [
        [*(f"{'abcdefgh'[t]}{random.integers(20)}" for t in row), f"x{random.zipf(1.5)}"]
        for row in topics
    ]


@pytest.fixture(scope="module")
def shards(sentences, tmp_path_factory):
    """Of very different sizes, and one of them empty."""
    folder = tmp_path_factory.mktemp("shards")
    for n, (first, end) in enumerate([(0, 1500), (1500, 1500), (1500, 1503), (1503, None)]):
        text = "\n".join(map(" ".join, sentences[first:end]))
        (folder / f"{n}.txt.gz").write_bytes(gzip.compress(text.encode()))
    return f"{folder}/*.txt.gz"


def topic_accuracy(model):
    words = [key for key in model.wv.index_to_key if key[0] != "x"]
    near = (model.wv.most_similar_to_given(w, [o for o in words if o != w]) for w in words[::8])
    return np.mean([a[0] == b[0] for a, b in zip(words[::8], near, strict=True)])


def vocabulary(model):
    counts = model.wv.expandos["count"].tolist()
    return model.wv.index_to_key, counts, model.corpus_count, model.corpus_total_words


@pytest.mark.parametrize(
    ("model", "settings"),
    [*MODELS, (Word2Vec, {"hs": 1, "negative": 0}), (GloVe, {"symmetric": False})],
)
def test_a_cluster_learns_what_one_machine_does(three_workers, shards, model, settings):
    client = three_workers
    settings = SMALL | settings | ({"compute_loss": True} if model is Word2Vec else {"epochs": 15})
    here, there = model(shards, **settings), model(shards, client=client, **settings)
    assert vocabulary(there) == vocabulary(here)
    assert topic_accuracy(there) >= topic_accuracy(here) - 0.05 > 0.8
    assert there.loss_history[-1] == pytest.approx(here.loss_history[-1], rel=0.15)


def test_every_kind_of_corpus_gives_the_same_bits(client, shards, sentences, tmp_path):
    settings = SMALL | {"epochs": 1, "client": client}
    wanted = Word2Vec(shards, **settings)
    stored = wordvane.Corpus.encode(sentences, tmp_path / "c.wvc")
    for corpus in bags.from_sequence(sentences, npartitions=5), iter(sentences), stored:
        found = Word2Vec(corpus, **settings)
        assert vocabulary(found) == vocabulary(wanted)
        assert np.array_equal(found.wv.vectors, wanted.wv.vectors)


def test_the_client_never_opens_the_shards(client, shards, monkeypatch):
    monkeypatch.setattr("wordvane.corpus.text.open_for_reading", None)
    assert len(Word2Vec(shards, client=client, **SMALL | {"epochs": 1}).wv) > 160


@pytest.mark.parametrize("one_line", [False, True])
def test_every_token_is_trained_on(client, sentences, one_line, monkeypatch):
    monkeypatch.setattr(word2vec, "PIECE_TOKENS", 2000)
    corpus = bags.from_sequence([list(chain(*sentences))] if one_line else sentences, 700)
    model = Word2Vec(sample=0, **SMALL)
    model.build_vocab(corpus, client=client)
    tokens = sum(map(len, sentences))
    assert model.train(corpus, epochs=2, client=client) == (2 * tokens, 2 * tokens)


def test_vocabulary_rules_apply_to_whole_counts(client, shards, sentences):
    def built(corpus, client):
        model = Word2Vec(min_count=2, max_final_vocab=170)
        rule = lambda word, count, least: word == "x50" and wordvane.utils.RULE_KEEP  # noqa: E731
        model.build_vocab(corpus, trim_rule=rule, client=client)
        model.min_count = 50
        model.build_vocab(corpus, update=True, client=client)
        return model

    assert vocabulary(built(shards, client)) == vocabulary(built(sentences, None))
    model = Word2Vec()
    model.build_vocab(shards, keep_raw_vocab=True, client=client)
    assert list(model.raw_vocab.items()) == list(Counter(chain(*sentences)).items())


@pytest.mark.parametrize("weighting", ["flat", "harmonic"])
def test_counts_equal_one_machines(client, shards, weighting):
    wanted = wordvane.cooccurrence(shards, 7, weighting=weighting, min_count=2)
    corpus, team = (
        read_on_cluster(client, choose_corpus(shards), ReadOptions()),
        crew.Crew(client, 3),
    )
    counting = glove_counts.Counting(len(wanted.index_to_key), Window(7, weighting), 2**28)

    def count():
        pieces = Pieces(corpus, wanted.key_to_index, team, 3000, whole_sentences=True)
        return team.gather(glove_counts.count(team, pieces.place(), counting))

    for lane, rows in enumerate(team.persist(count)):
        lower = sparse.tril(wanted.matrix).toarray()[lane::3]
        np.testing.assert_allclose(rows.toarray(), lower, rtol=0 if weighting == "flat" else 1e-6)


@pytest.mark.parametrize(("model", "settings"), MODELS)
def test_callbacks_see_and_change_the_model(client, shards, model, settings):
    class Pin(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.wv["b1"].copy())
            if len(seen) == 1:
                model.wv.vectors[model.wv.key_to_index["a1"]] = 0.25
                model.wv.vectors_lockf = np.array(model.wv.index_to_key) != "a1"

    seen = []
    trained = model(shards, client=client, callbacks=[Pin()], **SMALL | {"epochs": 2}, **settings)
    assert (trained.wv["a1"] == 0.25).all()
    assert (seen[0] != seen[1]).any() and (seen[1] == trained.wv["b1"]).all()


def kill_at_call(monkeypatch, client, target, name, number):
    """Kills a worker when that function is called for that time. Its nanny starts another."""
    original, calls = getattr(target, name), []
    victim = next(iter(client.run(os.getpid).values()))

    def call(*args, **options):
        calls.append(name)
        if len(calls) == number:
            os.kill(victim, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
        return original(*args, **options)

    monkeypatch.setattr(target, name, call)
    return calls


@pytest.mark.parametrize(("model", "settings"), MODELS)
@pytest.mark.parametrize(("method", "number"), [("call", 20), ("send", 1), ("open", 1)])
def test_a_dead_worker_changes_nothing(
    client, shards, model, settings, method, number, monkeypatch, caplog
):
    wanted = model(shards, client=client, **SMALL, **settings)
    kill_at_call(monkeypatch, client, crew.Crew, method, number)
    counted = kill_at_call(monkeypatch, client, glove_counts.Patches, "_count", 0)
    found = model(shards, client=client, **SMALL, **settings)
    assert "worker was lost" in caplog.text
    assert np.array_equal(found.wv.vectors, wanted.wv.vectors)
    assert len(counted) <= 1 or method == "send"


@pytest.mark.parametrize(("model", "settings"), MODELS)
def test_ctrl_c_leaves_a_model_and_a_cluster_that_work(client, shards, model, settings):
    trained = model(**SMALL, **settings)
    trained.build_vocab(shards)
    start = trained.wv.vectors.copy()
    timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])

    class Interrupt(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if not timer.ident and (model.wv.vectors != start).any():
                timer.start()

    with pytest.raises(KeyboardInterrupt):
        trained.train(shards, epochs=10, client=client, callbacks=[Interrupt()])
    trained.train(shards, epochs=1, client=client)
    assert np.isfinite(trained.wv.vectors).all()


RESUMABLE = f"""
import os, sys, distributed, wordvane
from wordvane.cluster import timetable
vars(timetable).update({FEW_EXCHANGES})
class Die:
    def on_epoch_begin(self, model):
        if len(model.loss_history) == 2:
            os._exit(9)
name, shards, address, checkpoint, settings = sys.argv[1:]
getattr(wordvane, name)(
    shards, client=distributed.Client(address), checkpoint=checkpoint, checkpoint_every=0,
    callbacks=[Die()], **eval(settings)
)
"""


@pytest.mark.parametrize(("model", "settings"), [(Word2Vec, {"compute_loss": True}), (GloVe, {})])
def test_a_dead_client_resumes_and_leaves_nothing(client, shards, tmp_path, model, settings):
    settings, path = SMALL | settings, tmp_path / "run.checkpoint"
    arguments = [model.__name__, shards, client.scheduler.address, path, repr(settings)]
    assert subprocess.run([sys.executable, "-c", RESUMABLE, *arguments]).returncode == 9
    epochs = []
    counter = type("Count", (), {"on_epoch_end": lambda self, model: epochs.append(1)})()
    resumed = model(shards, client=client, checkpoint=path, callbacks=[counter], **settings)
    assert len(epochs) == 3  # the second had only to be closed
    assert np.array_equal(resumed.wv.vectors, model(shards, client=client, **settings).wv.vectors)
    with pytest.raises(ValueError, match="client"):
        model(shards, checkpoint=path, **settings)

    def held():
        return any(client.run(lambda: len(residents._residents)).values()) or client.who_has()

    deadline = time.monotonic() + 30
    while held() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not held()


@pytest.mark.parametrize(("model", "settings"), MODELS)
def test_bad_input_is_explained(client, shards, tmp_path, model, settings):
    (tmp_path / "old.txt").write_bytes(b"one two\ncaf\xe9 noir\n")
    for corpus, more, error, message in [
        (tmp_path / "old.txt", {}, UnicodeError, "old.txt, line 2"),
        (tmp_path / "gone.txt", {}, FileNotFoundError, "gone.txt"),
        (bags.from_sequence(["a b", "c"]), {}, TypeError, "Split them first"),
        (bags.from_sequence([["a"], ["b"]]), {}, EmptyCorpusError, "no sentence holds two"),
        (bags.from_sequence([[]]), {}, EmptyCorpusError, "no words"),
        (shards, {"min_count": 10**6}, EmptyCorpusError, "dropped them all"),
        (shards, {"max_vocab_size": 10}, ValueError, "max_final_vocab"),
        (shards, {"alpha": 1e4}, DivergenceError, "lower alpha"),
        (shards, {"client": "tcp://127.0.0.1:1"}, TypeError, r"client=Client\("),
        (None, {}, ValueError, "client= needs a corpus"),
    ]:
        with pytest.raises(error, match=message):
            model(corpus, **SMALL | settings | {"client": client} | more)


def test_workers_that_cannot_serve_are_reported(shards, monkeypatch):
    monkeypatch.setattr(connection, "_WAIT_FOR_WORKERS", 0.1)
    with local_cluster(0, memory_limit="500MB") as client:
        with pytest.raises(ClusterError, match="dask worker"):
            Word2Vec(shards, client=client)
        client.cluster.scale(1)
        client.wait_for_workers(1, timeout=60)
        with pytest.raises(MemoryError, match="--memory-limit"):
            Word2Vec(shards, client=client, vector_size=65_000, min_count=1, epochs=1)
    with pytest.raises(ClusterError, match="closed or lost"):
        Word2Vec(shards, client=client)


@pytest.mark.parametrize(("model", "settings"), MODELS)
def test_workers_with_threads_in_this_process(shards, model, settings):
    with local_cluster(2, threads_per_worker=2, processes=False, protocol="tcp://") as client:
        trained = model(shards, client=client, **SMALL | {"epochs": 15}, **settings)
    assert topic_accuracy(trained) > 0.8


def test_scheduler_option(client, shards, tmp_path):
    command = ["train", os.path.dirname(shards), "-o", str(tmp_path / "m.wv"), "--epochs=1"]
    assert cli.main([*command, "--scheduler", client.scheduler.address]) == 0
    wanted = Word2Vec(shards, client=client, epochs=1)
    assert np.array_equal(Word2Vec.load(tmp_path / "m.wv").wv.vectors, wanted.wv.vectors)
