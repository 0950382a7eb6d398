"""The native epoch against its NumPy twin, its own loss, and the textbook objective."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import word2vec_twin
from wordvane._native import cpu, tables
from wordvane._native.tokens import ID_MASK, SENTENCE_START
from wordvane._native.word2vec import Trainer
from wordvane.training import sampling, tree
from wordvane.training.plan import Plan
from wordvane.training.word2vec import EPOCH_TOTALS, Epoch, Objective, Weights

# With this weight, no number of noise rows falls on a tie that float32 could round the other way.
PLAN = Plan(3, 37, noise_weight=2.3717, noise_reuse=3, step_limit=0.4, tree_step_limit=0.4)
OBJECTIVES = {
    "noise": {"negative": 5, "hs": False},
    "tree": {"negative": 0, "hs": True},
    "both": {"negative": 2, "hs": True},
}


def problem(dim, words=90, tokens=300, starts=0.06, hs=False, keep=0.8, rate=0.05, **settings):
    random = np.random.default_rng(dim)
    counts = 1 + 300 // np.arange(1, words + 1)
    ids = random.choice(words + 1, tokens, p=np.append(counts, 20) / (counts.sum() + 20))
    flags = np.where(random.random(tokens) < starts, SENTENCE_START, 0)
    rules = sampling.token_rules(np.append(np.arange(words), -1), np.full(words, keep))
    epoch = Epoch((ids | flags).astype(np.uint32), rules, 12345, (rate, rate / 2))
    table, links = sampling.noise_table(counts, 0.75), tables.huffman_links(counts) if hs else None
    objective = replace(Objective(True, 5, True, True, 5, table, links, True), **settings)
    matrices = (random.standard_normal((3, words, dim)) / dim**0.25).astype(np.float32)
    weights = Weights(
        matrices[0], matrices[1] if objective.negative else None, matrices[2] if hs else None
    )
    return weights, objective, epoch


def run_kernel(weights, objective, plan, epoch, threads=2):
    """Returns the new matrices, by name, and the loss."""
    matrices = {n: a.copy() for n, a in vars(weights).items() if a is not None and n != "locks"}
    trainer, totals = Trainer(), dict.fromkeys(EPOCH_TOTALS, 0)
    trainer.prepare(replace(weights, **matrices), objective, plan, epoch)
    trainer.run(0, -(-len(epoch.tokens) // (plan.lanes * plan.job_size)), threads, totals)
    return matrices, totals["loss"]


def assert_matches_twin(weights, objective, epoch, plan=PLAN):
    found, loss = run_kernel(weights, objective, plan, epoch)
    wanted, wanted_loss = word2vec_twin.train_epoch(weights, objective, plan, epoch)
    assert loss == pytest.approx(wanted_loss, rel=1e-4)
    for name, rows in wanted.items():
        np.testing.assert_allclose(found[name], rows, atol=3e-4, err_msg=name)
    return found


@pytest.mark.parametrize("dim", [1, 7, 16, 17, 100, 300])
@pytest.mark.parametrize("skip_gram", [True, False])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_matches_twin(simd_target, dim, skip_gram, objective):
    weights, objective, epoch = problem(dim, skip_gram=skip_gram, **OBJECTIVES[objective])
    found = assert_matches_twin(weights, objective, epoch)
    assert np.abs(found["inputs"] - weights.inputs).max() > 0.05


@pytest.mark.parametrize("skip_gram", [True, False])
def test_matches_twin_with_every_shape_of_span(simd_target, skip_gram):
    for dim in range(21, 130, 8):
        assert_matches_twin(*problem(dim, tokens=40, skip_gram=skip_gram, **OBJECTIVES["both"]))


@given(
    target=st.sampled_from(cpu.usable_targets()),
    dim=st.integers(1, 70),
    lanes=st.integers(1, 5),
    job_size=st.integers(1, 200),
    locked=st.booleans(),
    settings=st.fixed_dictionaries(
        {
            "words": st.sampled_from([2, 5, 64, 65, 200]),
            "starts": st.sampled_from([0, 0.05, 0.6]),
            "window": st.sampled_from([1, 2, 5, 11, 70]),
            "negative": st.sampled_from([1, 5, 200]),
            "hs": st.booleans(),
            "skip_gram": st.booleans(),
            "shrink_windows": st.booleans(),
            "cbow_mean": st.booleans(),
        }
    ),
)
def test_matches_twin_with_any_settings(target, dim, lanes, job_size, locked, settings):
    weights, objective, epoch = problem(dim, tokens=110, rate=2e-4, **settings)
    if locked:
        weights = replace(weights, locks=np.resize(np.float32([0, 1, 0.5]), settings["words"]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORDVANE_SIMD", target)
        assert_matches_twin(
            weights, objective, epoch, replace(PLAN, lanes=lanes, job_size=job_size)
        )


@pytest.mark.parametrize("skip_gram", [True, False])
@pytest.mark.parametrize("objective", ["noise", "tree"])
def test_step_is_the_gradient_of_the_loss(simd_target, skip_gram, objective):
    rate, nudge = 2e-5, 0.02
    weights, objective, epoch = problem(
        17, tokens=120, skip_gram=skip_gram, **OBJECTIVES[objective]
    )
    if not skip_gram:  # gensim's step for a neighbour is the true gradient only when it is alone
        epoch.tokens[::2] |= SENTENCE_START
    plan = replace(PLAN, lanes=1, step_limit=1e9, tree_step_limit=1e9)
    stepped, _ = run_kernel(weights, objective, plan, replace(epoch, rates=(rate, rate)))
    for name, rows in stepped.items():
        start = getattr(weights, name)
        gradient = (start - rows) / rate
        noise = np.random.default_rng(0).standard_normal(start.shape, np.float32)
        direction = gradient / np.linalg.norm(gradient) + noise / np.linalg.norm(noise)
        above, below = (
            run_kernel(
                replace(weights, **{name: start + sign * nudge * direction}),
                objective,
                plan,
                replace(epoch, rates=(0, 0)),
            )[1]
            for sign in (1, -1)
        )
        assert (above - below) / (2 * nudge) == pytest.approx(
            np.vdot(gradient, direction), rel=0.01
        )


def test_expected_step_is_that_of_textbook_skip_gram():
    """Random radii, and 5 fresh negatives for each pair, skipping any that is the target."""
    words, window, rate = 6, 3, 2e-8
    weights, objective, epoch = problem(20, words, tokens=200_000, starts=0, keep=1, window=window)
    text = (epoch.tokens & ID_MASK)[epoch.tokens & ID_MASK < words]
    pairs = np.zeros((words, words))
    for distance in range(1, window + 1):
        np.add.at(pairs, (text[distance:], text[:-distance]), (window - distance + 1) / window)
    pairs += pairs.T
    noise = (1 + 300 // np.arange(1, words + 1)) ** 0.75
    against = 5 * (noise / noise.sum())[:, None] * (pairs.sum(axis=0) - pairs)
    # Outputs start at zero, where float32 can hold such small steps and every sigmoid is 1/2.
    weights = replace(weights, outputs=0 * weights.outputs)
    stepped, _ = run_kernel(
        weights,
        objective,
        replace(PLAN, lanes=1, job_size=5000),
        replace(epoch, rates=(rate, rate)),
    )
    wanted = rate * (pairs - against) / 2 @ weights.inputs
    assert np.linalg.norm(stepped["outputs"] - wanted) < 0.02 * np.linalg.norm(wanted)


@pytest.mark.parametrize("skip_gram", [True, False])
def test_threads_do_not_change_the_bits(simd_target, skip_gram):
    weights, objective, epoch = problem(50, 3000, 30_000, hs=True, skip_gram=skip_gram)
    plan = replace(PLAN, lanes=7, job_size=300)
    (alone, loss), *others = (run_kernel(weights, objective, plan, epoch, n) for n in (1, 2, 7))
    for matrices, other_loss in others:
        assert other_loss == loss
        assert all(np.array_equal(matrices[name], alone[name]) for name in alone)


def test_paths_longer_than_a_tile(simd_target):
    words = 80
    links = tables.huffman_links(2.0 ** np.arange(words))
    assert tables.check_tree(links, words).max() == words - 1
    for skip_gram in (True, False):
        weights, objective, epoch = problem(20, words, hs=True, rate=1e-4, skip_gram=skip_gram)
        assert_matches_twin(weights, replace(objective, tree_links=links), epoch)


@pytest.mark.parametrize(
    "damage",
    [
        lambda w, o, e: (replace(w, outputs=w.outputs[:-1]), o, e),
        lambda w, o, e: (replace(w, outputs=None), o, e),
        lambda w, o, e: (replace(w, inputs=w.inputs.astype(float)), o, e),
        lambda w, o, e: (replace(w, locks=np.ones(3, np.float32)), o, e),
        lambda w, o, e: (w, replace(o, noise_table=o.noise_table + 1000), e),
        lambda w, o, e: (w, replace(o, tree_links=0 * o.tree_links), e),
        lambda w, o, e: (w, o, replace(e, rules=e.rules + 1000)),
    ],
)
def test_arrays_are_checked_before_c_sees_them(damage):
    weights, objective, epoch = damage(*problem(8, hs=True))
    with pytest.raises(ValueError, match=r"does not fit|dtype"):
        Trainer().prepare(weights, objective, PLAN, epoch)


def test_unknown_target_is_refused(monkeypatch):
    monkeypatch.setenv("WORDVANE_SIMD", "sse9")
    with pytest.raises(ValueError, match=r"WORDVANE_SIMD=sse9.*portable"):
        Trainer()


counts_lists = st.lists(st.integers(1, 10**12), min_size=1, max_size=40).map(np.array)


@given(counts_lists, st.sampled_from([-1, 0, 0.75, 50]))
def test_alias_table_gives_the_noise_distribution(counts, exponent):
    stay, alias = sampling.noise_table(counts, exponent).T
    chances = stay / 2**32
    np.add.at(chances, alias, 1 - stay / 2**32)
    weights = (counts / counts.max()) ** exponent
    np.testing.assert_allclose(chances / len(counts), weights / weights.sum(), atol=1e-8)


@given(counts_lists, st.integers(0, 100))
def test_tree_is_complete_and_grows_without_moving_old_nodes(counts, added):
    links = tree.fit_tree(None, counts)
    depths = tables.check_tree(links, len(counts))[: len(counts)]
    shares = counts / counts.sum()
    assert shares @ depths < 1.0001 - shares @ np.log2(shares)  # Huffman's bound
    assert np.array_equal(tree.from_paths(*tree.to_paths(links)), links)
    grown = tree.fit_tree(links, np.append(counts, np.ones(added, np.int64)))
    nodes, _ = tree.to_paths(grown)
    assert sum(0.5 ** len(path) for path in nodes) == pytest.approx(1)
    for old, new in zip(tree.to_paths(links)[0], nodes, strict=False):
        assert np.array_equal(old, new[: len(old)])
