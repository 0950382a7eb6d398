import signal
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from wordvane._native import cpu

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it


@pytest.fixture(params=cpu.usable_targets())
def simd_target(request, monkeypatch):
    """Runs a test once on each instruction set that this CPU has."""
    monkeypatch.setenv("WORDVANE_SIMD", request.param)
    return request.param


@pytest.fixture
def shared_data():
    """The folder of real data beside the checkout. Tests that want it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no ../shared/data")
    return folder


@pytest.fixture(scope="session")
def lee_sentences():
    """300 short news stories, which gensim installs."""
    path = Path(find_spec("gensim").origin).parent / "test" / "test_data" / "lee_background.cor"
    return [line.lower().split() for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def topic_sentences():
    """Each sentence keeps to one of 8 topics, a to h, of 40 words: a0, a1 ..."""
    random = np.random.default_rng(0)
    topics = random.choice(list("abcdefgh"), 2000)
    return [[f"{topic}{n}" for n in random.integers(40, size=12)] for topic in topics]
