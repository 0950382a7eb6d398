"""Kills, Ctrl-C and memory caps, which need processes or signals."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from itertools import repeat

import numpy as np
import pytest

from wordvane import GloVe, Word2Vec
from wordvane.formats import model_file
from wordvane.training import word2vec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


def start_and_kill(work, seconds):
    if (child := os.fork()) == 0:
        try:
            work()
        finally:
            os._exit(0)
    time.sleep(seconds)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "model", [partial(Word2Vec, sg=1, compute_loss=True), GloVe], ids=["Word2Vec", "GloVe"]
)
def test_run_killed_100_times_ends_with_the_same_bits(
    model, topic_sentences, tmp_path, monkeypatch
):
    """It saves after every few thousand words, so most kills land in a save."""
    monkeypatch.setattr(word2vec, "_TOKENS_PER_STEP", 2000)
    train, path = partial(model, topic_sentences[:500], 20, epochs=150, workers=2), tmp_path / "run"
    resume = partial(train, checkpoint=path, checkpoint_every=0)
    unbroken, chance, places = train(), random.Random(0), set()
    started = time.perf_counter()
    train(epochs=1)
    start_up = time.perf_counter() - started
    for _ in range(100):
        start_and_kill(resume, chance.uniform(0, 2 * start_up + 0.02))
        if path.exists():
            state = model_file.read(path)[1].meta["state"]
            places.add((state["epoch"], state["step"]))
    assert len(places) > 1
    resumed = resume(checkpoint_every=60)
    assert np.array_equal(resumed.wv.vectors, unbroken.wv.vectors)
    assert resumed.loss_history == unbroken.loss_history


def test_resuming_within_an_epoch(topic_sentences, tmp_path, monkeypatch):
    def save_then_crash(path, kind, record):
        write(path, kind, record)
        if record.meta["state"]["epoch"] == 1 and record.meta["state"]["step"]:
            raise OSError("the power failed")

    write, train = model_file.write, partial(Word2Vec, topic_sentences, 20, hs=1, compute_loss=True)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="power"):
        patch.setattr(word2vec, "_TOKENS_PER_STEP", 9000)
        patch.setattr(model_file, "write", save_then_crash)
        train(checkpoint=tmp_path / "run", checkpoint_every=0)
    resumed, unbroken = train(checkpoint=tmp_path / "run"), train()
    assert np.array_equal(resumed.wv.vectors, unbroken.wv.vectors)
    assert resumed.get_latest_training_loss() == unbroken.get_latest_training_loss()


HOURS_OF_WORK = {
    "one round": lambda: Word2Vec([list(range(500)) * 4000], 300, 50_000, sg=1, negative=50),
    "endless corpus": lambda: Word2Vec(repeat([])),
    "counting": lambda: GloVe([list(range(500)) * 4000], window=1_000_000),
}


@pytest.mark.parametrize("work", HOURS_OF_WORK)
def test_ctrl_c_is_heard(work):
    main = threading.main_thread().ident
    interrupt = threading.Timer(0.5, signal.pthread_kill, [main, signal.SIGINT])
    interrupt.start()
    with pytest.raises(KeyboardInterrupt):
        HOURS_OF_WORK[work]()
    interrupt.join()
    assert not [thread for thread in threading.enumerate() if "wordvane" in thread.name]


UNDER_A_CAP = """
import io, resource
import pytest
from wordvane import GloVe, KeyedVectors, Word2Vec
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

class EndlessWord(io.RawIOBase):
    def read(self, size=-1):
        return b"x" * max(size, 1)

text = [["a", "b", "c"]] * 9
for model in (Word2Vec, GloVe):
    assert len(model(text, memory="1TB", workers=2).wv) == 3
    for settings in ({"vector_size": 10**9}, {"window": 10**9}, {"workers": 10**9}):
        with pytest.raises(ValueError, match=next(iter(settings))):
            model(text, **settings)
    with pytest.raises(ValueError, match="1,000,000 characters"):
        model(EndlessWord(), workers=2)
    with pytest.raises(MemoryError):
        model([list(range(20_000))], vector_size=60_000, min_count=1, workers=2)
with pytest.raises(ValueError):
    KeyedVectors(100, count=2**31)
with pytest.raises(EOFError):
    KeyedVectors.load_word2vec_format(io.BytesIO(b"50000000 300\\n"))
"""


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="sanitizers need terabytes of addresses")
def test_limits_are_refused_under_a_1_gb_cap():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    subprocess.run([sys.executable, "-c", UNDER_A_CAP], check=True, env=environment, timeout=60)
