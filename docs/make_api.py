"""Writes api.md from the signatures and docstrings. A test checks that it is current."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import wordvane
from wordvane.models import callbacks, word2vec

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Every public name, with its arguments. `help(name)` says more, and so do the other pages.
`wordvane.models` and its modules hold the same classes at gensim's import paths.
"""
READERS = ["LineSentence", "Text8Corpus", "PathLineSentences", "BrownCorpus"]


def summary(item: Any) -> str:
    return " ".join((inspect.getdoc(item) or "").split("\n\n")[0].split()).replace("|", "\\|")


def call(name: str, item: Any) -> str:
    if inspect.isclass(item) and issubclass(item, Exception):
        return name
    signature = inspect.signature(item)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name not in ("self", "unknown")
    ]
    text = str(signature.replace(parameters=parameters, return_annotation=signature.empty))
    return name + re.sub(r"<(?:class|built-in function) '?([\w.]+)'?>", r"\1", text)


def members(cls: type) -> Iterator[str]:
    for name, member in inspect.getmembers(cls):
        if name.startswith("_"):
            continue
        if isinstance(member, property) and member.__doc__:
            yield f"| `{name}` | {summary(member)} |"
        elif inspect.isroutine(member) and (member.__module__ or "").startswith("wordvane"):
            yield f"| `{call(name, member)}` | {summary(member)} |"


def sections(module: Any, names: list[str]) -> Iterator[str]:
    yield f"## {module.__name__}\n"
    for name in names:
        item = getattr(module, name)
        if not callable(item) or not item.__module__.startswith("wordvane"):
            continue
        yield f"### {name}\n\n`{call(name, item)}`\n\n{summary(item)}\n"
        has_members = inspect.isclass(item) and not issubclass(item, Exception)
        if has_members and (rows := list(members(item))):
            yield "\n".join(["| member | |", "|---|---|", *rows, ""])


def render() -> str:
    parts = [
        *sections(wordvane, wordvane.__all__),
        *sections(word2vec, READERS),
        *sections(callbacks, ["CallbackAny2Vec"]),
        *sections(wordvane.utils, wordvane.utils.__all__),
    ]
    return "\n".join([INTRODUCTION, *parts])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
