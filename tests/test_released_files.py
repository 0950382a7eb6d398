"""Files that released versions saved, as tests/released/make.py made them."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import wordvane

RELEASED = Path(__file__).with_name("released")
MAKER = runpy.run_path(str(RELEASED / "make.py"))
SENTENCES = MAKER["SENTENCES"]

pytestmark = pytest.mark.parametrize("folder", sorted(RELEASED.glob("*.*.*")), ids=lambda f: f.name)


@pytest.mark.parametrize("name", [*MAKER["TRAINED"], "PMI"])
def test_models_open_and_train_on(folder, name):
    model = getattr(wordvane, name).load(folder / f"{name}.wv")
    assert np.array_equal(model.wv.vectors, np.load(folder / "vectors.npz")[name])
    model.train(SENTENCES)
    assert model.train_count == 2 and np.isfinite(model.wv.vectors).all()


def test_vectors_and_phrases_open(folder):
    vectors = wordvane.KeyedVectors.load(folder / "KeyedVectors.wv")
    assert np.array_equal(vectors.vectors, np.load(folder / "vectors.npz")["Word2Vec"])
    wanted = list(wordvane.Phrases(SENTENCES, threshold=0.05)[SENTENCES])
    for kind in wordvane.Phrases, wordvane.FrozenPhrases:
        assert list(kind.load(folder / f"{kind.__name__}.wv")[SENTENCES]) == wanted != SENTENCES


@pytest.mark.parametrize("name", MAKER["TRAINED"])
def test_checkpoints_resume(folder, name, tmp_path):
    epochs, path = [], shutil.copy(folder / f"{name}.checkpoint", tmp_path)
    counter = type("Count", (), {"on_epoch_end": lambda self, model: epochs.append(1)})()
    model = MAKER["train"](name, checkpoint=path, callbacks=[counter])
    unbroken = np.load(folder / "vectors.npz")[name]
    assert 1 <= len(epochs) <= 2
    assert np.linalg.norm(model.wv.vectors - unbroken) < 0.2 * np.linalg.norm(unbroken)
