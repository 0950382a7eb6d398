"""What the benchmarks share: measured child processes, quality scores and tables."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

from wordvane import KeyedVectors
from wordvane._native import cpu
from wordvane.cores import usable_cores

ANALOGY_WORDS = 30_000


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float
    output: str


@dataclass(frozen=True)
class Quality:
    analogy: float  # percent
    similarity: float  # mean Spearman correlation


def gensim_data(name: str) -> Path:
    """A file that gensim installs with its tests."""
    spec = find_spec("gensim")
    if spec is None or spec.origin is None:
        sys.exit("The benchmarks need gensim: pip install --group benchmark")
    return Path(spec.origin).parent / "test" / "test_data" / name


def run_child(command: Sequence[Any], env: Mapping[str, str] | None = None, **io: Any) -> Finished:
    """Runs a program to its end. `io` can redirect its stdin, stdout and stderr.

    Linux counts this process's memory at the fork toward the child's peak, so a Python child
    should report `own_peak_mb` instead.
    """
    started = time.perf_counter()
    io.setdefault("stdout", subprocess.PIPE)
    arguments = [str(part) for part in command]
    with subprocess.Popen(arguments, env={**os.environ, **(env or {})}, text=True, **io) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    return Finished(seconds, usage.ru_maxrss / 2**10, output)


def own_peak_mb() -> float:
    """This process's peak resident memory since it began, whatever its parent held."""
    fields = Path("/proc/self/status").read_text().split()
    return int(fields[fields.index("VmHWM:") + 1]) / 2**10


def quality(vectors: KeyedVectors, more_sets: Iterable[Path] = ()) -> Quality:
    """Google's analogies, and the mean over WordSim-353, SimLex-999 and `more_sets`."""
    questions = gensim_data("questions-words.txt")
    analogy, _ = vectors.evaluate_word_analogies(questions, restrict_vocab=ANALOGY_WORDS)
    sets = [gensim_data("wordsim353.tsv"), gensim_data("simlex999.txt"), *more_sets]
    return Quality(100 * analogy, fmean(vectors.evaluate_word_pairs(s)[1][0] for s in sets))


def describe_machine() -> str:
    return f"{platform.machine()}, {usable_cores()} cores, {cpu.target_name()} kernels"


def print_row(*cells: object) -> None:
    """A row of a Markdown table, shown at once, since runs are long."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
