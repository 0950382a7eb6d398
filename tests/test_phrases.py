"""Phrases give gensim's counts, scores and output, by every route."""

import gensim.models.phrases as theirs
import numpy as np
import pandas as pd
import pytest
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st
from tqdm import tqdm

from wordvane import Word2Vec
from wordvane._native.tokens import ID_MASK, SENTENCE_START
from wordvane.corpus.encoded import ReadOptions
from wordvane.corpus.encoding import encode
from wordvane.corpus.readers import LineSentence
from wordvane.models import phrases as ours
from wordvane.models.phrases import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phrases
from wordvane.utils import RawText, save_as_line_sentence

TOWNS = [["new", "york", "is", "big"], [], ["in", "new", "york"], ["new", "york", "city"]] * 3

# Words that hold the delimiter make different pairs spell one key.
WORDS = ["a", "b", "c", "a_b", "b_c", "_", "a_", "", "of", "the", "é", "\ud800", "long" * 9]
corpora = st.lists(st.lists(st.sampled_from(WORDS), max_size=12), max_size=12)
options = st.fixed_dictionaries(
    {
        "min_count": st.sampled_from([1, 2, 0.5]),
        "threshold": st.sampled_from([0.01, 0.4, 1]),
        "delimiter": st.sampled_from(["_", "__", " ", ""]),
        "scoring": st.sampled_from(["default", "npmi"]),
        "connector_words": st.sampled_from([(), ("of", "the"), ("of", "", "a_b")]),
    }
)


def dice(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return 2 * bigram_count / (worda_count + wordb_count) - min_count / corpus_word_count


@pytest.fixture(scope="module")
def news():
    return list(RawText(datapath("lee_background.cor"), limit=120))


@pytest.fixture
def towns():
    return Phrases(TOWNS, min_count=4, threshold=0.1)


def read_natively(corpus, **options):
    """The sentences that a model sees."""
    encoded = encode(corpus, ReadOptions(**options))
    keys, sentences = encoded.segments[0].words.keys(), []
    for token in encoded.tokens.tolist():
        if token & SENTENCE_START:
            sentences.append([])
        sentences[-1].append(keys[token & ID_MASK])
    assert keys == list(dict.fromkeys(word for sentence in sentences for word in sentence))
    return sentences


def assert_same_counts(mine, reference):
    assert list(mine.vocab.items()) == list(reference.vocab.items())
    assert mine.corpus_word_count == reference.corpus_word_count
    assert mine.min_reduce == reference.min_reduce


def assert_same_output(mine, reference, corpus):
    expected = list(reference[corpus])
    assert list(mine[corpus]) == [mine[sentence] for sentence in corpus] == expected
    assert not corpus or read_natively(mine[corpus]) == [s for s in expected if s]
    assert list(mine.find_phrases(corpus).items()) == list(reference.find_phrases(corpus).items())
    for sentence in corpus[:20]:
        assert list(mine.analyze_sentence(sentence)) == list(reference.analyze_sentence(sentence))


def assert_same_models(mine, reference, corpus):
    assert_same_counts(mine, reference)
    assert_same_output(mine, reference, corpus)
    assert str(mine) == str(reference)
    if mine.delimiter:
        frozen, frozen_reference = mine.freeze(), reference.freeze()
        assert list(frozen.phrasegrams.items()) == list(frozen_reference.phrasegrams.items())
        assert_same_output(frozen, frozen_reference, corpus)
        assert str(frozen) == str(frozen_reference)


@settings(max_examples=150)
@given(corpora, corpora, options)
def test_any_corpus_gives_gensims_result(learned, applied, options):
    learned = [["a", "b", "c", "b"], *learned]
    mine, reference = Phrases(learned, **options), theirs.Phrases(learned, **options)
    assert_same_models(mine, reference, learned + applied)


@given(st.lists(corpora, max_size=3), options, st.integers(1, 30))
def test_pruning_and_adding_give_gensims_counts(parts, options, size):
    mine, reference = (cls(max_vocab_size=size, **options) for cls in (Phrases, theirs.Phrases))
    for part in parts:
        for model in mine, reference:
            model.add_vocab([sentence for sentence in part if sentence])
        assert_same_counts(mine, reference)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"connector_words": ENGLISH_CONNECTOR_WORDS, "min_count": 2, "threshold": 1},
        {"scoring": "npmi", "threshold": 0.3, "min_count": 2, "max_vocab_size": 4000},
        {"scoring": dice, "threshold": 0.2, "delimiter": " "},
    ],
)
def test_stacked_models_of_real_text_are_gensims(news, options):
    bigrams, reference = Phrases(news, **options), theirs.Phrases(news, **options)
    assert_same_models(bigrams, reference, news)
    trigrams = Phrases(bigrams[news], **options)
    second_reference = theirs.Phrases(reference[news], **options)
    assert_same_counts(trigrams, second_reference)
    assert trigrams.export_phrases() == second_reference.export_phrases() != {}
    assert read_natively(trigrams[bigrams[news]]) == list(second_reference[reference[news]])


def test_connector_words_are_gensims():
    assert ENGLISH_CONNECTOR_WORDS == theirs.ENGLISH_CONNECTOR_WORDS


@given(st.tuples(*[st.integers(1, 2**40)] * 4), st.integers(1, 9))
def test_scorers_are_gensims_to_the_bit(counts, min_count):
    arguments = (*counts, min_count, sum(counts))
    assert ours.original_scorer(*arguments) == theirs.original_scorer(*arguments)
    assert ours.npmi_scorer(*arguments) == theirs.npmi_scorer(*arguments)


def test_settings_changed_afterwards_take_effect(news):
    mine, reference = Phrases(news), theirs.Phrases(news)
    changes = {"threshold": -1, "min_count": 2, "scoring": dice, "connector_words": {"the"}}
    for name, value in changes.items():
        mine[news[0]]
        for model in mine, reference:
            setattr(model, name, value)
        assert_same_output(mine, reference, news[:10])
        assert mine.export_phrases() == reference.export_phrases()


def test_a_sentence_longer_than_any_step_with_long_runs_of_connectors():
    unit = ["new", "york", "bank", *["of"] * 300, "england"]
    sentence = ["hello", *unit * 4000]
    phrases = Phrases([sentence], threshold=1e-4, connector_words=["of"])
    assert phrases.vocab["england_new"] == 3999
    expected = ["hello", *["new_york", "_".join(unit[2:])] * 4000]
    assert phrases[sentence] == expected
    assert read_natively(phrases[[sentence]], memory=1000) == [expected]


def test_merging_carries_on_across_chunks(towns):
    encoded = encode(towns[[["new", "york", "is"] * 600_000]], ReadOptions())
    assert encoded.segments[0].words.as_dict() == {"new_york": 600_000, "is": 600_000}


def test_vocab_is_a_live_mapping(towns):
    vocab, plain = towns.vocab, towns.vocab.copy()
    assert type(plain) is dict and vocab == plain and list(vocab.values()) == list(plain.values())
    assert 3 not in vocab and vocab.get("paris") is None and "starting {'new': 9" in repr(vocab)
    assert towns[["new", "york"]] == ["new_york"]
    for counts in vocab, plain:
        assert counts.pop("new_york") == 9
    assert towns[["new", "york"]] == ["new", "york"]
    for counts in vocab, plain:
        counts["new_york"] = 2**40
        counts["new"] += np.int64(1)
    assert list(vocab.items()) == list(plain.items())
    assert towns[["new", "york"]] == ["new_york"]
    with pytest.raises(KeyError):
        del vocab["paris"]
    with pytest.raises(ValueError, match="at least 0"):
        vocab["new"] = -1
    with pytest.raises(RuntimeError, match="changed size"):
        for _ in vocab:
            vocab.clear()
    towns.vocab = plain
    assert towns[["new", "york"]] == ["new_york"]


def test_edits_to_phrasegrams_take_effect(towns):
    frozen, words = towns.freeze(), ["new", "york", "is", "big"]
    assert frozen[words] == ["new_york", "is", "big"]
    frozen.phrasegrams["is_big"] = 5
    assert frozen[words] == ["new_york", "is_big"]
    frozen.threshold = 4
    assert frozen[words] == ["new", "york", "is_big"]
    frozen.phrasegrams.pop("is_big")
    assert frozen[words] == words
    frozen.phrasegrams = {"york_is": float("inf")}
    assert frozen[words] == ["new", "york_is", "big"]


@given(corpora, options)
def test_a_subclass_can_override_scoring(corpus, options):
    def subclass(base):
        class Picky(base):
            def score_candidate(self, word_a, word_b, in_between):
                if word_a == "b":
                    return None, None
                return super().score_candidate(word_a, word_b, in_between)

        return Picky([["a", "b", "c", "b"], *corpus], **options)

    assert_same_models(subclass(Phrases), subclass(theirs.Phrases), corpus)


def test_every_kind_of_corpus(towns, tmp_path):
    expected = [s for s in towns[TOWNS] if s]
    save_as_line_sentence(TOWNS, path := tmp_path / "towns.txt.gz")
    for make in [
        lambda: path,
        lambda: LineSentence(path),
        lambda: (iter(sentence) for sentence in TOWNS),
        lambda: pd.Series(TOWNS),
        lambda: [np.array(sentence, str) for sentence in TOWNS],
    ]:
        assert Phrases(make()).vocab == towns.vocab
        assert [s for s in towns[make()] if s] == read_natively(towns[make()]) == expected
    assert towns[iter(TOWNS[0])] == towns[tuple(TOWNS[0])] == towns[TOWNS][0] == expected[0]
    assert len(towns[TOWNS]) == len(TOWNS)


def test_training_on_a_phrased_corpus_equals_training_on_its_lists(news):
    frozen = Phrases(news).freeze()
    corpus = [*news, []]
    options = {"vector_size": 8, "epochs": 2}
    expected = Word2Vec(list(frozen[corpus]), **options)
    in_steps, once = Word2Vec(**options), frozen[iter(corpus)]
    in_steps.build_vocab(once)
    in_steps.train(once)
    for model in Word2Vec(frozen[corpus], **options), in_steps:
        assert model.wv.index_to_key == expected.wv.index_to_key
        assert model.corpus_count == len(corpus)
        np.testing.assert_array_equal(model.wv.vectors, expected.wv.vectors)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": 0}, "min_count"),
        ({"threshold": 0}, "threshold"),
        ({"threshold": float("nan")}, "threshold"),
        ({"scoring": "npmi"}, "from -1 to 1"),
        ({"scoring": "pmi"}, "scoring"),
        ({"scoring": lambda a, b: 1}, "worda_count"),
        ({"max_vocab_size": None}, "max_vocab_size"),
        ({"delimiter": b"_"}, "delimiter"),
        ({"connector_words": "of the"}, "connector_words"),
    ],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Phrases(**options)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [([["a"], "new york"], "Sentence 2"), ([["a"], None], "Sentence 2"), ([["a", 7]], "not 7")],
)
def test_a_bad_corpus_is_refused_and_changes_nothing(towns, corpus, message):
    before = towns.vocab.copy(), towns.corpus_word_count
    for use in towns.add_vocab, towns.find_phrases, lambda c: list(FrozenPhrases(towns)[c]):
        with pytest.raises(TypeError, match=message):
            use(corpus)
    assert (towns.vocab, towns.corpus_word_count) == before


def test_a_string_is_not_a_sentence(towns):
    with pytest.raises(TypeError, match="split"):
        towns["new york"]


def test_a_scorers_error_reaches_the_caller(towns):
    towns.scoring = lambda **counts: 1 / 0
    with pytest.raises(ZeroDivisionError):
        Word2Vec(towns[TOWNS])


def test_a_wrapped_generator_loses_no_sentence():
    sentences = [["new", "york", str(n)] for n in range(9)]
    phrases = Phrases(sentences, min_count=1, threshold=1)
    wrapped = tqdm((words for words in sentences), disable=True)
    assert list(phrases[wrapped]) == list(phrases[sentences])
