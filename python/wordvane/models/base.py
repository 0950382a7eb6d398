"""The part of every model that trains in epochs and is saved."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane import parameters
from wordvane.cluster.corpus import ClusterCorpus
from wordvane.corpus.encoded import EncodedCorpus
from wordvane.corpus.vocabulary import TrimRule
from wordvane.formats.keys import pack_keys, unpack_keys
from wordvane.formats.model_file import Record
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.saveload import plain_attributes
from wordvane.models.settings import Setting, setting_names
from wordvane.models.vocabulary_model import VocabularyModel
from wordvane.training.checkpoint import Checkpoint
from wordvane.training.loop import Observer, run_training
from wordvane.training.method import Method, RunState

logger = logging.getLogger(__name__)

Pretrained = KeyedVectors | Mapping[Any, Any]
PathName = str | os.PathLike[str]
Read = TypeVar("Read", bound=EncodedCorpus | ClusterCorpus)

_HOOKS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class EmbeddingModel(VocabularyModel):
    """A model with word vectors in `wv`. A subclass's constructor calls `_set_up` first."""

    epochs = Setting(parameters.integer, 1)

    _SAVED_APART: ClassVar[frozenset[str]] = frozenset({"wv", "raw_vocab", "lifecycle_events"})

    comment: Any = None
    train_count = 0
    total_train_time = 0.0
    loss_history: list[float]  # the mean loss of each epoch so far
    _callbacks: tuple[Any, ...] = ()  # the constructor's, which are not saved

    def _set_up(self, settings: Mapping[str, Any], callbacks: Iterable[Any] | None = ()) -> None:
        """Takes a value for each `Setting` of the class from `settings`, such as `locals()`."""
        for name in setting_names(type(self)):
            setattr(self, name, settings[name])
        self.comment = settings.get("comment")
        self._callbacks = _checked_callbacks(callbacks)
        self.wv = KeyedVectors(self.vector_size)
        self.raw_vocab = {}
        self.loss_history = []
        self._row_order = []

    def _start_on(
        self,
        corpus: Read,
        trim_rule: TrimRule | None,
        pretrained: Pretrained | None,
        freeze: bool | Iterable[Any],
    ) -> Read:
        """What a constructor does with a corpus that it has read, before it trains."""
        self._learn_vocabulary(corpus, trim_rule=trim_rule)
        self._start_from(pretrained, freeze)
        return corpus

    def _start_from(self, pretrained: Pretrained | None, freeze: bool | Iterable[Any]) -> None:
        if pretrained is not None:
            self.use_pretrained(pretrained, freeze)
        elif freeze is not False:
            raise ValueError("freeze= applies to pretrained vectors. Pass those as pretrained=.")

    @staticmethod
    def _refuse_without_corpus(
        trim_rule: object, pretrained: object, checkpoint: object, client: object = None
    ) -> None:
        if trim_rule is not None:
            logger.warning("trim_rule has no effect without a corpus: pass it to build_vocab")
        if pretrained is not None:
            raise ValueError(
                "pretrained= needs a corpus. Or call build_vocab, then use_pretrained."
            )
        if checkpoint is not None:
            raise ValueError("checkpoint= needs a corpus. Or pass it to train.")
        if client is not None:
            raise ValueError("client= needs a corpus. Or pass it to build_vocab and train.")

    def use_pretrained(self, vectors: Pretrained, freeze: bool | Iterable[Any] = False) -> int:
        """Starts the vocabulary's words from `vectors`, where it has them. Returns their number.

        `freeze=True` keeps them all as they are in training; a list of words, just those.
        """
        self._require_vocabulary()
        known = getattr(vectors, "key_to_index", vectors)
        shared = [key for key in self.wv.index_to_key if key in known]
        if not shared:
            raise ValueError(
                "The pretrained vectors have none of the vocabulary's words, such as "
                f"{self.wv.index_to_key[0]!r}. Check that both use the same spelling and case."
            )
        values = np.array([vectors[key] for key in shared], np.float32)
        if values.shape[1:] != (self.vector_size,) or not np.isfinite(values).all():
            raise ValueError(
                f"The pretrained vectors must be finite and of vector_size={self.vector_size}; "
                f"theirs is {values.shape[-1]}."
            )
        frozen = self._rows_to_freeze(freeze, shared)
        self._set_vectors(self._rows_of(shared), values)
        if len(frozen):
            self.wv.vectors_lockf = np.resize(self.wv.vectors_lockf, len(self.wv)).astype(
                np.float32
            )
            self.wv.vectors_lockf[frozen] = 0
        logger.info("took %d pretrained vectors, and froze %d", len(shared), len(frozen))
        return len(shared)

    def _rows_to_freeze(self, freeze: bool | Iterable[Any], shared: list[Any]) -> NDArray[np.int64]:
        if not isinstance(freeze, Iterable):
            return self._rows_of(shared if parameters.flag("freeze", freeze) else [])
        keys = [freeze] if isinstance(freeze, str) else list(freeze)
        if missing := set(keys).difference(shared):
            raise KeyError(
                f"Cannot freeze {missing.pop()!r}: it must be both in the vocabulary and in the "
                "pretrained vectors."
            )
        return self._rows_of(keys)

    def _set_vectors(self, rows: NDArray[np.int64], values: NDArray[np.float32]) -> None:
        self.wv.vectors = trainable(self.wv.vectors)
        self.wv.vectors[rows] = values

    def _locks(self) -> NDArray[np.float32] | None:
        """`wv.vectors_lockf` with a value for each word, or None if it is all ones."""
        locks = np.asarray(getattr(self.wv, "vectors_lockf", 1), np.float32).ravel()
        if not len(locks) or not np.isfinite(locks).all():
            raise ValueError(
                "wv.vectors_lockf must hold finite numbers: 0 freezes a word, 1 trains it."
            )
        return None if np.all(locks == 1) else np.resize(locks, len(self.wv))

    def _run(
        self,
        method: Method,
        callbacks: Iterable[Any] | None,
        checkpoint: Checkpoint | None,
        on_results: Callable[[RunState], None] = lambda state: None,
    ) -> RunState:
        """Trains, with these callbacks or else the constructor's."""
        listeners = _checked_callbacks(callbacks) or self._callbacks
        keys = list(self.wv.index_to_key) if listeners else []
        earlier_losses, started = self.loss_history, time.perf_counter()

        def notify(hook: str) -> None:
            for listener in listeners:
                getattr(listener, hook, lambda model: None)(self)
            if listeners and hook != "on_train_end" and self.wv.index_to_key != keys:
                raise RuntimeError(
                    f"{hook} changed the vocabulary. Do that between calls to train."
                )

        def record(state: RunState) -> None:
            self.loss_history = earlier_losses + state.losses
            self.wv._edit_count += 1  # so that a search index knows to refresh
            on_results(state)

        state = run_training(method, Observer(notify, record, self.progress), checkpoint)
        seconds = time.perf_counter() - started
        self._spent = None
        self.train_count += 1
        self.total_train_time += seconds
        summary = f"trained on {state.work} {method.unit} in {seconds:.1f} s"
        self.add_lifecycle_event("train", msg=summary)
        return state

    def _to_record(self) -> Record:
        """The settings, the vocabulary, and every other public attribute that is a plain value."""
        counts = {"raw_counts": np.fromiter(self.raw_vocab.values(), np.int64)}
        attributes = plain_attributes(self, lambda name: name not in self._SAVED_APART)
        record = Record({}, counts).add("attributes", attributes).add("wv", self.wv._to_record())
        return record.add("raw_keys", pack_keys(list(self.raw_vocab)))

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        attributes = dict(unpack_keys(record.part("attributes")))
        model = cls.__new__(cls)
        model._set_up(attributes)
        vars(model).update(attributes)
        model.wv = KeyedVectors._from_record(record.part("wv"))
        model._row_order = list(model.wv.index_to_key)
        raw_keys = unpack_keys(record.part("raw_keys"))
        model.raw_vocab = dict(zip(raw_keys, record.arrays["raw_counts"].tolist(), strict=True))
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in super().__getstate__().items() if name != "_callbacks"
        }

    def __getitem__(self, key: Any) -> NoReturn:
        raise TypeError(f"Vectors are in the model's wv. Write: model.wv[{key!r}]")

    def __contains__(self, key: Any) -> NoReturn:
        raise TypeError(f"Words are in the model's wv. Write: {key!r} in model.wv")


def trainable(matrix: Any) -> NDArray[np.float32]:
    """The matrix itself if C can write to it, or else a copy that C can."""
    return np.require(matrix, np.float32, ["C", "ALIGNED", "WRITEABLE"])


def _checked_callbacks(callbacks: Iterable[Any] | None) -> tuple[Any, ...]:
    if callbacks is not None and not isinstance(callbacks, Iterable):
        raise TypeError(f"callbacks must be a list. Write: callbacks=[{callbacks!r}]")
    checked = tuple(callbacks or ())
    for callback in checked:
        if isinstance(callback, type) or not any(hasattr(callback, hook) for hook in _HOOKS):
            raise TypeError(f"callbacks must be instances of CallbackAny2Vec, not {callback!r}.")
    return checked
