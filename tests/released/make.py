"""Saves one small file of each kind in a folder named for the installed version."""

from contextlib import suppress
from pathlib import Path

import numpy as np

import wordvane

SENTENCES = [[f"w{(n * n + k * (n % 5)) % 23}" for k in range(9)] for n in range(400)]
SETTINGS = {"vector_size": 4, "epochs": 3, "workers": 2}
TRAINED = {"Word2Vec": {"hs": 1}, "GloVe": {}, "SoftmaxSkipGram": {}}


class Crash:
    epochs = 0

    def on_epoch_end(self, model):
        self.epochs += 1
        if self.epochs == 2:
            raise KeyboardInterrupt


def train(name, **more):
    return getattr(wordvane, name)(SENTENCES, **SETTINGS, **TRAINED[name], **more)


def main():
    folder = Path(__file__).with_name(wordvane.__version__)
    folder.mkdir(exist_ok=True)
    models = {name: train(name) for name in TRAINED} | {"PMI": wordvane.PMI(SENTENCES, 4)}
    np.savez(folder / "vectors.npz", **{name: m.wv.vectors for name, m in models.items()})
    phrases = wordvane.Phrases(SENTENCES, threshold=0.05)
    others = [phrases, phrases.freeze(), models["Word2Vec"].wv]
    for model in [*models.values(), *others]:
        model.save(folder / f"{type(model).__name__}.wv")
    for name in TRAINED:
        with suppress(KeyboardInterrupt):
            path = folder / f"{name}.checkpoint"
            train(name, checkpoint=path, checkpoint_every=0, callbacks=[Crash()])


if __name__ == "__main__":
    main()
