"""The functions that score a candidate phrase, and how a model names its own."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from wordvane._native.phrases import npmi_score, original_score

Scorer = Callable[..., float]


def original_scorer(
    worda_count: float,
    wordb_count: float,
    bigram_count: float,
    len_vocab: float,
    min_count: float,
    corpus_word_count: float,
) -> float:
    """`(bigram_count - min_count) / (worda_count * wordb_count) * len_vocab`.

    From Mikolov et al. (2013). It is -inf if either word has no count.
    """
    return original_score(worda_count, wordb_count, bigram_count, min_count, len_vocab)


def npmi_scorer(
    worda_count: float,
    wordb_count: float,
    bigram_count: float,
    len_vocab: float,
    min_count: float,
    corpus_word_count: float,
) -> float:
    """Normalised pointwise mutual information, `ln(p(ab) / (p(a) p(b))) / -ln p(ab)`.

    From Bouma (2009). It runs from -1 to 1, and is -inf under `min_count`.
    """
    return npmi_score(worda_count, wordb_count, bigram_count, min_count, corpus_word_count)


BUILT_IN: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}
_KEYWORDS = dict.fromkeys(inspect.signature(original_scorer).parameters, 1)


@dataclass(frozen=True)
class MissingScorer:
    """Stands in a loaded model for a custom function, of which a file holds only the name."""

    name: str

    def __call__(self, **counts: Any) -> NoReturn:
        raise RuntimeError(
            f"This model was saved with the custom scoring function {self.name}, and a model file "
            "holds no code. After loading, set model.scoring to that function."
        )


def check_scorer(name: str, value: Any) -> Scorer:
    """The function that `value` is or names."""
    if isinstance(value, str) and value in BUILT_IN:
        return BUILT_IN[value]
    if not callable(value):
        raise ValueError(f'{name} must be "default", "npmi" or a function, not {value!r}.')
    try:
        inspect.signature(value).bind(**_KEYWORDS)
    except TypeError as error:
        raise ValueError(
            f"{name} must take the keywords {', '.join(_KEYWORDS)}: {error}."
        ) from None
    scorer: Scorer = value
    return scorer


def name_of(scorer: Any) -> str:
    """A key of `BUILT_IN`, or else a dotted name, which serves only to tell the user."""
    if isinstance(scorer, MissingScorer):
        return scorer.name
    named = scorer if hasattr(scorer, "__qualname__") else type(scorer)
    dotted = f"{named.__module__}.{named.__qualname__}"
    for name, function in BUILT_IN.items():
        if scorer is function or dotted == f"gensim.models.phrases.{function.__name__}":
            return name
    return dotted


def scorer_named(name: str) -> Scorer:
    """The reverse of `name_of`. Nothing is imported."""
    return BUILT_IN.get(name) or MissingScorer(name)
