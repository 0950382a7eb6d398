"""Training within `memory=`, on a corpus ten times that size and on a very long tail of words.

"Over the model" is the peak, less the process before the call and less `estimate_memory` of a
Word2Vec with the same vocabulary. It writes about 30 times the corpus's size to TMPDIR.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import wordvane
from common import describe_machine, own_peak_mb, print_header, print_row, run_child

COPIES, RARE_WORDS = 10, 20_000_000
AMPLE, TIGHT = "16GB", "64MB"


def work_here(task: str, source: str, memory: str) -> None:
    """The child process."""
    before, started = own_peak_mb(), time.perf_counter()
    settings: dict[str, Any] = {"workers": 2, "memory": memory}
    if task == "Corpus.encode":
        wordvane.Corpus.encode(source, f"{source}.wvc", **settings)
        result, size = [], 0
    else:
        model = getattr(wordvane, task)(source, epochs=1, min_count=5 * COPIES, **settings)
        result = [model.wv.vectors.sum(dtype=float), int(model.wv.expandos["count"].sum())]
        size = wordvane.Word2Vec().estimate_memory(len(model.wv))["total"] / 2**20
    seconds = time.perf_counter() - started
    print(json.dumps([seconds, own_peak_mb(), own_peak_mb() - before - size, result]))


def compare(name: str, task: str, source: str) -> None:
    jobs = (json.dumps([task, source, memory]) for memory in (AMPLE, TIGHT))
    ample, tight = (
        json.loads(run_child([sys.executable, __file__, "--child", job]).output) for job in jobs
    )
    times = f"{ample[0]:.1f}", f"{tight[0]:.1f}", f"{ample[0] / tight[0]:.0%}"
    sizes = (f"{size:.0f}" for size in (ample[1], tight[1], tight[2]))
    print_row(name, task, *times, *sizes, "yes" if ample[3] == tight[3] else "no")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    text = parser.parse_args().corpus.read_bytes()
    print(describe_machine())
    print_header(
        *("corpus", "task", f"seconds at {AMPLE}", f"at {TIGHT}", "speed"),
        *(f"peak MB at {AMPLE}", f"at {TIGHT}", "over the model", "same result"),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        with path.open("wb") as file:
            file.writelines([text] * COPIES)
        compare("ten copies", "Corpus.encode", str(path))
        compare("ten copies", "Word2Vec", str(path))
        compare("ten copies, encoded", "GloVe", f"{path}.wvc")
        with path.open("ab") as file:
            for first in range(0, RARE_WORDS, 20):
                file.write(b" ".join(b"w%d" % n for n in range(first, first + 20)) + b"\n")
        compare(f"and {RARE_WORDS:,} rare words", "Word2Vec", str(path))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        work_here(*json.loads(sys.argv[2]))
    else:
        main()
