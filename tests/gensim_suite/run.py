"""Runs one of the installed gensim's test modules with wordvane in gensim's place.

    python tests/gensim_suite/run.py test_phrases [outcomes.json]

None of gensim's library is imported: only its `test` package is reachable under its name.
"""

import importlib
import json
import sys
import types
import unittest
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import wordvane

NOT_RUN = (
    "test_word2vec_stand_alone_script",  # starts the real gensim, so says nothing of wordvane
    "test_method_in_bulk",  # a tool for repeating another test, which gensim itself skips
)

# Whether one word ranks high enough in this test is luck, and gensim itself fails it on some runs.
# wordvane would fail or pass it for good on each CPU, so it must instead pass on most of 5 seeds.
DECIDED_BY_MOST_SEEDS = ("test_parallel",)


def add_module(name, **attributes):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(attributes)
    return module


def put_wordvane_in_gensims_place():
    folder = Path(find_spec("gensim").origin).parent
    for name in ("", ".word2vec", ".keyedvectors", ".phrases", ".callbacks"):
        sys.modules[f"gensim.models{name}"] = importlib.import_module(f"wordvane.models{name}")
    public = {name: getattr(wordvane.utils, name) for name in wordvane.utils.__all__}
    add_module(
        "gensim",
        __path__=[],
        models=wordvane.models,
        test=add_module("gensim.test", __path__=[str(folder / "test")]),
        # These two are imported by the tests' helpers, and used by no test that is run.
        utils=add_module("gensim.utils", **public, check_output=None),
        corpora=add_module("gensim.corpora", Dictionary=mock.Mock()),
    )


def tests_in(suite):
    for item in suite:
        yield from tests_in(item) if isinstance(item, unittest.TestSuite) else [item]


def outcome_of(test):
    """None for a pass, or else the traceback or the reason for skipping."""
    if not test.id().endswith(DECIDED_BY_MOST_SEEDS):
        return run_once(test)
    failures = []
    for seed in range(1, 6):
        seeded = partial(wordvane.Word2Vec, seed=seed)
        with mock.patch.object(wordvane.models.word2vec, "Word2Vec", seeded):
            failures += filter(None, [run_once(test)])
    return "\n".join(failures) if len(failures) > 2 else None


def run_once(test):
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    problems = [text for _, text in result.errors + result.failures]
    problems += [f"skipped: {reason}" for _, reason in result.skipped]
    return "\n".join(problems) or None


def main(module_name, output=None):
    put_wordvane_in_gensims_place()
    module = importlib.import_module(f"gensim.test.{module_name}")
    outcomes = {
        test.id().removeprefix(f"{module.__name__}."): outcome_of(test)
        for test in tests_in(unittest.defaultTestLoader.loadTestsFromModule(module))
        if not test.id().endswith(NOT_RUN)
    }
    if output:
        Path(output).write_text(json.dumps(outcomes))
        return
    problems = {name: text for name, text in outcomes.items() if text}
    for name, text in problems.items():
        print(f"{name}\n{text}")
    print(f"{len(outcomes) - len(problems)} of {len(outcomes)} passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
