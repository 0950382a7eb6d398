"""Runs the tests of what every model promises on SoftmaxSkipGram."""

from functools import partial

import pytest

from test_every_model import *  # noqa: F403
from wordvane import SoftmaxSkipGram


@pytest.fixture
def make():
    return partial(SoftmaxSkipGram, vector_size=20, epochs=3, workers=2)
