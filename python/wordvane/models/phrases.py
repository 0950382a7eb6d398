"""Finds words that belong together, such as "new york", and merges them into one token."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from wordvane import parameters
from wordvane._native.phrases import Matcher, count_phrases
from wordvane.cores import usable_cores
from wordvane.corpus.encoded import ReadOptions
from wordvane.corpus.encoding import choose_corpus, encode
from wordvane.formats.keys import pack_keys, unpack_keys
from wordvane.formats.model_file import Record
from wordvane.formats.pages import release_pages
from wordvane.models import phrase_scoring
from wordvane.models.phrase_mappings import PhraseCounts, PhraseScores
from wordvane.models.phrase_merging import PhrasedCorpus, Scored, _PhrasesTransformation
from wordvane.models.phrase_scoring import Scorer, npmi_scorer, original_scorer
from wordvane.models.settings import Setting

__all__ = [
    "ENGLISH_CONNECTOR_WORDS",
    "FrozenPhrases",
    "PhrasedCorpus",
    "Phraser",
    "Phrases",
    "_PhrasesTransformation",
    "npmi_scorer",
    "original_scorer",
]

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"}
    | {"with", "without"}
)

_STEPS = ("score_candidate", "analyze_sentence", "__getitem__")
_CACHES = ("_matcher", "_is_native")


def _real(name: str, value: Any, above: float | None = None) -> float:
    """Any number but NaN. An integer stays one, since custom scorers see it."""
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if math.isnan(value) or (above is not None and float(value) <= above):
        bounds = "" if above is None else f" above {above}"
        raise ValueError(f"{name} must be a number{bounds}, not {value!r}.")
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f'{name} must be a string, like "_", not {value!r}.')
    return value


class _PhraseModel(_PhrasesTransformation):
    """The settings that `Phrases` and `FrozenPhrases` share, and how they are kept."""

    min_count = Setting(_real, 0)
    threshold = Setting(_real)
    delimiter = Setting(_text)
    scoring = Setting(phrase_scoring.check_scorer)

    _plain_settings: ClassVar[tuple[str, ...]] = ("min_count", "threshold", "delimiter")

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        for cached in _CACHES:
            vars(self).pop(cached, None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _CACHES}

    @cached_property
    def _is_native(self) -> bool:
        return all(_is_ours(getattr(self, step)) for step in _STEPS)

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._plain_settings}

    def _settings_record(self) -> Record:
        record = Record(self._settings() | {"scoring": phrase_scoring.name_of(self.scoring)})
        return record.add("connector_words", pack_keys(sorted(self.connector_words, key=repr)))

    @classmethod
    def _with_settings(cls, values: Mapping[str, Any], scoring: Any, connectors: Any) -> Self:
        model = cls.__new__(cls)
        for name in cls._plain_settings:
            setattr(model, name, values[name])
        model.scoring, model.connector_words = scoring, connectors
        return model

    @classmethod
    def _with_saved_settings(cls, record: Record) -> Self:
        scoring = phrase_scoring.scorer_named(record.meta["scoring"])
        return cls._with_settings(record.meta, scoring, unpack_keys(record.part("connector_words")))

    @classmethod
    def _with_gensim_settings(cls, state: dict[str, Any]) -> Self:
        scoring = state["scoring"]
        name = phrase_scoring.name_of(scoring)
        if name in phrase_scoring.BUILT_IN or not callable(scoring):  # a file holds only a name
            scoring = phrase_scoring.scorer_named(name)
        return cls._with_settings(state, scoring, state["connector_words"])

    def _as_gensim(self, kind: str, **contents: Any) -> Any:
        from gensim.models import phrases

        cls, scoring = getattr(phrases, kind), self.scoring
        if scoring in phrase_scoring.BUILT_IN.values():
            scoring = getattr(phrases, scoring.__name__)
        copy = cls.__new__(cls)
        vars(copy).update(
            self._settings(), scoring=scoring, connector_words=self.connector_words, **contents
        )
        return copy

    def _summary(self, size: str) -> str:
        return (
            f"{type(self).__name__}<{size}, min_count={self.min_count}, threshold={self.threshold}"
        )


def _is_ours(method: object) -> bool:
    return getattr(method, "__module__", "").startswith("wordvane.")


class Phrases(_PhraseModel):
    """Counts words and their neighbours, and merges the pairs that score above `threshold`.

    `phrases[sentence]` is a list of tokens, and `phrases[corpus]` a lazy corpus of them. Train a
    second model on that corpus for longer phrases.

    Args:
        sentences: Lists of words, or the path of a file or folder with a sentence a line.
        min_count: Pairs seen fewer times are never phrases.
        threshold: Higher gives fewer phrases. For "npmi" it is from -1 to 1.
        max_vocab_size: Past this many counts, the rarest are dropped while counting.
        delimiter: What joins a phrase's words.
        progress_per: gensim's; it has no effect.
        scoring: "default", "npmi", or a function with the arguments of `original_scorer`.
        connector_words: Words that may stand inside a phrase, as in "bank_of_england", but never
            at its ends. See `ENGLISH_CONNECTOR_WORDS`.
    """

    max_vocab_size = Setting(_real, 0)
    corpus_word_count = Setting(parameters.integer, 0)
    min_reduce = Setting(parameters.integer, 0)
    vocab = Setting(PhraseCounts.of)

    _plain_settings = (
        *_PhraseModel._plain_settings,
        *("max_vocab_size", "progress_per", "corpus_word_count", "min_reduce"),
    )

    def __init__(
        self,
        sentences: Any = None,
        min_count: float = 5,
        threshold: float = 10.0,
        max_vocab_size: float = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        super().__init__(connector_words)
        self.min_count, self.threshold, self.max_vocab_size = min_count, threshold, max_vocab_size
        self.delimiter, self.progress_per, self.scoring = delimiter, progress_per, scoring
        if scoring == "default" and threshold <= 0:
            raise ValueError(f"threshold must be above 0 for default scoring, not {threshold}.")
        if scoring == "npmi" and not -1 <= threshold <= 1:
            raise ValueError(f"threshold must be from -1 to 1 for npmi scoring, not {threshold}.")
        self.vocab = PhraseCounts()
        self.corpus_word_count, self.min_reduce = 0, 1
        if sentences is not None:
            self.add_vocab(sentences)
            self.add_lifecycle_event("created", msg=f"built {self}")

    def __repr__(self) -> str:
        return f"{self._summary(f'{len(self.vocab)} vocab')}, max_vocab_size={self.max_vocab_size}>"

    def add_vocab(self, sentences: Any) -> None:
        """Adds a corpus's counts to the model's. If reading it fails, the model is unchanged."""
        options = ReadOptions(usable_cores())
        words, tokens = encode(choose_corpus(sentences), options).with_all_keys(options)
        max_size = int(min(self.max_vocab_size, 2**63 - 1))
        delimiter, connectors = self.delimiter, self.connector_words
        counts, floor = count_phrases(
            words, tokens, delimiter, connectors, max_size, lambda: release_pages(tokens)
        )
        if self.vocab:
            self.vocab.table.add_arrays(*counts.to_arrays())
            self.min_reduce = max(self.min_reduce, floor)
            if len(self.vocab) > max_size:
                self.vocab.table.prune(self.min_reduce)
                self.min_reduce += 1
        else:
            self.vocab = PhraseCounts(counts)
        self.corpus_word_count += len(tokens)

    @cached_property
    def _matcher(self) -> Matcher:
        name = phrase_scoring.name_of(self.scoring)
        scorer = name if name in phrase_scoring.BUILT_IN else self.scoring
        rule = (scorer, self.threshold, self.min_count, self.corpus_word_count)
        return Matcher(self.vocab.table, self.delimiter, self.connector_words, *rule)

    def _native_matcher(self) -> Matcher | None:
        return self._matcher if self._is_native else None

    def score_candidate(self, word_a: str, word_b: str, in_between: Sequence[str]) -> Scored:
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self._matcher.score(word_a, word_b, phrase)
        return (None, None) if score is None else (phrase, score)

    def export_phrases(self) -> dict[str, float]:
        """Every phrase in `vocab` that scores above the threshold, with its score.

        A key is split at each delimiter, and scored by its first and last parts.
        """
        delimiter = self.delimiter
        if not delimiter:
            raise ValueError('Phrases joined by delimiter="" cannot be split again to export them.')
        if _is_ours(self.score_candidate):
            return self._matcher.export(self._lowest_useful_count())
        splits = (key.split(delimiter) for key in self.vocab if delimiter in key)
        scored = (self.score_candidate(first, last, between) for first, *between, last in splits)
        return {p: score for p, score in scored if p is not None and score is not None}

    def _lowest_useful_count(self) -> float:
        """Most keys are rare, and the built-in scorers refuse those whatever their words."""
        refuses_rare = self.scoring is npmi_scorer or (
            self.scoring is original_scorer and self.threshold >= 0
        )
        return self.min_count if refuses_rare else 0

    def freeze(self) -> "FrozenPhrases":
        """A much smaller model that keeps only the phrases, and can learn no more."""
        return FrozenPhrases(self)

    def to_gensim(self) -> Any:
        """A copy as gensim's own Phrases. Needs gensim."""
        return self._as_gensim("Phrases", vocab=self.vocab.copy())

    def _to_record(self) -> Record:
        return self._settings_record().add("vocab", self.vocab.to_record())

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        model = cls._with_saved_settings(record)
        model.vocab = PhraseCounts.from_record(record.part("vocab"))
        return model

    @classmethod
    def _from_gensim_state(cls, state: dict[str, Any]) -> Self:
        model = cls._with_gensim_settings(state)
        model.vocab = state["vocab"]
        return model


class FrozenPhrases(_PhraseModel):
    """The phrases of a `Phrases` model without its counts. It merges text in the same way.

    `phrasegrams` maps each phrase to its score. Edit it to add or remove phrases.
    """

    phrasegrams = Setting(PhraseScores.of)

    _edits_seen = 0

    def __init__(self, phrases_model: Phrases) -> None:
        super().__init__(phrases_model.connector_words)
        for name in (*self._plain_settings, "scoring"):
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams = phrases_model.export_phrases()
        self.add_lifecycle_event("created", msg=f"exported {self} from {phrases_model}")

    def __repr__(self) -> str:
        return f"{self._summary(f'{len(self.phrasegrams)} phrases')}>"

    @cached_property
    def _matcher(self) -> Matcher:
        accepted = {p: score for p, score in self.phrasegrams.items() if score > self.threshold}
        return Matcher.of_phrases(accepted, self.delimiter, self.connector_words)

    def _native_matcher(self) -> Matcher | None:
        # This runs for every sentence, so it makes no Python call, not even the Setting's.
        if (edits := self.__dict__["phrasegrams"].edit_count) != self._edits_seen:
            self._edits_seen = edits  # setting any attribute drops the matcher
        return self._matcher if self._is_native else None

    def score_candidate(self, word_a: str, word_b: str, in_between: Sequence[str]) -> Scored:
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self.phrasegrams.get(phrase, -math.inf)
        return (phrase, score) if score > self.threshold else (None, None)

    def to_gensim(self) -> Any:
        """A copy as gensim's own FrozenPhrases. Needs gensim."""
        return self._as_gensim("FrozenPhrases", phrasegrams=dict(self.phrasegrams))

    def _to_record(self) -> Record:
        scores = np.fromiter(self.phrasegrams.values(), np.float64)
        record = self._settings_record().add("phrases", pack_keys(list(self.phrasegrams)))
        record.arrays["scores"] = scores
        return record

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        model = cls._with_saved_settings(record)
        phrases, scores = unpack_keys(record.part("phrases")), record.arrays["scores"].tolist()
        model.phrasegrams = PhraseScores(zip(phrases, scores, strict=True))
        return model

    @classmethod
    def _from_gensim_state(cls, state: dict[str, Any]) -> Self:
        model = cls._with_gensim_settings(state)
        model.phrasegrams = state["phrasegrams"]
        return model


Phraser = FrozenPhrases
