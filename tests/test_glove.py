import _thread
import copy
import errno
import io
import pickle
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from wordvane import (
    DivergenceError,
    EmptyCorpusError,
    GloVe,
    KeyedVectors,
    StopTraining,
    cooccurrence,
)
from wordvane.corpus import cooccurrence as counting
from wordvane.corpus import count_store
from wordvane.models.callbacks import CallbackAny2Vec
from wordvane.training import glove_tiles
from wordvane.training.checkpoint import Checkpoint

TOPICS, TOPIC_WORDS = 6, 60
SMALL = {"vector_size": 12, "epochs": 4, "min_count": 1}


@pytest.fixture(scope="module")
def sentences():
    """Each sentence keeps to one topic, but for a few common words."""
    random = np.random.default_rng(0)
    return [
        [f"{n % TOPICS}.{w}" if w < TOPIC_WORDS else f"the{w}" for w in random.integers(0, 70, 20)]
        for n in range(900)
    ]


@pytest.fixture(scope="module")
def trained(sentences):
    return GloVe(sentences, **SMALL)


def assert_same(model, other):
    assert model.wv.index_to_key == other.wv.index_to_key
    assert model.loss_history == other.loss_history
    np.testing.assert_array_equal(model.wv.vectors, other.wv.vectors)
    for name in ("word_vectors", "context_vectors", "word_biases", "context_biases"):
        np.testing.assert_array_equal(getattr(model, name), getattr(other, name))


class AfterEpoch(CallbackAny2Vec):
    def __init__(self, action):
        self.on_epoch_end = action


def raising(error):
    def action(*arguments):
        raise error

    return action


def test_words_of_a_topic_end_up_together():
    random = np.random.default_rng(0)
    own = np.arange(3000)[:, None] % TOPICS
    topics = np.where(random.random((3000, 20)) < 0.7, own, random.integers(0, TOPICS, (3000, 20)))
    model = GloVe(100 * topics + random.integers(0, 20, topics.shape), 12, epochs=30)
    assert len(model.loss_history) == 30 and model.loss_history[-1] < model.loss_history[0] / 2
    for topic in range(TOPICS):
        assert all(key // 100 == topic for key, _ in model.wv.most_similar(100 * topic))
    np.testing.assert_array_equal(model.wv.vectors, model.word_vectors + model.context_vectors)


def test_the_loss_is_stanfords_cost_and_rows_are_words():
    random = np.random.default_rng(0)
    counts = np.exp(random.normal(size=(40, 3)) @ random.normal(size=(3, 40)) / 2 + 1)
    model = GloVe.from_cooccurrence(counts, vector_size=8, epochs=300, x_max=2)
    fit = model.word_vectors @ model.context_vectors.T
    errors = fit + model.word_biases[:, None] + model.context_biases - np.log(counts)
    assert abs(errors).max() < 0.1
    noisy = counts * random.lognormal(0, 1, counts.shape)
    model.alpha = 1e-9
    model._scalars[..., 1] = 1e18
    model.train_on_cooccurrence(noisy, epochs=1)
    costs = np.minimum(1, noisy / 2) ** 0.75 * (errors - np.log(noisy / counts)) ** 2 / 2
    assert model.loss_history[-1] == pytest.approx(costs.mean(), rel=1e-4)


def test_the_seed_alone_fixes_the_bits(sentences, trained, monkeypatch):
    monkeypatch.setattr("wordvane.cores.usable_cores", lambda: 5)
    monkeypatch.setattr("wordvane.training.glove_arena._CELLS_PER_THREAD", 1)
    for workers in (1, 2, 5):
        assert_same(GloVe(sentences, workers=workers, **SMALL), trained)
    assert GloVe(sentences, seed=2, **SMALL).loss_history != trained.loss_history


def test_every_kind_of_corpus_gives_the_same_model(sentences, trained, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(map(" ".join, sentences)))
    assert_same(GloVe(corpus_file=path, **SMALL), trained)
    model, once = GloVe(**SMALL), iter(sentences)
    model.build_vocab(once)
    model.train(once)
    assert_same(model, trained)


@pytest.mark.parametrize("how", [{}, {"symmetric": False, "weighting": "linear"}])
def test_counting_apart_gives_the_same_model(sentences, how):
    counts = cooccurrence(sentences, min_count=1, **how)
    model = GloVe.from_cooccurrence(counts.matrix, counts.index_to_key, **SMALL)
    assert_same(model, GloVe(sentences, **how, **SMALL))


@pytest.mark.parametrize(
    "kind", [np.array, np.ndarray.tolist, sparse.csr_matrix, sparse.csc_array, sparse.dok_array]
)
def test_any_matrix_will_do(kind):
    dense = np.random.default_rng(0).poisson(1, (9, 9))
    expected = GloVe.from_cooccurrence(sparse.csr_array(dense, dtype=np.float32), **SMALL)
    assert_same(GloVe.from_cooccurrence(kind(dense), np.arange(9), **SMALL), expected)
    assert [expected.wv.get_vecattr(key, "count") for key in range(9)] == dense.sum(1).tolist()


def test_repeated_and_zero_cells_leave_the_users_matrix_alone():
    messy = sparse.csr_array((np.uint8([200, 0, 200, 1]), [1, 0, 1, 0], [0, 3, 4]), (2, 2))
    clean = GloVe.from_cooccurrence([[0, 400], [1, 0]])
    assert_same(GloVe.from_cooccurrence(messy), clean)
    assert messy.indices.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("matrix", "keys", "error", "message"),
    [
        ([[1, -2], [1, 1]], ["a", "b"], ValueError, "'a' with 'b' is -2"),
        ([[1, 1], [np.nan, 1]], ["a", "b"], ValueError, "'b' with 'a' is nan"),
        ([[1e300]], None, ValueError, "from 0 to"),
        (np.zeros((2, 2)), None, EmptyCorpusError, "no count above 0"),
        (np.zeros((0, 0)), [], EmptyCorpusError, "no count above 0"),
        (np.ones((2, 3)), None, ValueError, "square"),
        (np.ones((2, 2)), ["a"], ValueError, "1 keys, but the matrix has 2"),
        (np.ones((2, 2)), ["a", "a"], ValueError, "distinct"),
        (np.ones((2, 2)), ["a", None], TypeError, "row 1"),
        (np.ones((2, 2)), {"a": 1, "b": 0}, TypeError, "order of the rows"),
        (object(), None, TypeError, "counts.matrix"),
    ],
)
def test_bad_counts_are_named(matrix, keys, error, message):
    with pytest.raises(error, match=message):
        GloVe.from_cooccurrence(matrix, keys)


@pytest.mark.parametrize(
    "setting",
    [{"window": 0}, {"x_max": 0}, {"exponent": -1}, {"alpha": np.nan}, {"weighting": None}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        GloVe(**setting)


@pytest.mark.parametrize("alpha", [10, 100, 1e6, 1e39])
def test_divergence_is_an_error_and_spoils_nothing(sentences, trained, alpha):
    model = copy.deepcopy(trained)
    model.alpha = alpha
    with pytest.raises(DivergenceError, match="diverged"):
        model.train(sentences)
    assert_same(model, trained)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_training_goes_on_exactly_after_save_and_load(sentences, trained, tmp_path, mmap):
    GloVe(sentences, **SMALL | {"epochs": 1}).save(tmp_path / "model")
    model = GloVe.load(tmp_path / "model", mmap)
    model.train(sentences, epochs=2)
    model = pickle.loads(pickle.dumps(model))
    counts = cooccurrence(sentences, min_count=1)
    model.train_on_cooccurrence(counts.matrix[::-1, ::-1], counts.index_to_key[::-1])
    assert_same(model, trained)


@pytest.mark.parametrize("callbacks", [[], [CallbackAny2Vec()]])
def test_a_checkpoint_resumes_in_mid_epoch(sentences, trained, tmp_path, monkeypatch, callbacks):
    save = Checkpoint.save

    def save_then_fail(self, method, state):
        save(self, method, state)
        if (state.epoch, state.step) == (1, 3):
            raise KeyboardInterrupt

    settings = SMALL | {"checkpoint": tmp_path / "run", "callbacks": callbacks}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_then_fail)
        GloVe(sentences, checkpoint_every=0, **settings)
    with pytest.raises(ValueError, match="x_max"):
        GloVe(sentences, x_max=3, **settings)
    assert_same(GloVe(sentences, **settings), trained)


def test_callbacks_see_current_vectors_and_can_stop(sentences, trained):
    snapshots = []

    def snapshot(model):
        snapshots.append(copy.deepcopy(model))
        if len(snapshots) == 4:
            raise StopTraining

    assert_same(
        GloVe(sentences, callbacks=[AfterEpoch(snapshot)], **SMALL | {"epochs": 9}), trained
    )
    snapshots[1].train(sentences, epochs=2)
    assert_same(snapshots[1], trained)


def test_pretrained_vectors_are_the_start_and_can_be_frozen(sentences, trained):
    known = {key: trained.wv[key] * 3 for key in ("0.0", "1.1")}
    whole = GloVe(sentences, pretrained=known, freeze=["0.0"], **SMALL)
    np.testing.assert_array_equal(whole.wv["0.0"], known["0.0"])
    assert not np.array_equal(whole.wv["1.1"], known["1.1"])
    model = GloVe(**SMALL)
    model.build_vocab(sentences)
    model.use_pretrained(known, ["0.0"])
    np.testing.assert_allclose(
        model.word_vectors + model.context_vectors, model.wv.vectors, 0, 1e-6
    )
    for _ in range(2):
        model.train(sentences, epochs=2)
    assert_same(model, whole)


def test_words_can_be_added_and_reordered(sentences, trained):
    model = copy.deepcopy(trained)
    model.build_vocab([["new", "5.5"]] * 999, update=True)
    model.wv.add_vector("given", np.ones(12))
    model.train([["new", "given"]], epochs=1)
    model.wv.sort_by_descending_frequency()
    model.save(io.BytesIO())
    model.wv.vectors = model.wv.vectors.astype(np.float64)
    model.train([["new", "given"]], epochs=1)
    rows = [model.wv.key_to_index[key] for key in trained.wv.index_to_key]
    np.testing.assert_array_equal(model.context_vectors[rows], trained.context_vectors)
    np.testing.assert_array_equal(model.word_biases[rows], trained.word_biases)
    assert 0.5 < model.wv["given"].mean() < 1
    with pytest.raises(ValueError, match="read-only"):
        model.word_vectors[0] = 0
    with pytest.raises(ValueError, match="'other'"):
        model.train_on_cooccurrence(np.ones((2, 2)), ["new", "other"])


def test_a_vector_set_to_nan_is_named(sentences, trained):
    model = copy.deepcopy(trained)
    model.wv.vectors[model.wv.key_to_index["2.2"]] = np.nan
    with pytest.raises(ValueError, match=r"'2\.2' is not finite"):
        model.train(sentences)
    model.wv["2.2"] = trained.wv["2.2"]
    assert_same(model, trained)


def test_two_models_train_in_two_threads(sentences, trained):
    with ThreadPoolExecutor(2) as pool:
        for model in pool.map(lambda _: GloVe(sentences, **SMALL), range(2)):
            assert_same(model, trained)


def test_stanfords_vectors_file(trained, tmp_path):
    trained.save_stanford_format(tmp_path / "vectors.txt", tmp_path / "vocab.txt")
    assert len((tmp_path / "vectors.txt").read_text().splitlines()) == len(trained.wv)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt", tmp_path / "vocab.txt")
    assert loaded.index_to_key == trained.wv.index_to_key
    np.testing.assert_array_equal(loaded.vectors, trained.wv.vectors)


@pytest.fixture
def spilled(monkeypatch, tmp_path):
    """Makes small corpora use shards and bands. Gives the temporary files, and checks them."""
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **k: files.append(make(**k)) or files[-1])
    monkeypatch.setattr(counting, "MIN_SHARD_TOKENS", 4000)
    monkeypatch.setattr(counting, "BAND_CELLS", 9000)
    yield files
    assert files and all(file.closed for file in files) and not list(tmp_path.iterdir())
    for thread in threading.enumerate():
        if thread.name.startswith("wordvane"):
            thread.join(10)
            assert not thread.is_alive()


@pytest.mark.parametrize("step_quads", [2**19, 300])
def test_spilling_changes_nothing_but_rounding(sentences, spilled, monkeypatch, step_quads):
    monkeypatch.setattr(glove_tiles, "STEP_QUADS", step_quads)
    held = GloVe(sentences, **SMALL)
    assert not spilled
    streamed = GloVe(sentences, memory="50KB", **SMALL)
    np.testing.assert_allclose(streamed.wv.vectors, held.wv.vectors, atol=1e-5)
    exact = SMALL | {"weighting": "flat"}
    assert_same(GloVe(sentences, memory="50KB", **exact), GloVe(sentences, **exact))


def test_files_are_gone_after_an_error(sentences, spilled):
    with pytest.raises(ZeroDivisionError):
        GloVe(sentences, memory=1, callbacks=[AfterEpoch(raising(ZeroDivisionError))])


def test_ctrl_c_in_training_leaves_a_usable_model_and_no_files(sentences, spilled):
    timer = threading.Timer(0.05, _thread.interrupt_main)
    model = GloVe(memory=1, **SMALL)
    model.build_vocab(sentences)
    start = CallbackAny2Vec()
    start.on_train_begin = lambda model: timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.train(sentences, epochs=10**6, callbacks=[start])
    timer.join()
    np.testing.assert_array_equal(model.wv.vectors, model.word_vectors + model.context_vectors)
    assert model.word_biases.any()
    model.save(io.BytesIO())


@pytest.mark.parametrize("shard_tokens", [4000, 10**6])  # full while counting, and while tiling
def test_a_full_disk_is_a_clear_error(sentences, spilled, monkeypatch, shard_tokens):
    class FullDisk(io.BytesIO):
        write = raising(OSError(errno.ENOSPC, "No space left on device"))

    def full(**options):
        spilled.append(FullDisk())
        return spilled[-1]

    monkeypatch.setattr(counting, "MIN_SHARD_TOKENS", shard_tokens)
    monkeypatch.setattr(
        count_store, "tempfile", SimpleNamespace(TemporaryFile=full, gettempdir=tempfile.gettempdir)
    )
    with pytest.raises(OSError, match=r"co-occurrence.*No space left.*TMPDIR") as caught:
        GloVe(sentences, memory="300KB", **SMALL)
    assert caught.value.errno == errno.ENOSPC
