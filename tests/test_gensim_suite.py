"""gensim's own tests pass with wordvane in its place, except those listed here with a reason."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

import wordvane


class Excuse(NamedTuple):
    reason: str
    evidence: str  # the failure must show this, so that no other fault can hide behind the excuse


def private(name):
    return Excuse("it uses gensim's private internals", name)


OLD_FILE = Excuse("it loads a file from before gensim 4", "is from before gensim 4")
LOG_WORDING = Excuse("it checks gensim's log wording", "self.assertTrue(warning in str(loglines))")
NO_CODE = Excuse("on purpose, a model file never runs a function that it names", "dumb_scorer")
NO_TOTALS = Excuse("on purpose, train() needs no totals or epochs", "ValueError not raised")
NO_STRINGS = Excuse("on purpose, strings as sentences are an error", "must be a list of words")

EXCUSED = {
    "test_keyedvectors": {
        "Gensim320Test.test": OLD_FILE,
        **dict.fromkeys(
            [
                "LoadWord2VecFormatTest.test_load_word2vec_format_basic",
                "LoadWord2VecFormatTest.test_load_word2vec_format_limit",
                "LoadWord2VecFormatTest.test_load_word2vec_format_space_stripping",
            ],
            private("no attribute '_load_word2vec_format'"),
        ),
    },
    "test_phrases": {
        "TestFrozenPhrasesModelCompatibility.test_compatibility": OLD_FILE,
        "TestFrozenPhrasesPersistence.test_save_load_custom_scorer": NO_CODE,
        "TestFrozenPhrasesPersistence.test_save_load_no_common_terms": OLD_FILE,
        "TestFrozenPhrasesPersistence.test_save_load_no_scoring": OLD_FILE,
        "TestFrozenPhrasesPersistence.test_save_load_string_scoring": OLD_FILE,
        "TestPhrasesPersistence.test_save_load_custom_scorer": NO_CODE,
        "TestPhrasesPersistence.test_save_load_no_common_terms": OLD_FILE,
        "TestPhrasesPersistence.test_save_load_no_scoring": OLD_FILE,
        "TestPhrasesPersistence.test_save_load_string_scoring": OLD_FILE,
    },
    "test_word2vec": {
        "TestWord2VecModel.test_build_vocab_warning": NO_STRINGS,
        "TestWord2VecModel.test_load_old_model": OLD_FILE,
        "TestWord2VecModel.test_load_old_model_separates": OLD_FILE,
        "TestWord2VecModel.test_load_old_models_1_x": OLD_FILE,
        "TestWord2VecModel.test_load_old_models_2_x": OLD_FILE,
        "TestWord2VecModel.test_load_old_models_3_x": OLD_FILE,
        "TestWord2VecModel.test_no_training_c_format": NO_TOTALS,
        "TestWord2VecModel.test_persistence_backwards_compatible": OLD_FILE,
        "TestWord2VecModel.test_train_hs_and_neg": LOG_WORDING,
        "TestWord2VecModel.test_train_warning": LOG_WORDING,
        "TestWord2VecModel.test_train_with_explicit_param": NO_TOTALS,
        "TestWord2VecModel.test_vocab": private("KeyError: 'code'"),
        "TestWord2VecSentenceIterators.test_cython_line_sentence_works_with_filename": private(
            "cannot import name 'word2vec_corpusfile'"
        ),
    },
}


def run_module(name, folder):
    """Each test's traceback, or None if it passed. Whatever the tests write lands in `folder`."""
    script, output = Path(__file__).parent / "gensim_suite" / "run.py", folder / "outcomes.json"
    environment = os.environ | {
        "TMPDIR": str(folder),
        "PYTHONPATH": str(Path(wordvane.__file__).parents[1]),
    }
    command = [sys.executable, "-B", script, name, output]
    subprocess.run(command, cwd=folder, env=environment, check=True, timeout=600)
    return json.loads(output.read_text())


@pytest.mark.parametrize(
    ("module", "test_count"),
    [("test_keyedvectors", 33), ("test_phrases", 56), ("test_word2vec", 82)],
)
def test_gensims_tests_pass_unless_excused(module, test_count):
    with tempfile.TemporaryDirectory() as folder:
        outcomes = run_module(module, Path(folder))
    assert len(outcomes) == test_count
    complaints = []
    for name, excuse in EXCUSED[module].items():
        failure = outcomes.pop(name)
        if failure is None:
            complaints.append(f"{name} now passes. Take it off the list.")
        elif excuse.evidence not in failure:
            complaints.append(f"{name} is excused because {excuse.reason}, but gave:\n{failure}")
    complaints += [f"{name} failed:\n{failure}" for name, failure in outcomes.items() if failure]
    if complaints:
        pytest.fail("\n\n".join(complaints), pytrace=False)
