"""How Word2Vec's work is cut up. Each choice trades speed against the staleness of a step.

The constants were set by measuring quality on text and on random walks.
"""

from dataclasses import dataclass

from wordvane._native.word2vec import MAX_LANES

_ROUND_TOKENS = 100_000  # with two lanes
_MIN_JOB_TOKENS = 500  # any fewer, and lanes spend their time waiting for each other
_MIN_ROUNDS = 300  # in a whole run
_ROUND_TOKENS_PER_WORD = 4
_RUN_TOKENS_PER_REUSE = 70  # for each word of the vocabulary
_USUAL_RATE = 0.025


@dataclass(frozen=True)
class Plan:
    lanes: int
    job_size: int  # tokens, before subsampling
    noise_weight: float  # how many textbook noise samples one row may stand for
    noise_reuse: int  # how many tiles a drawn noise word serves
    step_limit: float  # the largest norm of a tile's gradients, where no word repeats
    tree_step_limit: float


def make_plan(run_tokens: int, words: int, workers: int, skip_gram: bool, rate: float) -> Plan:
    """`run_tokens` is over all epochs, and `rate` is the highest learning rate."""
    lanes, job_size = _lanes_and_job_size(run_tokens, words, workers, skip_gram)
    # An absurd rate must still diverge, and be reported, rather than be quietly tamed.
    leeway = max(1.0, rate)
    length = run_tokens / (_RUN_TOKENS_PER_REUSE * words)
    return Plan(
        lanes=lanes,
        job_size=job_size,
        noise_weight=_noise_weight(skip_gram, rate, length),
        noise_reuse=_noise_reuse(length, words),
        step_limit=leeway * (0.6 if skip_gram else 0.18),
        tree_step_limit=leeway * 0.6,
    )


def _noise_weight(skip_gram: bool, rate: float, length: float) -> float:
    """By default, 8 noise rows a tile in skip-gram and 6 in CBOW. Fewer cost analogy accuracy.

    A short run has too few tiles for their noise to average out, so skip-gram then takes more.
    """
    if not skip_gram:
        return 5 / 6
    return max(1.0, min(3.75 * _USUAL_RATE / max(rate, _USUAL_RATE), 1 + 0.3 * length))


def _noise_reuse(length: float, words: int) -> int:
    """Reuse saves trips to memory, but a short run would then draw each word too seldom."""
    worth_it = 1 + words // 1000  # fresh rows are cheap while all are in cache
    return max(1, min(int(length), worth_it, 16))


def _lanes_and_job_size(
    run_tokens: int, words: int, workers: int, skip_gram: bool
) -> tuple[int, int]:
    """Lanes do not see each other's steps within a round, so a round must not teach too much."""
    lanes = min(workers, MAX_LANES)
    # More lanes share a round more evenly, which lets skip-gram's grow. CBOW's must shrink.
    round_size = int(_ROUND_TOKENS * (lanes / 2) ** (0.4 if skip_gram else -0.2))
    round_size = min(round_size, run_tokens // _MIN_ROUNDS)
    shared_round_size = min(round_size, _ROUND_TOKENS_PER_WORD * words)
    lanes = min(lanes, shared_round_size // _MIN_JOB_TOKENS)
    if lanes > 1:
        return lanes, shared_round_size // lanes
    return 1, min(max(round_size, _MIN_JOB_TOKENS), _ROUND_TOKENS // 2)
