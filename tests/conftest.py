from pathlib import Path

import pytest
from hypothesis import settings

from wordvane._native import cpu

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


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
