"""Training within `memory=`, on a corpus ten times that size and on a very long tail of words.

"Over the model" is the peak, less the process before the call, the model's matrices and 200 bytes
for each of its words. It writes about 50 times the corpus's size to TMPDIR.
"""

import argparse
import json
import sys
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any

import wordvane
from common import describe_machine, own_peak_mb, print_header, print_row, run_child

RARE_WORDS = 20_000_000
AMPLE = "16GB"
MATRICES = {"Word2Vec": 2, "GloVe": 5}  # GloVe has its two, their sum, and two padded for the sweep


def work_here(task: str, source: str, settings: dict[str, Any]) -> None:
    """The child process."""
    before, started = own_peak_mb(), time.perf_counter()
    if task == "Corpus.encode":
        wordvane.Corpus.encode(source, f"{source}.wvc", workers=2, **settings)
        counts, size = 0, 0
    else:
        wv = getattr(wordvane, task)(source, workers=2, **settings).wv
        counts = zlib.crc32(wv.expandos["count"])
        size = (MATRICES[task] * wv.vectors.nbytes + 200 * len(wv)) / 2**20
    seconds = time.perf_counter() - started
    print(json.dumps([seconds, own_peak_mb(), own_peak_mb() - before - size, counts]))


def compare(name: str, task: str, source: Path, budget: str, **settings: Any) -> None:
    jobs = (json.dumps([task, str(source), settings | {"memory": m}]) for m in (AMPLE, budget))
    ample, tight = (
        json.loads(run_child([sys.executable, __file__, "--child", job]).output) for job in jobs
    )
    assert ample[3] == tight[3], "the counts differ"
    sizes = (f"{size:.0f}" for size in (ample[1], tight[1], tight[2]))
    print_row(name, task, budget, f"{tight[0]:.1f}", f"{ample[0] / tight[0]:.0%}", *sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    text = parser.parse_args().corpus.read_bytes()
    print(describe_machine())
    peaks = f"peak MB at {AMPLE}", "at the budget", "over the model"
    print_header("corpus", "task", "budget", "seconds", f"speed against {AMPLE}", *peaks)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        with path.open("wb") as file:
            file.writelines([text] * 10)
        compare("10 copies", "Corpus.encode", path, "64MB")
        compare("10 copies", "Word2Vec", path, "64MB", epochs=1, min_count=50)
        for copy in range(4):
            Path(folder, f"{copy}.part").hardlink_to(path)
        forty = wordvane.Corpus.encode(f"{folder}/*.part", f"{folder}/forty.wvc")
        compare("40 copies, encoded", "GloVe", Path(forty.path), "256MB", min_count=200)
        with path.open("ab") as file:
            for first in range(0, RARE_WORDS, 20):
                file.write(b" ".join(b"w%d" % n for n in range(first, first + 20)) + b"\n")
        name = f"10 copies and {RARE_WORDS:,} rare words"
        compare(name, "Word2Vec", path, "256MB", epochs=1, min_count=50)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        work_here(*json.loads(sys.argv[2]))
    else:
        main()
