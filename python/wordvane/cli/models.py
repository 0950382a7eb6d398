"""The models that `train` offers. Their signatures give each one's options and defaults."""

import argparse
import inspect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wordvane.cli.console import option_for
from wordvane.models import PMI, GloVe, SoftmaxSkipGram, Word2Vec


@dataclass(frozen=True)
class Model:
    cls: type[Any]
    fixed: dict[str, Any] = field(default_factory=dict)  # arguments that its name settles

    def defaults(self) -> dict[str, Any]:
        """The arguments that are left to the user."""
        arguments = inspect.signature(self.cls).parameters.values()
        return {a.name: a.default for a in arguments if a.name not in self.fixed}


MODELS = {
    "skipgram": Model(Word2Vec, {"sg": 1, "cbow_mean": 1}),
    "cbow": Model(Word2Vec, {"sg": 0}),
    "glove": Model(GloVe),
    "softmax": Model(SoftmaxSkipGram),
    "pmi": Model(PMI, {"epochs": 1}),
}

_NUMBER, _SWITCH = "N", None

# By heading in the help: a constructor's argument, what its value looks like, and what it means.
_GROUPS: dict[str, dict[str, tuple[str | None, str]]] = {
    "vocabulary": {
        "encoding": ("NAME", "the corpus's encoding"),
        "min_count": (_NUMBER, "leave out words seen fewer times"),
        "max_final_vocab": (_NUMBER, "keep at most this many words"),
        "max_vocab_size": (_NUMBER, "prune rare words while counting, past this many"),
        "sorted_vocab": (_SWITCH, "order words by count, not by first appearance"),
    },
    "training": {
        "vector_size": (_NUMBER, "the length of each vector"),
        "window": (_NUMBER, "the furthest that a context word can be"),
        "epochs": (_NUMBER, "passes over the data"),
        "alpha": (_NUMBER, "the learning rate"),
        "seed": (_NUMBER, "the random seed"),
        "pretrained": ("VECTORS", "start from these vectors, in any format"),
        "freeze": (_SWITCH, "keep the pretrained vectors as they are"),
    },
    "particular models": {
        "min_alpha": (_NUMBER, "the learning rate at the end"),
        "sample": (_NUMBER, "thin out words with more than this share of the corpus"),
        "negative": (_NUMBER, "noise words for each prediction, or 0"),
        "ns_exponent": (_NUMBER, "draw noise words by their counts to this power"),
        "hs": (_SWITCH, "hierarchical softmax; use with --negative 0"),
        "cbow_mean": (_SWITCH, "average the context, instead of summing it"),
        "shrink_windows": (_SWITCH, "weigh nearer words more"),
        "compute_loss": (_SWITCH, "record each epoch's loss"),
        "weighting": ("NAME", "a pair's weight by distance: harmonic, flat or linear"),
        "symmetric": (_SWITCH, "count context on both sides"),
        "x_max": (_NUMBER, "the count at which a cell has its full weight"),
        "exponent": (_NUMBER, "how a cell's weight grows with its count"),
        "base": ("NAME", "the base distribution: uniform or unigram"),
        "l2": (_NUMBER, "the penalty on squared lengths; by default, set from the corpus"),
        "shift": (_NUMBER, "count pairs only past this many times chance"),
        "smoothing": (_NUMBER, "raise contexts' counts to this power"),
        "singular_exponent": (_NUMBER, "weigh dimensions by their singular values to this power"),
    },
    "running": {
        "workers": (_NUMBER, "threads; by default, one for each usable core"),
        "memory": ("SIZE", "such as 4GB; data past this goes to temporary files"),
        "checkpoint": ("PATH", "save the run here now and then, and resume from here"),
        "checkpoint_every": (_NUMBER, "seconds between checkpoints"),
        "progress": (_SWITCH, "show a bar; by default, only in a terminal"),
    },
}
OPTIONS = {name: option for group in _GROUPS.values() for name, option in group.items()}


def add_model_options(parser: argparse.ArgumentParser) -> None:
    for heading, options in _GROUPS.items():
        add_options(parser.add_argument_group(heading), options)


def add_options(parser: argparse._ActionsContainer, names: Iterable[str]) -> None:
    defaults = {name: model.defaults() for name, model in MODELS.items()}
    for name in names:
        metavar, meaning = OPTIONS[name]
        about = meaning + _defaults_note(name, defaults)
        if metavar is _SWITCH:
            parser.add_argument(option_for(name), action=argparse.BooleanOptionalAction, help=about)
        else:
            kind = number if metavar == _NUMBER else str
            parser.add_argument(option_for(name), type=kind, metavar=metavar, help=about)


def model_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """The constructor's arguments: only those that the user gave, so that its defaults apply."""
    model = MODELS[args.model]
    given = {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}
    for name in given.keys() - model.defaults().keys():
        owners = ", ".join(other for other in MODELS if name in MODELS[other].defaults())
        args.parser.error(f"{option_for(name)} is not an option of {args.model}, only of {owners}")
    return given | model.fixed


def number(text: str) -> float:
    return int(text) if text.lstrip("-").isdecimal() else float(text)


def _defaults_note(name: str, defaults: dict[str, dict[str, Any]]) -> str:
    """Such as " (default: 100)" or " (skipgram, cbow: 5; glove: 10)"."""
    owners = defaultdict(list)
    for model, arguments in defaults.items():
        if name in arguments:
            owners[_shown(name, arguments[name])].append(model)
    if list(owners.values()) == [list(defaults)]:
        return "".join(f" (default: {value})" for value in owners if value)
    notes = (", ".join(models) + (value and f": {value}") for value, models in owners.items())
    return f" ({'; '.join(notes)})"


def _shown(name: str, default: Any) -> str:
    if default is None:
        return ""
    metavar = OPTIONS[name][0]
    if metavar is _SWITCH:
        return "on" if default else "off"
    return f"{default / 2**30:g}GB" if metavar == "SIZE" else str(default)
