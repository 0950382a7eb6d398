"""Phrases survive saving, pickling, and the trip to and from gensim."""

import copy
import pickle

import gensim.models.phrases as theirs
import numpy as np
import pytest

from wordvane.formats import model_file
from wordvane.models.phrases import FrozenPhrases, Phrases, npmi_scorer

CORPUS = [["bank", "of", "españa", "\0", "\ud800"], ["the", "bank", "of", "españa"], ["x", "y"]] * 2
OPTIONS = {"min_count": 3, "threshold": 0.1, "delimiter": "+", "connector_words": ["of"]}
MERGED = ["the", "bank+of+españa"]


def often(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count - min_count


@pytest.fixture(params=["counts", "frozen"])
def build(request):
    def build(cls, scoring="npmi"):
        model = cls(CORPUS, scoring=scoring, **OPTIONS)
        return model.freeze() if request.param == "frozen" else model

    return build


def state(model):
    return {k: v for k, v in vars(model).items() if k[0] != "_" and k != "lifecycle_events"}


def test_copies_are_equal_and_independent(build, tmp_path):
    model = build(Phrases)
    assert model[CORPUS[1]] == MERGED
    model.save(path := tmp_path / "phrases.wv.gz")
    for other in type(model).load(path), copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert type(other) is type(model) and state(other) == state(model)
        assert other[CORPUS[1]] == MERGED and other.scoring is npmi_scorer
        (other.vocab if isinstance(other, Phrases) else other.phrasegrams).clear()
        assert other[CORPUS[1]] == CORPUS[1] and model[CORPUS[1]] == MERGED


def test_an_empty_model_with_no_limit_is_saved(tmp_path):
    model = Phrases(max_vocab_size=float("inf"))
    for saved in model, model.freeze():
        saved.save(tmp_path / "empty.wv")
        assert state(type(saved).load(tmp_path / "empty.wv")) == state(saved)


def test_to_and_from_gensim(build, tmp_path):
    mine, reference = build(Phrases), build(theirs.Phrases)
    converted = mine.to_gensim()
    assert type(converted) is type(reference) and state(converted) == state(reference)
    reference.save(path := str(tmp_path / "gensim.model"))
    for other in type(mine).load(path), type(mine).from_gensim(reference):
        assert state(other) == state(mine) and other[CORPUS[1]] == MERGED


@pytest.mark.parametrize("cls", [Phrases, theirs.Phrases])
def test_a_file_names_a_custom_scorer_but_never_runs_it(cls, tmp_path):
    path = str(tmp_path / "custom.model")
    model = cls(CORPUS, scoring=often, **OPTIONS)
    model.freeze().save(path)
    assert FrozenPhrases.load(path)[CORPUS[1]] == MERGED
    model.save(path)
    Phrases.load(path).save(path)
    loaded = Phrases.load(path)
    with pytest.raises(RuntimeError, match=r"test_phrase_files\.often.*set model\.scoring"):
        loaded[CORPUS[1]]
    loaded.scoring = often
    assert loaded[CORPUS[1]] == MERGED


def test_a_custom_scorer_in_memory_is_kept(build):
    model = build(Phrases, often)
    for other in pickle.loads(pickle.dumps(model)), type(model).from_gensim(model.to_gensim()):
        assert other.scoring is often


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("vocab/lengths", lambda lengths: lengths + np.uint32(1)),
        ("vocab/counts", lambda counts: counts[1:]),
        ("vocab/counts", lambda counts: -counts),
        ("vocab/text", lambda text: text.astype(np.int64)),
    ],
)
def test_counts_that_do_not_fit_their_text_are_refused(name, change, tmp_path):
    Phrases(CORPUS).save(path := tmp_path / "phrases.wv")
    kind, record = model_file.read(path)
    record.arrays[name] = change(record.arrays[name])
    model_file.write(path, kind, record)
    with pytest.raises(model_file.ModelFileError, match="damaged"):
        Phrases.load(path)
