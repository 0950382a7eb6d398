"""gensim 4's saved models, read as plain data. gensim is not needed and no code is run.

A class or function that the pickle names becomes a `Reference`. Only those in `_MAKERS` and
gensim's own may be called, and what runs then is this module's stand-in, never the thing named.
"""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native import pickles
from wordvane.formats.model_file import MapMode, ModelFileError, damaged
from wordvane.formats.streams import open_for_reading

# Each kind that can be read, and an attribute that it has had only since gensim 4.
_KINDS = {
    "KeyedVectors": "index_to_key",
    "Word2Vec": "wv",
    "Phrases": "connector_words",
    "FrozenPhrases": "connector_words",
}
_OLD_KINDS = ("Word2VecKeyedVectors", "EuclideanKeyedVectors", "Phraser")
_BOOKKEEPING = ("__numpys", "__scipys", "__ignoreds", "__recursive_saveloads", "load")


class Reference:
    """The name of a function or class, under the attributes that the real one has."""

    def __init__(self, module: str, qualname: str) -> None:
        if type(module) is not str or type(qualname) is not str:
            raise ValueError("a name is not text")
        self.__module__, self.__qualname__ = module, qualname
        self.__name__ = qualname.rpartition(".")[2]

    def __repr__(self) -> str:
        return f"{self.__module__}.{self.__qualname__}"


@dataclass(eq=False)
class GensimObject:
    """An instance of one of gensim's classes: the class's name and the instance's attributes."""

    kind: str
    state: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(eq=False)
class _Unfinished:
    """A value that the state which follows it in the pickle completes."""

    finish: Callable[[Any], Any]


class _Forbidden(Exception):
    """The pickle calls something that is not on the list."""


def is_pickle(start: bytes) -> bool:
    """Whether a file starts as a pickle does. A model file's header length could look like one."""
    return re.match(rb"\x80[\x02-\x05](?!.{6}\{.__meta)", start, re.DOTALL) is not None


def read(data: bytes, path: str, mmap: MapMode = None) -> GensimObject:
    """The model in a pickle, with the arrays from the side files that are beside `path`."""
    try:
        model = pickles.load(data, Reference, _call, _build)
    except pickles.Python2Pickle:
        raise _too_old(path) from None
    except _Forbidden as error:
        raise ModelFileError(
            f"{path} was not loaded, because it asks to run {error}, and wordvane runs no code "
            "from a file. If you trust it, load it with gensim and pass that to from_gensim()."
        ) from None
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise damaged(path, str(error)) from error
    if not isinstance(model, GensimObject):
        raise ModelFileError(f"{path} is a pickle, but not of a gensim model.")
    _check_kind(model, path)
    compressed = path.endswith((".gz", ".bz2"))
    state = _flatten(model, lambda name: _side_file(f"{path}.{name}", compressed, mmap))
    return GensimObject(model.kind, state)


def from_live(model: object) -> GensimObject:
    """What `read` gives, from a gensim object in memory. Its containers are copied."""
    described = _describe(model)
    if not isinstance(described, GensimObject):
        raise TypeError(f"Expected one of gensim's models, not {type(model).__name__}.")
    _check_kind(described, "This object")
    return GensimObject(described.kind, _flatten(described, lambda name: None))


def _describe(value: Any) -> Any:
    ancestors = [cls for cls in type(value).__mro__ if cls.__module__.startswith("gensim.")]
    if ancestors and hasattr(value, "__dict__"):
        state = {name: _describe(item) for name, item in vars(value).items()}
        return GensimObject(ancestors[0].__name__, state)
    if isinstance(value, dict) and isinstance(next(iter(value.values()), None), np.ndarray):
        return {name: _describe(item) for name, item in value.items()}
    if isinstance(value, np.ndarray):
        return np.array(value)
    return value.copy() if isinstance(value, list | dict | set) else value


def _check_kind(model: GensimObject, name: str) -> None:
    if model.kind not in (*_KINDS, *_OLD_KINDS):
        raise ModelFileError(
            f"{name} is a gensim {model.kind}. wordvane reads {', '.join(_KINDS)}. To move other "
            "vectors, export them from gensim with save_word2vec_format."
        )
    if model.kind in _OLD_KINDS or _KINDS[model.kind] not in model.state:
        raise _too_old(name)
    if model.kind == "Word2Vec":
        vectors = model.state["wv"]
        if not isinstance(vectors, GensimObject) or vectors.kind == "Word2Vec":
            raise damaged(name, "its wv is not KeyedVectors")
        _check_kind(vectors, name)


def _too_old(name: str) -> ModelFileError:
    return ModelFileError(
        f"{name} is from before gensim 4. Load it with gensim 4 and save it again, or pass the "
        "loaded object to from_gensim()."
    )


def _flatten(
    model: GensimObject, side_file: Callable[[str], NDArray[Any] | None], prefix: str = ""
) -> dict[str, Any]:
    """The attributes, with those from side files, and those of `wv` as a dict."""
    state = {name: value for name, value in model.state.items() if name not in _BOOKKEEPING}
    for name in model.state.get("__numpys", ()):
        if type(name) is not str or not name.isidentifier():  # it must not lead to another folder
            raise ValueError("a side file has an impossible name")
        if name not in state:  # an object keeps this list from its last save
            state[name] = side_file(prefix + name)
    if model.kind == "Word2Vec":
        state["wv"] = _flatten(state["wv"], side_file, "wv.")
    return state


def _side_file(stem: str, compressed: bool, mmap: MapMode) -> NDArray[Any]:
    path = f"{stem}.npz" if compressed else f"{stem}.npy"
    if mmap and compressed:
        raise OSError(f"Cannot map {path}, which is compressed. Use mmap=None.")
    try:
        if mmap:
            mapped: NDArray[Any] = np.load(path, mmap)
            return mapped
        with open_for_reading(path) as stream:
            loaded = np.load(stream)  # allow_pickle is off
            return np.asarray(loaded["val"] if compressed else loaded)
    except FileNotFoundError as error:
        message = "gensim saved part of this model in a side file. Put it beside the model"
        raise FileNotFoundError(error.errno, message, path) from None
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise damaged(path, str(error)) from error


def _call(function: Any, arguments: Any) -> Any:
    if not isinstance(function, Reference) or type(arguments) is not tuple:
        raise ValueError("it calls something that has no name")
    name = repr(function).replace("numpy.core.", "numpy._core.").replace("__builtin__", "builtins")
    if name.startswith("gensim.models.") and not arguments:
        return GensimObject(function.__name__)
    if name not in _MAKERS:
        raise _Forbidden(repr(function)[:200])
    return _MAKERS[name](*arguments)


def _build(value: Any, state: Any) -> Any:
    if isinstance(value, _Unfinished):
        return value.finish(state)
    if not isinstance(value, GensimObject) or type(state) is not dict:
        raise ValueError("it sets the state of something that has none")
    value.state = state
    return value


def _dtype(code: str, state: tuple[Any, ...]) -> np.dtype[Any]:
    if not re.fullmatch(r"[<>|=][biufUSO]\d{1,7}", state[1] + code):
        raise ValueError("it holds an array of an unexpected type")
    return np.dtype(object if code[0] == "O" else state[1] + code)


def _array(data: Any, dtype: Any, shape: Any, order: Any) -> NDArray[Any]:
    if not isinstance(dtype, np.dtype) or dtype.hasobject != isinstance(data, list):
        raise ValueError("an array's contents do not fit its type")
    flat = np.fromiter(data, object) if dtype.hasobject else np.frombuffer(data, dtype)
    return np.array(flat.reshape(shape, order=order), dtype.newbyteorder("="), order="C")


def _array_from_state(state: tuple[Any, ...]) -> NDArray[Any]:
    _, shape, dtype, is_fortran, data = state
    return _array(data, dtype, shape, "F" if is_fortran else "C")


def _dropped(*_: Any) -> _Unfinished:
    """A random generator's state. Training here draws from its own streams."""
    return _Unfinished(lambda state: None)


def _words(items: Any = ()) -> frozenset[Any]:
    if any(isinstance(item, frozenset) for item in items):
        raise ValueError("its sets are nested")
    return frozenset(items)


_MAKERS: dict[str, Callable[..., Any]] = {
    "builtins.set": lambda *items: set(_words(*items)),
    "builtins.frozenset": _words,
    "builtins.bytes": lambda: b"",
    "_codecs.encode": lambda text, _: str.encode(text, "latin-1"),
    "collections.defaultdict": lambda *_: {},
    "collections.OrderedDict": dict,
    "collections.Counter": lambda counts: dict.copy(counts),
    "numpy.dtype": lambda code, *_: _Unfinished(lambda state: _dtype(code, state)),
    "numpy._core.multiarray._reconstruct": lambda *_: _Unfinished(_array_from_state),
    "numpy._core.multiarray.scalar": lambda dtype, data: _array(data, dtype, (), "C")[()],
    "numpy._core.numeric._frombuffer": _array,
    "numpy.random.__RandomState_ctor": _dropped,
    "numpy.random._pickle.__randomstate_ctor": _dropped,
    "numpy.random._pickle.__bit_generator_ctor": _dropped,
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence": _dropped,
}
