"""Saving and loading, shared by every model."""

import json
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from wordvane.formats import gensim_pickle, model_file
from wordvane.formats.keys import can_pack, pack_keys
from wordvane.formats.model_file import MapMode, ModelFileError, Record
from wordvane.formats.streams import DECOMPRESSION_ERRORS, PathOrHandle, name_of, open_for_reading

__all__ = ["SaveLoad", "WrongKindError", "class_only", "load_any"]

logger = logging.getLogger(__name__)

# What a forged file can cause. RuntimeError covers abstract kinds, and nesting that is too deep.
_MISFITS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError)


class WrongKindError(ModelFileError, AttributeError):
    """A file holds another kind of model. gensim raises AttributeError for this."""


if TYPE_CHECKING:
    from builtins import classmethod as class_only
else:

    class class_only(classmethod):
        """A constructor. `model.load(path)` would leave `model` as it was, so it is refused."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return super().__get__(None, owner)
            call = f"{type(instance).__name__}.{self.__name__}"

            def refuse(*args, **kwargs):
                raise AttributeError(f"{call} returns a new object. Write: model = {call}(...)")

            return refuse


class SaveLoad:
    """The base of everything that can be saved.

    A subclass implements `_to_record` and `_from_record`, and `_from_gensim_state` if gensim has
    its like. The kind stored in a file is the name of the nearest wordvane class, so a file
    saved by a user's subclass opens anywhere.
    """

    _kind: ClassVar[str] = "SaveLoad"
    _kinds: ClassVar[dict[str, type["SaveLoad"]]] = {}

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("wordvane.") or cls._kind == "SaveLoad":
            cls._kind = cls.__name__
            cls._kinds[cls._kind] = cls

    def _to_record(self) -> Record:
        raise NotImplementedError(f"{type(self).__name__} does not say how it is saved.")

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        raise NotImplementedError(f"{cls.__name__} does not say how it is loaded.")

    @classmethod
    def _from_gensim_state(cls, state: dict[str, Any]) -> Self:
        """Builds a model from a gensim object's attributes. `wv` is such a dict too.

        In a state read from a file, a function is a `gensim_pickle.Reference` to its name.
        """
        raise WrongKindError(f"gensim has no {cls.__name__}.")

    @property
    def lifecycle_events(self) -> list[dict[str, Any]] | None:
        """What has happened to this object. Set it to None to keep no such record."""
        events: list[dict[str, Any]] | None = vars(self).setdefault("lifecycle_events", [])
        return events

    @lifecycle_events.setter
    def lifecycle_events(self, events: list[dict[str, Any]] | None) -> None:
        vars(self)["lifecycle_events"] = events

    def add_lifecycle_event(
        self, event_name: str, log_level: int | None = logging.INFO, **event: Any
    ) -> None:
        """Appends an event to `lifecycle_events` with the time and versions, and logs it."""
        event |= {"datetime": datetime.now().isoformat(), **_versions(), "event": event_name}
        if log_level:
            logger.log(log_level, "%s lifecycle event %s", type(self).__name__, event)
        if self.lifecycle_events is not None:
            self.lifecycle_events.append(event)

    def save(
        self,
        fname_or_handle: PathOrHandle,
        separately: object = None,
        sep_limit: int = 10 * 1024**2,
        ignore: object = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Saves to one file, which replaces any file at that path only once it is whole.

        An extension such as .gz compresses it. The other arguments are gensim's and have no
        effect: there is no pickle and there are no side files.
        """
        record = self._to_record()
        events = json.loads(json.dumps(self.lifecycle_events, default=str, skipkeys=True))
        record = Record({**record.meta, "lifecycle_events": events}, record.arrays)
        model_file.write(fname_or_handle, self._kind, record)
        logger.info("saved %s to %s", self._kind, name_of(fname_or_handle))

    @class_only
    def load(cls, fname: PathOrHandle, mmap: MapMode = None, *, rethrow: bool = False) -> Self:
        """Loads a file saved by wordvane or by gensim 4. No code in the file is ever run.

        `mmap="r"` maps the matrices read-only instead of reading them, and `mmap="c"` also
        allows changes, which stay in memory. `rethrow` is gensim's and has no effect.
        """
        name = name_of(fname)
        model_file.check_map_mode(mmap)
        with open_for_reading(fname) as stream, _as_damage(name):
            start = stream.read(model_file.START_BYTES)
            if gensim_pickle.is_pickle(start):
                model = cls._adopt(gensim_pickle.read(start + stream.read(), name, mmap), name)
            else:
                kind, record = model_file.read_stream(stream, start, name, mmap)
                events = record.meta.pop("lifecycle_events", [])
                model = cls._class_for(kind, name)._from_record(record)
                model.lifecycle_events = events
        logger.info("loaded %s from %s", model._kind, name)
        return model

    @class_only
    def from_gensim(cls, model: object) -> Self:
        """A copy of a gensim 4 object, as its wordvane equivalent."""
        return cls._adopt(gensim_pickle.from_live(model), "The gensim object")

    @classmethod
    def _adopt(cls, source: gensim_pickle.GensimObject, name: str) -> Self:
        model = cls._class_for(source.kind, name)._from_gensim_state(source.state)
        model.lifecycle_events = source.state.get("lifecycle_events", [])
        return model

    @classmethod
    def _class_for(cls, kind: str, name: str) -> type[Self]:
        """This class if it is of that kind; or else its subclass that is."""
        if kind == cls._kind:
            return cls
        found = cls._kinds.get(kind)
        if found is None:
            raise WrongKindError(f"{name} holds a {kind}, which this wordvane cannot open.")
        if not issubclass(found, cls):
            wv = (
                ", and take its .wv"
                if cls._kind == "KeyedVectors" and "Phrases" not in kind
                else ""
            )
            raise WrongKindError(f"{name} holds a {kind}, not a {cls._kind}. Use {kind}.load{wv}.")
        return found


@contextmanager
def _as_damage(name: str) -> Iterator[None]:
    """Reports what goes wrong while decompressing, or in a file whose parts do not fit together."""
    try:
        yield
    except ModelFileError:
        raise
    except (*_MISFITS, *DECOMPRESSION_ERRORS) as error:
        raise model_file.damaged(name, f"{type(error).__name__}: {error}") from error


def plain_attributes(model: object, is_wanted: Callable[[str], bool]) -> Record:
    """The public attributes as (name, value) pairs: users add their own, which gensim saves too."""
    pairs = []
    for name, value in vars(model).items():
        if name.startswith("_") or not is_wanted(name):
            continue
        if can_pack(value):
            pairs.append((name, value))
        else:
            message = f"The attribute {name} is not saved, because it is not plain data."
            warnings.warn(message, stacklevel=4)
    return pack_keys(pairs)


def load_any(path: PathOrHandle, mmap: MapMode = None) -> SaveLoad:
    """Loads a saved model of whatever kind."""
    return SaveLoad.load(path, mmap)


@cache
def _versions() -> dict[str, str]:
    version = getattr(sys.modules["wordvane"], "__version__", "unknown")
    return {"wordvane": version, "python": sys.version, "platform": sys.platform}
