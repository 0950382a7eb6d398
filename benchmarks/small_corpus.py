"""gensim and wordvane on 60,000 words of news (gensim's lee_background.cor), over several seeds.

So little text gives no analogies. Quality is the negative-sampling loss on held-out stories,
worked out here in the same way for both, and how well mean word vectors track people's ratings of
how alike 50 other stories are (Lee, Pincombe and Welsh, 2005).
"""

import time
from typing import Any

import gensim
import numpy as np
from gensim.utils import simple_preprocess
from scipy.stats import spearmanr

import wordvane
from common import describe_machine, gensim_data, print_header, print_row

SEEDS = range(1, 11)


def read_stories(name: str) -> list[list[str]]:
    return [simple_preprocess(line) for line in gensim_data(name).read_text("latin-1").splitlines()]


def held_out_loss(model: Any, stories: list[list[str]]) -> float:
    """The mean for a prediction, with the exact expectation over noise words."""
    wv, random = model.wv, np.random.default_rng(0)
    noise = wv.expandos["count"] ** 0.75
    given, targets = [], []
    for story in stories:
        rows = np.array([wv.key_to_index[word] for word in story if word in wv.key_to_index])
        rows = rows[random.integers(2**32, size=len(rows)) < wv.expandos["sample_int"][rows]]
        for i, radius in enumerate(random.integers(1, model.window + 1, len(rows))):
            context = wv.vectors[
                np.concatenate([rows[max(0, i - radius) : i], rows[i + 1 : i + 1 + radius]])
            ]
            given.extend(context if model.sg else [context.mean(axis=0)])
            targets += [rows[i]] * (len(given) - len(targets))
    scores = np.array(given) @ model.syn1neg.T
    true_loss = np.logaddexp(0, -scores[np.arange(len(targets)), targets])
    return float(
        np.mean(true_loss + model.negative * np.logaddexp(0, scores) @ (noise / noise.sum()))
    )


def story_correlation(model: Any, stories: list[list[str]]) -> float:
    means = np.array([model.wv.get_mean_vector(story, post_normalize=True) for story in stories])
    pairs = np.triu_indices(len(stories), 1)
    ratings = np.loadtxt(gensim_data("similarities0-1.txt"))
    return float(spearmanr((means @ means.T)[pairs], ratings[pairs])[0])


def measure(library: Any, training: Any, held_out: Any, **settings: int) -> list[float]:
    started = time.perf_counter()
    model = library.models.Word2Vec(training, workers=2, **settings)
    seconds = time.perf_counter() - started
    return [seconds, held_out_loss(model, held_out), story_correlation(model, held_out)]


def main() -> None:
    corpora = read_stories("lee_background.cor"), read_stories("lee.cor")
    print(describe_machine())
    print_header("model", "epochs", "library", "seconds", "held-out loss", "correlation")
    for name, sg in [("skip-gram", 1), ("CBOW", 0)]:
        for epochs in (5, 20):
            for library in (gensim, wordvane):
                runs = [measure(library, *corpora, sg=sg, epochs=epochs, seed=n) for n in SEEDS]
                print_row(
                    name, epochs, library.__name__, *(f"{x:.3f}" for x in np.mean(runs, axis=0))
                )


if __name__ == "__main__":
    main()
